"""Labels back into the formats that annotation tools take."""

import posixpath
import re
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd

from labelworth.atomic import create_directory, write_bytes
from labelworth.dataset.annotators import WHO, settle_annotators
from labelworth.dataset.dicom import is_dicom
from labelworth.dataset.images import image_size, open_image
from labelworth.dataset.sheets import write_sheet
from labelworth.dataset.tables import canonical
from labelworth.errors import LabelworthError, refuse
from labelworth.formats.export import Export
from labelworth.formats.layouts import WRITERS, Picture
from labelworth.progress import progress


def write_labels(
    export: Export, out: Path, format: str | None = None, images: bool = True
) -> list[str]:
    """Write a new CSV or COCO file, or a new folder with copies of the `images`. Returns notes."""
    by_suffix = {".csv": "csv", ".json": "coco"}.get(out.suffix.lower())
    format = format or by_suffix
    if format is None or format not in ([by_suffix] if by_suffix else WRITERS):
        raise LabelworthError(
            f"Name a .csv or .json file, or a folder with --to {', '.join(WRITERS)}."
        )
    if out.exists() and (out.is_file() or by_suffix or any(out.iterdir())):
        raise LabelworthError(f"{out} exists. Name a new file or folder.")
    if format == "csv":
        return _write_csv(export, out)
    if export.task != "detection":
        raise LabelworthError(
            f"{format} holds boxes, and these labels are classes. Name a .csv file."
        )
    labels, notes = _for_yolo(export) if format == "yolo" else (export.labels, [])
    copied = set() if by_suffix or not images else set(export.images["image"]) - export.absent
    names = short_names(export)
    if format == "yolo":  # Ultralytics finds the labels by the last `images` in a path
        names = {image: re.sub(r"(?<![^/])images/", "", name) for image, name in names.items()}
    pictures = _pictures(export, names, labels, copied)
    writer, folder = WRITERS[format]
    files = list(writer([*pictures.values()], sorted(labels["class"].unique())))
    twice = [
        name for name, count in Counter(name.lower() for name, _ in files).items() if count > 1
    ]
    refuse("Rename the images that are named so alike that they would share these files:", twice)
    if by_suffix:
        write_bytes(out, files[0][1].encode())
        return notes
    with create_directory(out) as draft, progress("Copying images", len(copied)) as advance:
        for name, text in files:
            _new(draft / name).write_bytes(text.encode())
        for name in sorted(copied):
            _copy_image(export.root / name, _new(draft / folder / pictures[name].name))
            advance(1)
    return notes


def short_names(export: Export) -> dict[str, str]:
    """Each image's path, less the folders that all share."""
    names = export.images["image"].tolist()
    shared = posixpath.commonpath([posixpath.dirname(name) for name in names])
    return {name: name[len(shared) :].lstrip("/") for name in names}


def _write_csv(export: Export, out: Path) -> list[str]:
    labels = canonical(export.labels.assign(image=export.labels["image"].map(short_names(export))))
    # Unlike an apostrophe, this keeps a name from being a formula and leaves it a path.
    write_sheet(
        labels.assign(image=labels["image"].str.replace(r"^(?=[=+\-@])", "./", regex=True)), out
    )
    empty = len(export.images) - labels["image"].nunique()
    return [f"Images without boxes, which have no row: {empty:,}."] if empty else []


def _for_yolo(export: Export) -> tuple[pd.DataFrame, list[str]]:
    labels, notes = settle_annotators(export.labels, pd.DataFrame(export.readings, columns=WHO))
    return labels, notes + ["YOLO has no place for annotators."] * any(labels["annotator"])


def _pictures(
    export: Export, names: dict[str, str], labels: pd.DataFrame, copied: set[str]
) -> dict[str, Picture]:
    pictures, problems = {}, []
    for image, name in names.items():
        try:
            size = export.sizes.get(image) or image_size(export.root / image)
        except (OSError, ValueError) as error:
            problems.append(f"{image}: {getattr(error, 'strerror', None) or error}")
            continue
        as_png = image in copied and is_dicom(export.root / image)
        pictures[image] = Picture(f"{name}.png" if as_png else name, size, [])
    refuse("This format needs each image's size. Give the images' folder as --images:", problems)
    for image, *box in canonical(labels).to_numpy().tolist():
        pictures[image].boxes.append(box)
    return pictures


def _copy_image(source: Path, target: Path) -> None:
    """DICOM becomes PNG, which the tools can show and which names no patient."""
    if not is_dicom(source):
        shutil.copyfile(source, target)
        return
    try:
        open_image(source).save(target)
    except ValueError as error:
        raise LabelworthError(f"{source}: {error}") from error


def _new(file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    return file
