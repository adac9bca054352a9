"""The charts of the active-labeling study."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from labelworth.active.methods import BASELINE, DEFAULT, DEFAULT_RANDOM, PAPER
from labelworth.report.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    Style,
    chart,
    draw_line,
    link_points,
    mark_collapsed,
    plain,
    titled,
    with_legend,
)
from labelworth.report.parts import ActivePart, anchor

OWN_STYLES = {BASELINE: (GREY, "s"), PAPER: (BLUE, "o")}
OWN_STYLES |= {DEFAULT: (RED, "P"), DEFAULT_RANDOM: (PINK, "v")}
OTHER_STYLES = [(ORANGE, "^"), (GREEN, "D"), (SKY, "*"), ("black", "<")]
THREE_BUDGETS = (1 / 6, 3 / 6, 5 / 6)
"""As shares of the largest: the second paper's 1,000, 3,000 and 5,000 of 6,000."""


def budget_figure(part: ActivePart) -> Figure:
    """Figure 4 of the second paper: mean and range of accuracy over the trials."""
    axes = chart("Accuracy by labeling budget", part.source, "images labeled", "accuracy")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    for method, style in _styles(part.methods).items():
        line = part.table[part.table["method"] == method]
        draw_line(axes, line, "labels", "accuracy", method, style)
        anchors = [anchor(method, labels) for labels in line["labels"]]
        link_points(axes, line["labels"], line["accuracy"], anchors)
    return with_legend(axes, 3)


def trials_figure(part: ActivePart, title: str, labels: Mapping[str, str]) -> Figure:
    """Figures 3 and 5: each trial at three budgets, for the methods that `labels` names."""
    budgets = np.unique(part.table["labels"])
    shown = np.unique([budgets[np.abs(budgets / budgets[-1] - s).argmin()] for s in THREE_BUDGETS])
    panels = titled(title, part.source, 3.8).subplots(1, len(shown), squeeze=False)[0]
    for axes, budget in zip(panels, shown, strict=True):
        plain(axes).set(xlabel=f"{budget:,} labels", xticks=[], xlim=(-0.6, len(labels) - 0.4))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        for place, (method, (colour, marker)) in enumerate(_styles(list(labels)).items()):
            trials = part.points[anchor(method, budget)]
            y, x = trials["accuracy"], place + np.linspace(-0.3, 0.3, len(trials) + 2)[1:-1]
            axes.scatter(x, y, 14, colour, marker=marker, label=labels[method])
            axes.hlines(y.mean(), place - 0.38, place + 0.38, colour, linewidth=2)
            mark_collapsed(axes, x, y, trials["collapsed"])
            link_points(axes, x, y, [anchor(method, budget)] * len(x))
    panels[0].set_ylabel("accuracy")
    return with_legend(panels[0], 3)


def _styles(methods: list[str]) -> dict[str, Style]:
    others = cycle(OTHER_STYLES)
    return {method: OWN_STYLES.get(method) or next(others) for method in methods}
