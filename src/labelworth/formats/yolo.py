"""YOLO: a text file per image, a row per box, in fractions of the image's width and height."""

import re

from labelworth.dataset.images import IMAGE_SUFFIXES
from labelworth.formats.boxes import OUTLINES, box, envelope
from labelworth.formats.names import stem, suffix
from labelworth.formats.reading import Label, Reading
from labelworth.formats.text import number, read_text
from labelworth.formats.yolo_config import YAML_SUFFIXES, Config, images_in_splits, is_config, load

SUFFIXES = (*YAML_SUFFIXES, ".names", ".labels")
_ROW = re.compile(r"^[ \t]*[^\s,;]+([ \t,;]+[-+]?[\d.][\d.eE+-]*){4}", re.MULTILINE)
_OVERHANG = 0.5  # a box may cross the border by this much of the image; pixels go much further


def find(reading: Reading) -> list[str]:
    """Label and class-name files. Class names alone are no sign of YOLO: other tools write them."""
    if reading.one_file:
        return [reading.scope] if is_config(reading.scope) else []
    names = _label_files(reading)
    if not any(_in_labels_folder(name) or _ROW.search(_text(reading, name)) for name in names):
        return []
    configs = filter(is_config, reading.tree.files)
    return [*names, *(n for n in configs if reading.parse(n, load) or n in reading.unreadable)]


def read(reading: Reading, names: list[str]) -> None:
    configs = {name: reading.parse(name, load) for name in _ruling(reading, names)}
    reading.used.update(configs)
    config = _agreed(reading, configs)
    if configs and config is None:
        return
    listed = {name: one.splits for name, one in configs.items() if one.splits}
    images = set().union(*(images_in_splits(reading, *item) for item in listed.items()))
    images = images or set(reading.tree.images)  # its paths are often another machine's
    if listed and not images:
        reading.problems.append(f"{min(listed)}: no image is found; give their folder as --images")
        reading.absent.add("")  # so that they are sought further up
        return
    for name in _label_files(reading):
        found = reading.tree.candidates(stem(name), name)
        if len(found) == 1 and found[0] not in images:
            reading.note("Label files skipped because their image is in no listed split", name)
        else:
            _read_file(reading, name, config)
    reading.add_images_without_label_file(sorted(images))


def _ruling(reading: Reading, names: list[str]) -> list[str]:
    """The files that name the classes. A trainer reads these, not what an editor left behind."""
    configs = [name for name in names if is_config(name)]
    ruling = [name for name in configs if suffix(name) != ".txt"] or configs
    for name in configs:
        if name not in ruling:
            reading.note(f"Lists of classes passed over for {ruling[0]}", name)
    return ruling


def _agreed(reading: Reading, configs: dict[str, Config | None]) -> Config | None:
    """One list of class names, however many files hold it."""
    usable = {name: config for name, config in configs.items() if config}
    for name in configs.keys() - usable.keys() - reading.unreadable.keys():
        reading.problems.append(f"{name}: has no 'names' of classes")
    if not usable or len(usable) < len(configs):
        return None
    first, *others = usable
    for other in others:
        if usable[other].names != usable[first].names:
            reading.problems.append(f"{first} and {other} name the classes differently; keep one")
    return Config(usable[first].names, keypoints=any(one.keypoints for one in usable.values()))


def _label_files(reading: Reading) -> list[str]:
    """Text files that are named after an image, lie in `labels/`, or hold rows of boxes."""
    names = []
    everywhere = reading.tree.with_suffix((".txt",))
    for name in everywhere if reading.one_file else reading.label_files((".txt",)):
        if is_config(name):
            continue
        text = _text(reading, name)
        lists_images = suffix(text.partition("\n")[0].strip()) in IMAGE_SUFFIXES
        looks_right = _in_labels_folder(name) or _ROW.match(text.lstrip())
        if reading.tree.has_image_named(stem(name)) or (looks_right and not lists_images):
            names.append(name)
    return names


def _in_labels_folder(name: str) -> bool:
    return "labels" in name.lower().split("/")


def _text(reading: Reading, name: str) -> str:
    return reading.parse(name, read_text) or ""


def _read_file(reading: Reading, name: str, config: Config | None) -> None:
    reading.used.add(name)
    image = reading.find_image(stem(name), name, name)
    size = reading.size(image, name, needed=True) if image else None
    labels = []
    for line, row in enumerate(_text(reading, name).split("\n"), start=1):
        where = f"{name}, line {line}"
        try:
            if fields := row.partition("#")[0].split():
                labels.append(_label(reading, where, fields, config, size or (1, 1)))
        except ValueError as error:
            reading.problems.append(f"{where}: {error}")
    if image:
        reading.add(image, labels, name)


def _label(
    reading: Reading, where: str, fields: list[str], config: Config | None, size: tuple[int, int]
) -> Label:
    if config and config.keypoints and len(fields) > 5:
        reading.note("Boxes read without their keypoints", where)
        fields = fields[:5]
    if len(fields) < 5 or len(fields) % 2 == 0:
        raise ValueError(
            f"has {len(fields)} values, not a class id and then x, y, width, height or a polygon"
        )
    index = number(fields[0], "the class id")
    if not index.is_integer() or index < 0 or (config and int(index) not in config.names):
        raise ValueError(f"the class id {fields[0]} has no name")
    if config is None:
        reading.note("Boxes whose class is its id because no file names the classes", where)
    values = [number(field, "a coordinate") for field in fields[1:]]
    if min(values) < -_OVERHANG or max(values) > 1 + _OVERHANG:
        raise ValueError("the coordinates are not fractions of the image, from 0 to 1")
    if len(values) == 4:
        x, y, width, height = values
        x0, y0, x1, y1 = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        reading.note(OUTLINES, where)
        x0, y0, x1, y1 = envelope(values)
    name = config.names[int(index)] if config else str(int(index))
    return box(reading, where, name, (x0 * size[0], y0 * size[1], x1 * size[0], y1 * size[1]))
