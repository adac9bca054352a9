"""The charts of the box-noise study."""

import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from labelworth.noise.summary import HARMFUL, INCONCLUSIVE, TOLERABLE, base_row, curve
from labelworth.noise.variants import BASE
from labelworth.report.answers import level_name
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
    with_legend,
)
from labelworth.report.parts import NoisePart, anchor
from labelworth.report.published import PUBLISHED

NOISE_AXES = {
    "consistent": ("All boxes too small or too large", "box area, times the accurate area"),
    "inconsistent": (
        "Annotators who disagree",
        "δ: three annotators at 1, 1 + δ and 1 - δ times the area",
    ),
    "missing": ("Missing boxes", "share of the boxes that is left out"),
    "spurious": ("Spurious boxes", "boxes added at random, as a share of the true ones"),
    "swapped": ("Wrong classes", "share of the boxes with another class"),
    "shifted": ("Shifted boxes", "shift, as a share of the box's sides"),
    "jittered": ("Jittered edges", "SD of each edge, as a share of the box's side"),
}
TESTED_ON = {"noisy": (ORANGE, "s"), "accurate": (GREEN, "o")}
VERDICTS = {TOLERABLE: (BLUE, "o"), INCONCLUSIVE: (GREY, "D"), HARMFUL: (RED, "v")}
FROC_LEVELS = {
    BASE: (BLUE, "o"),
    ("consistent", 0.6): (SKY, "v"),
    ("consistent", 1.5): (ORANGE, "^"),
    ("consistent", 2): (RED, "s"),
    ("inconsistent", 0.5): (PINK, "D"),
}
"""The FROC figure shows the trained levels that are nearest to these."""


def score_figure(part: NoisePart, kind: str) -> Figure:
    """Figures 2 and 3 of the first paper: mean and range of mAP50 over the folds."""
    axes, rows = _level_axes(part, kind, NOISE_AXES[kind][0], "mAP50"), curve(part.table, kind)
    published = PUBLISHED[PUBLISHED["kind"] == kind].dropna(subset="published")
    published = published[published["level"].between(rows["level"].min(), rows["level"].max())]
    for test_labels, style in TESTED_ON.items():
        line = rows[rows["test_labels"] == test_labels]
        draw_line(axes, line, "level", "mean", f"tested on {test_labels} labels", style)
        link_points(axes, line["level"], line["mean"], _anchors(line))
        theirs = published[published["test_labels"] == test_labels]
        hollow = {"facecolors": "none", "edgecolors": "black", "marker": style[1], "zorder": 3}
        label = f"published, other data: {test_labels}"
        axes.scatter(theirs["level"], theirs["published"], label=label, **hollow)  # type: ignore[arg-type]
    axes.axhline(base_row(part.table)["mean"], color=BLUE, ls="--", linewidth=1, label="base case")
    if kind in part.measured:
        axes.axvline(part.measured[kind], color=RED, ls=":", label="your labels, by the audit")
    axes.set_ylim(-0.03, 1.03)
    return with_legend(axes)


def cost_figure(part: NoisePart, kind: str) -> Figure:
    """Each level's interval on accurate test labels, against the tolerance."""
    axes = _level_axes(part, kind, "What each level costs", "mAP50, less that of the base case")
    rows = part.table.query("kind == @kind and test_labels == 'accurate'").dropna(subset="diff")
    for verdict, (colour, marker) in VERDICTS.items():
        if len(own := rows[rows["verdict"] == verdict]):
            axes.vlines(own["level"], own["diff_low"], own["diff_high"], colour, linewidth=1.2)
            axes.scatter(own["level"], own["diff"], 18, colour, marker=marker, label=verdict)
    mark_collapsed(axes, rows["level"], rows["diff"], rows["collapsed"])
    link_points(axes, rows["level"], rows["diff"], _anchors(rows))
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.axhline(-part.tolerance, color="black", ls="--", linewidth=1, label="tolerated loss")
    axes.set_yscale("symlog", linthresh=0.1)  # the verdicts fall near zero
    ticks = [-1, -0.5, -0.2, -0.1, -0.05, 0, 0.05, 0.1, 0.2, 0.5]
    axes.yaxis.set_major_locator(ticker.FixedLocator(ticks))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.autoscale_view()
    return with_legend(axes, 3)


def froc_figure(part: NoisePart) -> Figure:
    """Sensitivity against false alarms on accurate test labels, as the mean of the runs."""
    axes = chart("FROC", part.source, "false positives per image", "share of objects found")
    curves = dict(iter(part.froc.groupby(["kind", "level"])))
    shown: dict[tuple[str, float], Style] = {}
    for (kind, wanted), style in FROC_LEVELS.items():
        if own := [place for place in curves if place[0] == kind]:
            shown.setdefault(min(own, key=lambda place: abs(place[1] - wanted)), style)
    for place, (colour, marker) in shown.items():
        x, y = curves[place]["false_positives"], curves[place]["sensitivity"]
        label = "accurate boxes" if place == BASE else level_name(*place)
        axes.plot(x, y, color=colour, marker=marker, markersize=3.5, label=label)
        link_points(axes, x, y, [anchor(*place)] * len(x))
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}" if x >= 1 else f"1/{1 / x:g}")
    axes.set_ylim(-0.03, 1.03)
    return with_legend(axes, 3)


def _level_axes(part: NoisePart, kind: str, title: str, y: str) -> Axes:
    axes = chart(title, part.source, NOISE_AXES[kind][1], y)
    if kind == "consistent":
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    return axes


def _anchors(rows: pd.DataFrame) -> list[str]:
    """Level 0 of a curve is the base case."""
    return [
        anchor(row.kind, row.level) if row.level else anchor(*BASE) for row in rows.itertuples()
    ]
