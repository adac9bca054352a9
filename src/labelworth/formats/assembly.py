"""From a finished reading to its Export."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from labelworth.errors import listing
from labelworth.formats.export import Export, Incomplete
from labelworth.formats.names import as_seen
from labelworth.formats.reading import Reading


def assemble(reading: Reading, format: str, label_columns: Sequence[str]) -> Export:
    """The finished tables, or one error that lists every problem."""
    entries = sorted(reading.entries.items())
    rows = [(i, *label) for i, e in entries for own in e.readings.values() for label in own]
    labels = pd.DataFrame(rows, columns=["image", *label_columns])
    for column in ("class", "annotator"):
        spelled = {name: as_seen(name) for name in labels[column].unique()}
        labels[column] = labels[column].map(spelled).astype(str)
    if not rows and not reading.problems:
        reading.problems += ["it holds no labels", *reading.note.sentences()]
    for image in reading.tree.images:
        if image not in reading.entries and image not in reading.unlabeled:
            reading.note("Images skipped because the labels do not cover them", image)
    for image in sorted(reading.absent & reading.entries.keys()):
        reading.note("Images that are missing, so that only their labels are read", image)
    readings = [(i, who) for i, e in entries if len(e.readings) > 1 for who in e.readings]
    reading.note.about_labels(labels, readings)
    images = pd.DataFrame([entry.columns for _, entry in entries], dtype=str).fillna("")
    images = images.rename(columns={"image": "source_image"})
    images.insert(0, "image", pd.array([image for image, _ in entries], dtype=str))
    files = {*reading.used, *reading.entries} - reading.absent
    export = Export(
        format=format,
        root=reading.tree.root,
        images=images,
        labels=labels,
        files=[Path(name) for name in sorted(files)],
        notes=reading.note.sentences(),
        sizes=reading.sizes,
        splits=reading.splits,
        readings=readings,
        absent=frozenset(reading.absent),
        unlabeled=len(reading.unlabeled - reading.entries.keys()),
    )
    if reading.problems:
        heading = f"Cannot read the {format} labels in {reading.tree.root}:"
        raise Incomplete(listing(heading, list(dict.fromkeys(reading.problems))), export)
    return export
