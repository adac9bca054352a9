"""CVAT for images 1.1: one XML file, with the shapes of each image in pixels."""

import math
import re
from xml.etree.ElementTree import Element

from labelworth.formats import boxes
from labelworth.formats.boxes import Shape, box, envelope
from labelworth.formats.reading import Reading
from labelworth.formats.text import load_xml, number, root_tag

SUFFIXES = (".xml",)


def find(reading: Reading) -> list[str]:
    names = [
        n for n in reading.label_files(SUFFIXES) if reading.parse(n, root_tag) == "annotations"
    ]
    roots = {name: reading.parse(name, load_xml) for name in names}
    return [name for name, root in roots.items() if root is not None and _is_cvat(root)]


def read(reading: Reading, names: list[str]) -> None:
    reading.used.update(names)
    images = []
    for name in names:
        root = reading.parse(name, load_xml)
        if root.find("track") is not None:
            reading.problems.append(
                f"{name}: is CVAT's format for video; export it as 'CVAT for images'"
            )
        assignees = _assignees(root)
        for element in root.iterfind("image"):
            where = f"{name}, image {element.get('name')}"
            person = assignees.get(element.get("task_id") or next(iter(assignees), ""), "")
            images.append((name, where, element, person, _shapes(reading, where, element)))
    skipped = boxes.other_tasks(shape for *_, shapes in images for shape in shapes)
    for name, where, element, person, shapes in images:
        steps = (element.get(key, "").strip() for key in ("subset", "name"))
        if image := reading.find_image(_reference(*steps), name, where):
            reading.size(image, where, (element.get("width"), element.get("height")))
            columns = {key: value for key in ("subset", "task_id") if (value := element.get(key))}
            reading.add(
                image, boxes.as_boxes(reading, shapes, skipped), name, where, columns, person
            )


def _reference(subset: str, name: str) -> str:
    """A project keeps each subset's images in a folder, and two can have one name."""
    return f"{subset}/{name}" if name and subset not in ("", "default") else name


def _is_cvat(root: Element) -> bool:
    return any(child.tag in ("image", "track") for child in root)


def _assignees(root: Element) -> dict[str, str]:
    """Who each task, or the one job, was given to. The owner only set it up."""
    works = [*root.iterfind("meta//task"), *root.iterfind("meta/job")]
    return {work.findtext("id", ""): work.findtext("assignee/username", "") for work in works}


def _shapes(reading: Reading, image: str, element: Element) -> list[Shape]:
    shapes = []
    for index, shape in enumerate(element, start=1):
        where = f"{image}, {shape.tag} {index}"
        if shape.tag not in ("box", "polygon", "ellipse", "mask"):
            reading.note(boxes.NO_AREA, where)
            continue
        if shape.get("source") == "auto":
            reading.note("Shapes kept that a model drew and nobody changed", where)
        person = next((a.text for a in shape if a.get("name", "").lower() == "annotator"), "")
        try:
            degrees = number(shape.get("rotation") or 0, "rotation")
            xyxy, name = _corners(shape, degrees), shape.get("label", "").strip()
            turn = degrees if shape.tag == "box" else 0
            label = box(reading, where, name, xyxy, (person or "").strip(), turn)
            shapes.append(Shape(label, where, outline=shape.tag != "box"))
        except ValueError as error:
            reading.problems.append(f"{where}: {error}")
    return shapes


def _corners(shape: Element, degrees: float) -> tuple[float, ...]:
    def numbers(*keys: str) -> tuple[float, ...]:
        return tuple(number(shape.get(key), key) for key in keys)

    if shape.tag == "box":
        return numbers("xtl", "ytl", "xbr", "ybr")
    if shape.tag == "polygon":
        return envelope(re.split("[,;]", shape.get("points", "")))
    if shape.tag == "mask":
        x, y, width, height = numbers("left", "top", "width", "height")
        return x, y, x + width, y + height
    x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    dx, dy = math.hypot(rx * cos, ry * sin), math.hypot(rx * sin, ry * cos)
    return x - dx, y - dy, x + dx, y + dy
