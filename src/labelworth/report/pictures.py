"""Figures that show an image: the first paper's figures 1 and 4."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from labelworth.dataset.boxes import centres, clip, scale_area, sides
from labelworth.dataset.images import open_image
from labelworth.explain.explanation import Explanation
from labelworth.report.canvas import GREEN, WIDTH, link, titled, with_legend

RED_BLUE = colormaps["RdBu_r"]
DASHED = {"color": "black", "linestyle": "--", "gapcolor": "white", "linewidth": 1}
STYLES: dict[str, dict[str, Any]] = {
    "true box": {"color": GREEN, "linewidth": 1.5},
    "predicted box": DASHED,
    "noisy label": DASHED,
}
COLUMNS = 3
BACKGROUND = 235


def noise_examples(file: Path, box: NDArray, anchors: Mapping[float, str], source: str) -> Figure:
    """Figure 1: one object's box at several levels of consistent noise, which `anchors` names."""
    image, alphas = open_image(file), list(anchors)
    noisy = clip(scale_area(np.tile(box, (len(alphas), 1)), alphas), image.size)
    _, panels = _panels("One box at several sizes", source, len(alphas), below=0.5)
    for axes, alpha, drawn in zip(panels, alphas, noisy, strict=True):
        view = _view([scale_area(box[None], 6)[0], drawn], image.size)
        _show(axes, np.asarray(image), view, {"true box": box, "noisy label": drawn})
        axes.set_title(f"area × {alpha:g}", fontsize=10, url=link(anchors[alpha]))
    return with_legend(panels[0])


def heatmaps(
    file: Path | None, explanations: Mapping[str, tuple[Explanation, str | None]], source: str
) -> Figure:
    """Figure 4: explanations of one image by title, each with the anchor of its run if it has one.

    The image is grey, so that its own colours are not taken for attribution. Without a
    `file`, the background is uniform.
    """
    width, height = next(iter(explanations.values()))[0].size
    image = open_image(file).convert("L") if file else Image.new("L", (width, height), BACKGROUND)
    image = image.convert("RGB")
    figure, panels = _panels("What the answer rests on", source, len(explanations), below=1.25)
    for axes, (title, (one, anchor)) in zip(panels, explanations.items(), strict=True):
        view = _view([box for box in (one.found, one.truth, _extent(one)) if box], image.size)
        _show(axes, np.asarray(image), view, {"true box": one.truth, "predicted box": one.found})
        values = one.values.mean(axis=0)
        relative = (values / (np.abs(values).max() or 1))[one.cells]
        axes.imshow(_colours(relative), extent=(0, *image.size, 0), interpolation="nearest")
        axes.set(xlim=view[[0, 2]], ylim=view[[3, 1]])
        axes.set_title(title, fontsize=10, parse_math=False, url=anchor and link(anchor))
    _colour_bar(figure, panels)
    return with_legend(panels[0])


def _colours(relative: NDArray) -> NDArray:
    """Red above zero and blue below, and the clearer the nearer to zero."""
    colours = RED_BLUE(0.5 + 0.35 * np.sign(relative))
    colours[..., 3] = 0.85 * np.sqrt(np.abs(relative))
    return colours


def _colour_bar(figure: Figure, panels: Sequence[Axes]) -> None:
    scale = ScalarMappable(Normalize(-1, 1), ListedColormap(_colours(np.linspace(-1, 1, 255))))
    bar = figure.colorbar(scale, ax=panels, location="bottom", shrink=0.7, aspect=30)
    bar.set_ticks([-1, 0, 1], labels=["against", "0", "for"])
    bar.set_label("SHAP value, relative to the panel's largest", fontsize=9)


def _extent(explanation: Explanation) -> list[float] | None:
    """The corners of the part of the image that has any attribution."""
    y, x = np.nonzero(np.abs(explanation.values).max(axis=0)[explanation.cells])
    zoom = np.tile(np.divide(explanation.size, explanation.cells.shape[::-1]), 2)
    return [*(zoom * [x.min(), y.min(), x.max() + 1, y.max() + 1])] if len(x) else None


def _view(boxes: Sequence[ArrayLike], size: tuple[int, int]) -> NDArray:
    """Whole pixels round all `boxes`: a square with a margin, as far as the image has room."""
    corners = np.array(boxes or [(0, 0, *size)])
    around = np.append(corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0))[None]
    side = np.minimum(1.1 * sides(around).max(), size)
    start = np.clip(centres(around)[0] - side / 2, 0, size - side)
    return np.append(start, start + side).round().astype(int)


def _panels(title: str, source: str, count: int, below: float) -> tuple[Figure, list[Axes]]:
    """Even rows of square panels, with so many inches `below` them."""
    rows = math.ceil(count / COLUMNS)
    columns = math.ceil(count / rows)
    figure = titled(title, source, 0.5 + rows * (0.9 * WIDTH / max(columns, 1.3) + 0.3) + below)
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _show(
    axes: Axes, pixels: NDArray, view: NDArray, boxes: Mapping[str, ArrayLike | None]
) -> None:
    x0, y0, x1, y1 = view
    axes.imshow(pixels[y0:y1, x0:x1], extent=(x0, x1, y1, y0))
    axes.set_axis_off()
    for name, box in boxes.items():
        if box is not None:
            x, y = np.asarray(box)[[[0, 2, 2, 0, 0], [1, 1, 3, 3, 1]],]
            axes.plot(x, y, label=name, clip_on=False, **STYLES[name])
