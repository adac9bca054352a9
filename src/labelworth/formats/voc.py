"""Pascal VOC: an XML file per image, with corners in pixels."""

import re
from xml.etree.ElementTree import Element

from labelworth.formats.boxes import box
from labelworth.formats.reading import Label, Reading
from labelworth.formats.sidecars import image_of, read_the_rest
from labelworth.formats.split_names import SPLITS, TRAIN
from labelworth.formats.text import load_xml, number, read_text, root_tag

SUFFIXES = (".xml",)
_SPLIT_LIST = re.compile(r"(?:^|/)imagesets/main/(train|val|test|trainval)\.txt$")


def find(reading: Reading) -> list[str]:
    return [n for n in reading.label_files(SUFFIXES) if reading.parse(n, root_tag) == "annotation"]


def read(reading: Reading, names: list[str]) -> None:
    reading.used.update(names)
    for name in names:
        if (root := reading.parse_once(name, load_xml)) is None:
            continue
        labels, objects = [], root.findall("object")
        for index, element in enumerate(objects, start=1):
            where = f"{name}, object {index}"
            try:
                labels.append(_label(reading, where, element))
            except ValueError as error:
                reading.problems.append(f"{where}: {error}")
        if len([*root.iter("object")]) > len(objects):
            reading.problems.append(f"{name}: an <object> is not directly inside <annotation>")
        if image := image_of(reading, name, _text(root, "filename"), "<filename>"):
            reading.size(image, name, (_text(root, "size/width"), _text(root, "size/height")))
            reading.add(image, labels, name, annotator=_text(root, "annotator"))
    read_the_rest(reading)
    _read_splits(reading)


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _label(reading: Reading, where: str, element: Element) -> Label:
    corners = element.findall("bndbox")
    if len(corners) != 1:
        raise ValueError(f"has {'more than one' if corners else 'no'} <bndbox>")
    xyxy = [number(_text(corners[0], tag), tag) for tag in ("xmin", "ymin", "xmax", "ymax")]
    attributes = {_text(own, "name"): _text(own, "value") for own in element.iter("attribute")}
    if _text(element, "difficult") == "1":
        reading.note("Boxes marked difficult that are read like any other", where)
    for _ in element.findall("part"):
        reading.note("Boxes skipped because they are a <part> of another object", where)
    annotator = _text(element, "annotator") or attributes.get("annotator", "")
    degrees = number(attributes.get("rotation") or 0, "rotation")
    return box(reading, where, _text(element, "name"), xyxy, annotator, degrees)


def _read_splits(reading: Reading) -> None:
    """`trainval.txt` is read as training, which a place in `val.txt` overrides."""
    for name in reading.tree.with_suffix((".txt",)):
        if match := _SPLIT_LIST.search(name.lower()):
            reading.used.add(name)
            for line in filter(str.strip, (reading.parse(name, read_text) or "").split("\n")):
                for image in reading.tree.candidates(line.strip(), name):
                    reading.put_in_split(image, SPLITS.get(match[1], TRAIN))
