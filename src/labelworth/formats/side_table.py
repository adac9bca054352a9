"""A table of what else is known of each image, such as its patient, annotator or split."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from labelworth.errors import LabelworthError, refuse
from labelworth.formats.export import Export
from labelworth.formats.options import Options
from labelworth.formats.reading import Reading
from labelworth.formats.rows import ANNOTATOR_COLUMNS, IMAGE_COLUMNS, load_tables
from labelworth.formats.split_names import SPLIT_COLUMNS, split_in
from labelworth.formats.tree import Tree


def with_side_table(export: Export, file: Path) -> Export | None:
    """The export with the table's columns. None if the table is about another set's images."""
    names = list(export.images["image"])
    reading = Reading(Tree(file.parent, [], names), file.name, Options())
    if not (tables := reading.parse(file.name, load_tables)):
        columns = f"needs a header with an image column ({', '.join(IMAGE_COLUMNS)}) and another"
        raise LabelworthError(reading.unreadable.get(file.name, f"{file.name}: {columns}."))
    known: dict[str, dict[str, str]] = {}
    for table in tables:
        images = table.columns(*IMAGE_COLUMNS)[0]
        for where, cells in table.checked_rows(reading, file.name):
            reference, row = cells[images], table.others(cells, images)
            if not reading.tree.candidates(reference, "") + reading.tree.uploaded_as(reference):
                reading.note(f"Rows of {file.name} that name no labeled image", where)
            elif (image := reading.find_image(reference, "", where)) and known.setdefault(
                image, row
            ) != row:
                reading.problems.append(f"{where}: says something else of {image} than a row above")
    refuse(f"Cannot use {file}:", reading.problems)
    if not known:
        return None
    for image in names:
        if image not in known:
            reading.note(f"Images that {file.name} does not list", image)
    added = pd.DataFrame([known.get(image, {}) for image in names], dtype=str).fillna("")
    added = added.drop(columns="image", errors="ignore")
    images = export.images.drop(columns=added.columns, errors="ignore").join(added)
    splits = {
        image: split
        for image, row in known.items()
        for key, value in row.items()
        if key.lower() in SPLIT_COLUMNS and (split := split_in(value))
    }
    notes = export.notes + reading.note.sentences()
    return replace(export, images=images, splits=export.splits | splits, notes=notes)


def with_annotators(export: Export, column: str | None) -> Export:
    """Name the unknown annotators from a column of the images: `column`, or else a usual one."""
    columns = {key.lower().replace(" ", "_"): key for key in export.images}
    wanted = [column.lower().replace(" ", "_")] if column else ANNOTATOR_COLUMNS
    if not (key := next((columns[name] for name in wanted if name in columns), None)):
        return export
    labels = export.labels
    people = labels["image"].map(export.images.set_index("image", drop=False)[key])
    named = labels["annotator"].where(labels["annotator"] != "", people)
    return replace(export, labels=labels.assign(annotator=named))
