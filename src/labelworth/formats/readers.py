"""Choosing the format of a folder or a label file, and reading it."""

import gc
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from labelworth.errors import LabelworthError, listing, refuse
from labelworth.formats import (
    box_table,
    boxes,
    class_table,
    coco,
    cvat,
    folders,
    label_studio,
    label_studio_choices,
    labelme,
    voc,
    yolo,
)
from labelworth.formats.assembly import assemble
from labelworth.formats.export import Export
from labelworth.formats.names import GENERIC_FOLDERS, prefix_of, suffix
from labelworth.formats.options import Options
from labelworth.formats.reading import Reading
from labelworth.formats.tree import Tree


class Format(Protocol):
    """A module that reads one format."""

    @property
    def SUFFIXES(self) -> Sequence[str]:
        """Of its label files. A broken file with one of these is a problem, not a stray."""

    def find(self, reading: Reading) -> list[str]:
        """The files of this format among those of the reading, or none."""

    def read(self, reading: Reading, names: list[str]) -> None:
        """Add their images and labels to `reading`."""


Formats = Mapping[str, Format]
DETECTION: Formats = {
    "voc": voc,
    "coco": coco,
    "yolo": yolo,
    "cvat": cvat,
    "labelstudio": label_studio,
    "labelme": labelme,
    "table": box_table,
}
CLASSIFICATION: Formats = {
    "labelstudio": label_studio_choices,
    "table": class_table,
    "folders": folders,
}
_LAST_RESORT = ("folders", "table")
"""Any images are in some folder, and a table often lies beside a tool's own export."""
_HELP = {
    "detection": "Boxes are read from Pascal VOC, COCO, YOLO, CVAT, Label Studio and LabelMe"
    " files, and from tables with the columns image, class, xmin, ymin, xmax, ymax.",
    "classification": "Classes are read from a folder of images per class, from Label Studio"
    " choices, and from a table such as labels.csv with the columns image and class.",
}
_TASKS = {
    "detection": (DETECTION, boxes.COLUMNS),
    "classification": (CLASSIFICATION, ("class", "annotator")),
}


class NoLabels(LabelworthError):
    """Nothing there is in any format that is read."""


def read_detection(path: Path, options: Options | None = None) -> Export:
    """Read boxes from a folder or a label file."""
    return read_labels(path, options, ["detection"])


def read_classification(path: Path, options: Options | None = None) -> Export:
    """Read a class per image from a folder or a label file."""
    return read_labels(path, options, ["classification"])


def read_labels(
    path: Path, options: Options | None = None, tasks: Sequence[str] = tuple(_TASKS)
) -> Export:
    """Read the labels of the first of `tasks` that has any."""
    path = Path(os.path.abspath(path))  # noqa: PTH100  (a linked label file stays by its images)
    options = options or Options()
    known = {key: None for task in tasks for key in _TASKS[task][0]}
    if options.format and options.format not in known:
        raise LabelworthError(f"There is no format {options.format}. Choose {', '.join(known)}.")
    for place in (path, options.images):
        if place and not place.exists():
            raise LabelworthError(f"{place} does not exist.")
    try:
        with _without_collection():
            return _read(path, options, tasks)
    except OSError as error:
        raise LabelworthError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _read(path: Path, options: Options, tasks: Sequence[str]) -> Export:
    """The images are in or below the labels' folder. If none is, they are below the next one up."""
    folder = path if path.is_dir() else path.parent
    places = [folder, *([Path(os.path.abspath(options.images))] if options.images else [])]  # noqa: PTH100
    reading, task, key = _attempt(path, places, options, tasks)
    lost = reading.absent and not reading.entries.keys() - reading.absent
    only_labels = folder.name.lower() in GENERIC_FOLDERS or (path != folder and options.need_images)
    if lost and only_labels and not options.images:
        try:
            wider = _attempt(path, [folder.parent], options, tasks)
        except PermissionError, LabelworthError:
            wider = reading, task, key
        if found := wider[0].entries.keys() - wider[0].absent:
            reading, task, key = wider
            reading.note("Images found outside the folder of the labels", min(found), len(found))
    return assemble(reading, key, _TASKS[task][1])


def _attempt(
    path: Path, places: list[Path], options: Options, tasks: Sequence[str]
) -> tuple[Reading, str, str]:
    tree = Tree.of(*places)
    scope = prefix_of(path, tree.root)
    reading = Reading(tree, scope if path.is_dir() else scope[:-1], options)
    for task in tasks:
        formats = _TASKS[task][0]
        if chosen := _choose(reading, formats, path):
            key, names = chosen
            formats[key].read(reading, names)
            for name in reading.label_files(formats[key].SUFFIXES):
                if name not in reading.used:
                    reading.note(f"Files skipped because they are not the set's {key} labels", name)
            suspect = bool(reading.problems) and len(tasks) > 1  # it may be the labels that broke
            for name, problem in reading.unreadable.items():
                if suspect or name in reading.used or suffix(name) in formats[key].SUFFIXES:
                    reading.problems.insert(0, problem)
                else:
                    reading.note("Files skipped because they are broken", name)
            return reading, task, key
    heading = " ".join([f"Found no labels in {path}.", *(_HELP[task] for task in tasks)])
    if reading.unreadable:
        raise LabelworthError(listing(heading, list(reading.unreadable.values())))
    raise NoLabels(heading)


def _choose(reading: Reading, formats: Formats, path: Path) -> tuple[str, list[str]] | None:
    allowed = [key for key in formats if reading.options.format in (None, key)]
    found = {key: names for key in allowed if (names := formats[key].find(reading))}
    for key in _LAST_RESORT:
        if len(found) > 1 and (names := found.pop(key, [])) and key != "folders":
            reading.note(
                "Tables skipped for the labels in a tool's own format", names[0], len(names)
            )
    if len(found) > 1:
        refuse(
            f"{path} holds labels in {len(found)} formats. Give one label file, or --format:",
            [f"{key}, such as {names[0]}" for key, names in found.items()],
        )
    return next(iter(found.items()), None)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Parsing makes millions of objects and no cycles, and Python would search them repeatedly."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
