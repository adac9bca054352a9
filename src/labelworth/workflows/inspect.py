"""Command `inspect`: what a data set holds, without decoding its images."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from labelworth.dataset.boxes import MIN_SIDE, sides, vanished
from labelworth.dataset.copies import copy_notes
from labelworth.dataset.images import measure_images
from labelworth.dataset.tables import CORNERS
from labelworth.digests import digest_file
from labelworth.errors import LabelworthError
from labelworth.formats import Export, Options
from labelworth.formats.readers import NoLabels
from labelworth.formats.tree import Tree
from labelworth.workflows.open_labels import open_labels
from labelworth.workflows.private_outputs import exclude_from_study


def inspect(path: Path, options: Options, sheet: Path | None = None) -> dict[str, Any]:
    """A summary that JSON can hold. With `sheet`, also write a picture of some labeled images."""
    if sheet and (sheet.exists() or sheet.suffix.lower() not in (".png", ".jpg", ".pdf")):
        raise LabelworthError(f"{sheet} exists, or is not a .png, .jpg or .pdf. Name a new one.")
    try:
        export = open_labels(path, options)
    except NoLabels as error:
        export = _images_alone(path, error)
    if sheet:
        from labelworth.report.contact_sheet import write_contact_sheet  # imports matplotlib

        present = export.images["image"][~export.images["image"].isin(export.absent)]
        write_contact_sheet(export.root, list(present), export.labels, sheet)
        exclude_from_study(sheet)
    return summary(export)


def summary(export: Export) -> dict[str, Any]:
    labels, detection = export.labels, export.task == "detection"
    facts: dict[str, Any] = {
        "task": export.task if len(labels) else "unlabeled",
        "format": export.format,
        "images": len(export.images) + export.unlabeled,
        "labeled_images": labels["image"].nunique(),
        "boxes": len(labels) if detection else 0,
        "classes": _counts(labels["class"]),
        "annotators": _counts(labels["annotator"][labels["annotator"] != ""]),
        "splits": _counts(export.images["image"].map(export.splits)),
        "columns": list(export.images.columns[1:]),
    }
    notes = [*export.notes, *copy_notes(_contents(export), labels)]
    if detection:
        xyxy = labels[CORNERS].to_numpy(dtype=float)
        facts["median_box"] = np.median(sides(xyxy), axis=0).round(1).tolist()
        limits = np.array([export.sizes.get(name, (np.inf, np.inf)) for name in labels["image"]])
        doubts = {
            f"with a side below {MIN_SIDE:g} px, which a study leaves out": vanished(xyxy),
            "that reach outside their image, which a study clips": (
                (xyxy[:, :2] < -0.01) | (xyxy[:, 2:] > limits + 0.01)
            ).any(axis=1),
        }
        notes += [
            f"Boxes {what}: {chosen.sum():,} (first on {labels['image'][chosen].iloc[0]})."
            for what, chosen in doubts.items()
            if chosen.any()
        ]
    return facts | {"notes": notes}


def _images_alone(path: Path, error: NoLabels) -> Export:
    tree = Tree.of(path.resolve()) if path.is_dir() else None
    if not tree or not tree.images:
        raise error
    measure_images([tree.root / name for name in tree.images])
    labels = pd.DataFrame(columns=["image", "class", "annotator"], dtype=str)
    return Export(
        "images", tree.root, pd.DataFrame({"image": tree.images}), labels, [], [str(error)]
    )


def _counts(values: pd.Series) -> dict[str, int]:
    return values.value_counts().sort_index().to_dict()


def _contents(export: Export) -> pd.Series:
    """A value that identical files share. Only files of equal size have to be read."""
    root, names = export.root, list(export.images["image"])
    sizes = {name: (root / name).stat().st_size for name in names if name not in export.absent}
    counts = Counter(sizes.values())
    shared = {name for name, size in sizes.items() if size and counts[size] > 1}
    return pd.Series([digest_file(root / n) if n in shared else n for n in names], names, str)
