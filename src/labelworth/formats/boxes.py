"""Checks and conversions that the detection formats share."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from labelworth.formats.reading import Label, Reading
from labelworth.formats.text import number

COLUMNS = ("class", "xmin", "ymin", "xmax", "ymax", "annotator")
OUTLINES = (
    "Polygons and other outlines replaced by their upright envelope, which is too large a box"
)
NO_AREA = "Shapes skipped because they are not boxes or outlines"
PREDICTIONS = "Predictions skipped because they are not labels"


class Shape(NamedTuple):
    """A label from a tool in which one project can hold boxes and outlines side by side."""

    label: Label
    where: str
    outline: bool


def box(
    reading: Reading,
    where: str,
    name: str,
    xyxy: Sequence[float],
    annotator: str = "",
    degrees: float = 0,
) -> Label:
    """A label with ordered corners. A box turned about its centre becomes its envelope."""
    if not name:
        raise ValueError("the class has no name")
    x0, y0, x1, y1 = xyxy
    if x0 > x1 or y0 > y1:
        reading.note("Boxes whose corners were swapped into order", where)
        (x0, x1), (y0, y1) = sorted((x0, x1)), sorted((y0, y1))
    if degrees % 180:
        reading.note("Rotated boxes replaced by their upright envelope, which is too large", where)
        cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
        x, y, width, height = (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0
        dx, dy = (width * cos + height * sin) / 2, (width * sin + height * cos) / 2
        x0, y0, x1, y1 = x - dx, y - dy, x + dx, y + dy
    return (name, x0, y0, x1, y1, annotator)


def envelope(coordinates: Iterable[Any]) -> tuple[float, float, float, float]:
    """The corners round the points x, y, x, y, ..."""
    values = [number(value, "a coordinate") for value in coordinates]
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f"has {len(values)} coordinates, not two or more points")
    return min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])


def other_tasks(shapes: Iterable[Shape]) -> set[str]:
    """The classes that are only ever outlined, in a set that is at least half boxes.

    One project can hold several tasks, and those outlines belong to another.
    """
    counts = Counter((shape.label[0], shape.outline) for shape in shapes)
    only_outlined = {name for name, _ in counts if (name, False) not in counts}
    boxes = sum(count for (_, outline), count in counts.items() if not outline)
    return only_outlined if 2 * boxes >= counts.total() else set()


def as_boxes(reading: Reading, shapes: Iterable[Shape], skipped: Collection[str]) -> list[Label]:
    labels = []
    for label, where, outline in shapes:
        if label[0] in skipped:
            reading.note(f"Outlines of '{label[0]}' skipped, since no box has that class", where)
            continue
        if outline:
            reading.note(OUTLINES, where)
        labels.append(label)
    return labels


def check_pixels(reading: Reading) -> None:
    """Converters sometimes leave fractions of the image in a format that holds pixels."""
    readings = [own for entry in reading.entries.values() for own in entry.readings.values()]
    if any(readings) and all(max(label[1:5]) <= 1.5 for own in readings for label in own):
        reading.problems.append("every box lies in the first pixel; give pixels, not fractions")
