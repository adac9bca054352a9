"""What all figures share: size, colours, links, and the way to SVG."""

import io
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which colour-blind readers can tell apart.
ORANGE, GREEN, BLUE, PINK = "#E69F00", "#009E73", "#0072B2", "#CC79A7"
SKY, RED, GREY = "#56B4E9", "#D55E00", "#666666"
WIDTH = 5.4
"""Inches. At this width the text can still be read on a phone."""
PAGE = "../index.html"

Style = tuple[str, str]
"""A colour and a marker, so that colour alone never tells two lines apart."""


def titled(title: str, source: str, height: float) -> Figure:
    """An empty figure that names the model and the kind of data behind it."""
    layout = ConstrainedLayoutEngine(rect=(0, 0, 1, 1 - 0.5 / height))
    figure = Figure(figsize=(WIDTH, height), layout=layout)
    figure.text(0.5, 1 - 0.22 / height, title, ha="center", fontsize=12, fontweight="bold")
    figure.text(0.5, 1 - 0.42 / height, source, ha="center", size=8, color=GREY, parse_math=False)
    return figure


def plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    return axes


def chart(title: str, source: str, x: str, y: str) -> Axes:
    return plain(titled(title, source, 4.2).add_subplot(xlabel=x, ylabel=y))


def draw_line(axes: Axes, line: pd.DataFrame, x: str, y: str, label: str, style: Style) -> None:
    """The mean in column `y`, with the range and the collapsed runs of a summary's rows."""
    xs, ys, low, high = line[[x, y, "min", "max"]].to_numpy(dtype=float).T
    axes.plot(xs, ys, color=style[0], marker=style[1], markersize=3.5, label=label)
    axes.fill_between(xs, low, high, color=style[0], alpha=0.18, linewidth=0)
    mark_collapsed(axes, xs, ys, line["collapsed"])


def mark_collapsed(axes: Axes, x: ArrayLike, y: ArrayLike, collapsed: ArrayLike) -> None:
    if (failed := np.asarray(collapsed) > 0).any():
        x, y = np.asarray(x)[failed], np.asarray(y)[failed]
        axes.scatter(x, y, 70, "black", marker="x", zorder=4, label="training collapsed")


def link_points(axes: Axes, x: ArrayLike, y: ArrayLike, anchors: Iterable[str]) -> None:
    """Make each point lead to its runs, by a target that a finger can hit and no eye can see."""
    axes.scatter(x, y, 80, "white", alpha=0.01, linewidths=0, zorder=5).set_urls(
        [*map(link, anchors)]
    )


def with_legend(axes: Axes, columns: int = 2) -> Figure:
    """The figure, with each label of `axes` once below it."""
    figure, (handles, labels) = axes.get_figure(root=True), axes.get_legend_handles_labels()
    assert figure is not None
    if once := dict(zip(labels, handles, strict=True)):
        options = {"ncols": columns, "frameon": False, "fontsize": 9}
        figure.legend(once.values(), once, loc="outside lower center", **options)
    return figure


def link(anchor: str) -> str:
    """From a figure's file to the list of a point's runs on the page."""
    return f"{PAGE}#{anchor}"


def to_svg(figure: Figure, name: str) -> str:
    """With text as text. The same numbers give the same bytes, and no id is another figure's."""
    text = io.StringIO()
    with rc_context({"svg.hashsalt": name, "svg.fonttype": "none"}):
        figure.savefig(text, format="svg", dpi=120, metadata={"Date": None, "Creator": None})
    return re.sub(r'(?<=<g) id="[^"]*"| id="image\w+"', "", text.getvalue()).replace(
        ' target="_blank"', ""
    )


def inline(svg: str) -> str:
    """The SVG as an element of the page itself."""
    return svg[svg.index("<svg") :].replace(f'href="{PAGE}#', 'href="#')
