"""The files that hold boxes in COCO, Pascal VOC and YOLO."""

import io
import json
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from labelworth.dataset.images import PLAIN_SUFFIXES
from labelworth.dataset.tables import CORNERS
from labelworth.formats.names import suffix


@dataclass(frozen=True)
class Picture:
    name: str
    size: tuple[int, int]
    boxes: list[list[Any]]
    """Class, corners and annotator."""

    @property
    def stem(self) -> str:
        known = suffix(self.name) in PLAIN_SUFFIXES
        return posixpath.splitext(self.name)[0] if known else self.name


Files = Iterator[tuple[str, str]]


def _coco(pictures: list[Picture], classes: list[str]) -> Files:
    ids, images, boxes = {name: place for place, name in enumerate(classes, start=1)}, [], []
    for number, picture in enumerate(pictures, start=1):
        width, height = picture.size
        images.append({"id": number, "file_name": picture.name, "width": width, "height": height})
        for name, x0, y0, x1, y1, person in picture.boxes:
            bbox = [x0, y0, round(x1 - x0, 3), round(y1 - y0, 3)]
            box = {"image_id": number, "category_id": ids[name], "bbox": bbox, "iscrowd": 0}
            box |= {"area": round(bbox[2] * bbox[3], 3)} | ({"annotator": person} if person else {})
            boxes.append(box)
    document = {
        "images": images,
        "annotations": [{"id": number} | box for number, box in enumerate(boxes, start=1)],
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
    }
    yield "annotations.json", json.dumps(document)


def _voc(pictures: list[Picture], classes: list[str]) -> Files:
    def add(parent: ElementTree.Element, tag: str, **texts: object) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for name, text in texts.items():
            if text != "":
                ElementTree.SubElement(element, name).text = str(text)
        return element

    for picture in pictures:
        root = ElementTree.Element("annotation")
        ElementTree.SubElement(root, "filename").text = picture.name
        add(root, "size", width=picture.size[0], height=picture.size[1], depth=3)
        for name, *xyxy, person in picture.boxes:
            corners = {key: f"{value:.12g}" for key, value in zip(CORNERS, xyxy, strict=True)}
            add(add(root, "object", name=name, difficult=0, annotator=person), "bndbox", **corners)
        ElementTree.indent(root)
        yield f"Annotations/{picture.stem}.xml", ElementTree.tostring(root, "unicode")


def _yolo(pictures: list[Picture], classes: list[str]) -> Files:
    ids, text = {name: place for place, name in enumerate(classes)}, io.StringIO()
    for picture in pictures:
        (width, height), rows = picture.size, []
        for name, x0, y0, x1, y1, _ in picture.boxes:
            shares = (
                (x0 + x1) / 2 / width,
                (y0 + y1) / 2 / height,
                (x1 - x0) / width,
                (y1 - y0) / height,
            )
            rows.append(f"{ids[name]} {' '.join(f'{share:.9f}' for share in shares)}\n")
        yield f"labels/{picture.stem}.txt", "".join(rows)
    names = {place: DoubleQuotedScalarString(name) for name, place in ids.items()}
    YAML().dump({"train": "images", "val": "images", "names": names}, text)
    yield "data.yaml", text.getvalue()


WRITERS: dict[str, tuple[Callable[[list[Picture], list[str]], Files], str]] = {
    "coco": (_coco, "images"),
    "voc": (_voc, "JPEGImages"),
    "yolo": (_yolo, "images"),
}
"""Each format's files, and its folder for images."""
