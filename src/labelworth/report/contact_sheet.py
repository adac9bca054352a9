"""Some of a set's images with their labels drawn on, to see that the two belong together."""

import math
from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from PIL import Image

from labelworth.atomic import draft_of
from labelworth.dataset.images import describe_images
from labelworth.dataset.tables import CORNERS
from labelworth.errors import LabelworthError
from labelworth.report.canvas import BLUE, GREEN, ORANGE, PINK, RED, SKY

SHOWN, COLUMNS, THUMBNAIL = 24, 4, 600
STYLES: list[tuple[Any, str]] = list(
    product(("-", "--", ":", "-."), (GREEN, ORANGE, SKY, PINK, BLUE, RED))
)


def write_contact_sheet(
    folder: Path, names: Sequence[str], labels: pd.DataFrame, out: Path
) -> None:
    """Up to `SHOWN` of the images `names`, evenly spaced. Those with labels come first."""
    labeled = set(labels["image"])
    names = [name for name in names if name in labeled] or names
    if not names:
        raise LabelworthError("A contact sheet needs the images. Give their folder as --images.")
    names = [names[i] for i in np.linspace(0, len(names) - 1, min(SHOWN, len(names))).astype(int)]
    images, labels = describe_images(folder, names, _small), labels[labels["image"].isin(names)]
    styles = dict(zip(sorted(set(labels["class"])), cycle(STYLES), strict=False))
    rows, aspect = math.ceil(len(names) / COLUMNS), np.median([h / w for _, (w, h) in images])
    figure = Figure(figsize=(12, rows * (3 * min(aspect, 1.5) + 0.4) + 0.6), layout="constrained")
    for place, (name, (pixels, size)) in enumerate(zip(names, images, strict=True), start=1):
        axes, own = figure.add_subplot(rows, COLUMNS, place), labels[labels["image"] == name]
        axes.imshow(pixels, extent=(0, *size, 0))
        axes.set_axis_off()
        lines = [name if len(name) < 46 else f"…{name[-44:]}"]
        if "xmin" not in labels:
            lines += own["class"].unique()[:1].tolist()
        for label, x0, y0, x1, y1 in own[["class", *CORNERS]].to_numpy() if "xmin" in own else ():
            dashes, colour = styles[label]
            axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, ec=colour, ls=dashes))
        axes.set_title("\n".join(lines), fontsize=8, parse_math=False)
    if "xmin" in labels:
        keys = [
            Line2D([], [], color=colour, linestyle=dashes) for dashes, colour in styles.values()
        ]
        legend = figure.legend(keys, [*styles], loc="outside lower center", ncols=7, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    with draft_of(out) as temporary_path:
        figure.savefig(temporary_path, dpi=130)


def _small(image: Image.Image) -> tuple[Image.Image, tuple[int, int]]:
    size = image.size
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    return image, size
