"""Label Studio's rectangles and polygons, in percent of the image."""

import math

from labelworth.formats import boxes
from labelworth.formats.boxes import Shape
from labelworth.formats.label_studio_tasks import (
    SUFFIXES,
    Annotation,
    Record,
    annotations,
    files_with,
)
from labelworth.formats.reading import Reading
from labelworth.formats.text import as_text, number

__all__ = ["SUFFIXES", "find", "read"]
_CLASS_KEYS = ("rectanglelabels", "polygonlabels", "labels", "choices")


def find(reading: Reading) -> list[str]:
    return files_with(reading, _has_area)


def read(reading: Reading, names: list[str]) -> None:
    found = [(one, _shapes(reading, one)) for one in annotations(reading, names)]
    skipped = boxes.other_tasks(shape for _, shapes in found for shape in shapes)
    for one, shapes in found:
        labels = boxes.as_boxes(reading, shapes, skipped)
        reading.add(one.image, labels, one.file, one.where, one.fields, one.annotator)


def _has_area(region: Record) -> bool:
    return "points" in region or ("x" in region and "height" in region)


def _shapes(reading: Reading, annotation: Annotation) -> list[Shape]:
    shapes = []
    for index, region in enumerate(annotation.regions, start=1):
        where = f"{annotation.where}, region {index}"
        if not _has_area(region):
            reading.note(boxes.NO_AREA, where)
            continue
        stated = region.get("original_width"), region.get("original_height")
        if size := reading.size(annotation.image, annotation.where, stated, needed=True):
            try:
                shapes.append(_shape(reading, where, region, size))
            except ValueError as error:
                reading.problems.append(f"{where}: {error}")
            except TypeError:
                reading.problems.append(f"{where}: its points or labels are not a list")
    return shapes


def _shape(reading: Reading, where: str, region: Record, size: tuple[int, int]) -> Shape:
    names = next((region[key] for key in _CLASS_KEYS if region.get(key)), [""])
    if isinstance(names, str) or len(names) > 1:
        raise ValueError(f"has the classes {names}; give each box one")
    across, down, degrees = size[0] / 100, size[1] / 100, 0.0
    if outline := "points" in region:
        x0, y0, x1, y1 = boxes.envelope(value for point in region["points"] for value in point)
        xyxy = x0 * across, y0 * down, x1 * across, y1 * down
    else:
        x, y, width, height = (number(region.get(k), k) for k in ("x", "y", "width", "height"))
        x, y, dx, dy = x * across, y * down, width * across / 2, height * down / 2
        degrees = number(region.get("rotation") or 0, "rotation")
        # It is turned about its top left corner, which moves its centre.
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        x, y = x + dx * cos - dy * sin, y + dx * sin + dy * cos
        xyxy = x - dx, y - dy, x + dx, y + dy
    return Shape(boxes.box(reading, where, as_text(names[0]), xyxy, "", degrees), where, outline)
