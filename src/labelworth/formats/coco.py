"""COCO: JSON files that list images, categories and boxes as x, y, width, height in pixels."""

import json
from typing import Any

from labelworth.formats.boxes import OUTLINES, PREDICTIONS, box, check_pixels, envelope
from labelworth.formats.reading import Label, Reading
from labelworth.formats.text import as_text, load_json, number

SUFFIXES = (".json",)
_LISTS = ("images", "annotations", "categories")
_OWN_FIELDS = {"id", "file_name", "width", "height"}

Record = dict[str, Any]


def find(reading: Reading) -> list[str]:
    """Not other JSON, such as COCO's captions or a list of predictions."""
    documents = {name: reading.parse(name, load_json) for name in reading.label_files(SUFFIXES)}
    return [n for n, own in documents.items() if isinstance(own, dict) and own.keys() >= {*_LISTS}]


def read(reading: Reading, names: list[str]) -> None:
    reading.used.update(names)
    for name in names:
        document = reading.parse(name, load_json)
        if wrong := [key for key in _LISTS if not _is_records(document[key])]:
            reading.problems.append(f"{name}: '{wrong[0]}' is not a list of objects")
        else:
            _read_file(reading, name, document)
    check_pixels(reading)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, dict) for one in value)


def _read_file(reading: Reading, name: str, document: Record) -> None:
    images = _by_id(reading, name, document, "images")
    categories = _by_id(reading, name, document, "categories")
    labels: dict[str, list[Label]] = {key: [] for key in images}
    for index, annotation in enumerate(document["annotations"]):
        where = f"{name}, annotations[{index}]"
        try:
            if 0 < number(annotation.get("score") or 0, "score") < 1:
                reading.note(PREDICTIONS, where)
                continue
            image = _look_up(annotation, "image_id", images)
            category = _look_up(annotation, "category_id", categories)
            labels[as_text(image["id"])].append(_label(reading, where, annotation, image, category))
        except ValueError as error:
            reading.problems.append(f"{where}: {error}")
    for key, record in images.items():
        where = f"{name}, image {key}"
        if found := reading.find_image(as_text(record.get("file_name")), name, where):
            reading.size(found, where, (record.get("width"), record.get("height")))
            columns = {
                field: as_text(value)
                for field, value in record.items()
                if field not in _OWN_FIELDS and not isinstance(value, dict | list)
            }
            reading.add(found, labels[key], name, where, columns, columns.get("annotator", ""))


def _by_id(reading: Reading, name: str, document: Record, field: str) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for index, record in enumerate(document[field]):
        key = as_text(record.get("id"))
        if not key:
            reading.problems.append(f"{name}, {field}[{index}]: has no id")
        elif records.setdefault(key, record) != record:
            reading.problems.append(f"{name}, {field}[{index}]: id {key} is used twice")
    return records


def _look_up(annotation: Record, field: str, records: dict[str, Record]) -> Record:
    key = as_text(annotation.get(field))
    if key not in records:
        raise ValueError(f"{field} {key} is not listed" if key else f"{field} is missing")
    return records[key]


def _label(
    reading: Reading, where: str, annotation: Record, image: Record, category: Record
) -> Label:
    if annotation.get("iscrowd") in (1, "1"):
        reading.note("Boxes marked iscrowd that are read like any other", where)
    attributes = annotation.get("attributes")
    attributes = attributes if isinstance(attributes, dict) else {}
    people = (as_text(record.get("annotator")) for record in (annotation, attributes, image))
    return box(
        reading,
        where,
        as_text(category.get("name")),
        _corners(reading, where, annotation),
        annotator=next(filter(None, people), ""),
        degrees=number(attributes.get("rotation") or 0, "rotation"),
    )


def _corners(reading: Reading, where: str, annotation: Record) -> tuple[float, ...]:
    bbox, polygons = annotation.get("bbox"), annotation.get("segmentation")
    if (
        not bbox
        and isinstance(polygons, list)
        and polygons
        and all(isinstance(one, list) for one in polygons)
    ):
        reading.note(OUTLINES, where)
        return envelope(value for polygon in polygons for value in polygon)
    if not isinstance(bbox, list) or len(bbox) != 4:
        raise ValueError(f"bbox is {json.dumps(bbox)}, not [x, y, width, height]")
    x, y, width, height = (number(value, "a bbox value") for value in bbox)
    return x, y, x + width, y + height
