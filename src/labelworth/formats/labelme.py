"""LabelMe: a JSON file per image, with shapes as points in pixels."""

import math
from typing import Any

from labelworth.formats import boxes
from labelworth.formats.reading import Label, Reading
from labelworth.formats.sidecars import image_of, read_the_rest
from labelworth.formats.text import as_text, load_json

SUFFIXES = (".json",)
BOXES, OUTLINES = ("rectangle", "mask"), ("polygon", "circle", "rotation", "oriented_rectangle")


def find(reading: Reading) -> list[str]:
    documents = {name: reading.parse(name, load_json) for name in reading.label_files(SUFFIXES)}
    return [
        name
        for name, document in documents.items()
        if isinstance(document, dict) and isinstance(document.get("shapes"), list)
    ]


def read(reading: Reading, names: list[str]) -> None:
    reading.used.update(names)
    for name in names:
        document = reading.parse(name, load_json)
        labels = _labels(reading, name, document["shapes"])
        if image := image_of(reading, name, as_text(document.get("imagePath")), "imagePath"):
            reading.size(image, name, (document.get("imageWidth"), document.get("imageHeight")))
            reading.add(image, labels, name, annotator=as_text(document.get("annotator")))
    read_the_rest(reading)


def _labels(reading: Reading, file: str, shapes: list[Any]) -> list[Label]:
    """Outlines of one class with one `group_id` are the pieces of one object."""
    objects: dict[object, tuple[str, str, list[float]]] = {}
    for index, shape in enumerate(shapes):
        where = f"{file}, shapes[{index}]"
        try:
            kind = as_text(shape.get("shape_type")).lower() or "polygon"
            name = as_text(shape.get("label"))
            if kind not in (*BOXES, *OUTLINES):
                reading.note(boxes.NO_AREA, where)
                continue
            group = as_text(shape.get("group_id")) if kind in OUTLINES else ""
            key = (name, group) if group else index
            if kind in OUTLINES and key not in objects:
                reading.note(boxes.OUTLINES, where)
            corners = _corners(kind, shape["points"])
            objects.setdefault(key, (where, name, []))[2].extend(corners)
        except ValueError as error:
            reading.problems.append(f"{where}: {error}")
        except AttributeError, KeyError, TypeError:
            reading.problems.append(f"{where}: is not a shape with a list of points")
    reading.problems += [
        f"{where}: has no label" for where, name, _ in objects.values() if not name
    ]
    return [(name, *boxes.envelope(corners), "") for _, name, corners in objects.values()]


def _corners(kind: str, points: list[Any]) -> tuple[float, ...]:
    corners = boxes.envelope(value for point in points for value in point)
    if kind != "circle":
        return corners
    x, y, *_ = boxes.envelope([*points[0]] * 2)  # its centre, and then a point on its rim
    radius = math.hypot(corners[2] - corners[0], corners[3] - corners[1])
    return x - radius, y - radius, x + radius, y + radius
