"""The images of a live campaign, and the desk at which they are labeled."""

from pathlib import Path

import pandas as pd

from labelworth.answers.desk import Desk
from labelworth.answers.log import Log
from labelworth.atomic import whole_or_absent
from labelworth.dataset.copies import copy_notes
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.groups import named_groups
from labelworth.dataset.survey import survey_images
from labelworth.digests import digest_file, digest_value
from labelworth.errors import LabelworthError, refuse
from labelworth.formats import Export
from labelworth.formats.side_table import with_side_table
from labelworth.formats.tree import Tree
from labelworth.runs.code import code_digest
from labelworth.sample import MARKER
from labelworth.study import UNLABELED, Study
from labelworth.versions.history import History
from labelworth.workflows.campaign_sides import assign_sides
from labelworth.workflows.grouping import group_images
from labelworth.workflows.raw import Raw

NO_LABELS = pd.DataFrame(columns=["image", "class", "annotator"], dtype=str)


def read_unlabeled(study: Study) -> Raw:
    """Checking the images takes a while, so it is done again only when a file has changed."""
    if not study.has_campaign:
        raise LabelworthError(
            "The study has no data/unlabeled. `labelworth init DIR --unlabeled PATH` makes one "
            "that has. In a clone, run `dvc pull` first."
        )
    folder, side_table, group_by = (
        study.data(UNLABELED),
        study.side_table,
        study.params.data.group_by,
    )
    names = image_names(folder)
    stats = [(folder / name).stat() for name in names]
    files = [names, [(stat.st_size, stat.st_mtime_ns, stat.st_ino) for stat in stats]]
    key = [files, group_by, side_table and digest_file(side_table), code_digest(__name__)]
    cached = study.state / "unlabeled" / digest_value(key)
    if not cached.exists():
        raw = _survey(folder, names, side_table, group_by, strict=not study.labeled_tasks)
        with whole_or_absent(cached) as draft:
            raw.save(draft)
    return Raw.read(cached, folder)


def image_names(folder: Path) -> list[str]:
    if not (names := Tree.of(folder).images if folder.is_dir() else []):
        raise LabelworthError(f"{folder} is not a folder with images in it.")
    broken = [repr(name) for name in names if "\n" in name or "\r" in name]
    refuse("Rename these images, whose names hold a line break:", broken)
    return names


def open_desk(study: Study, data: Dataset) -> Desk:
    track = History(study.folder).add
    Log(study.answers, study.state / "answers", track).restore()  # the sides depend on them
    return Desk(assign_sides(study, data), study.params.campaign, study.answers, study.state, track)


def _survey(
    folder: Path, names: list[str], side_table: Path | None, group_by: str | None, strict: bool
) -> Raw:
    """If `strict`, no other data of the study can be what `group_by` and the table are for."""
    export = Export("folder", folder, pd.DataFrame({"image": names}), NO_LABELS, [], [])
    described = with_side_table(export, side_table) if side_table else export
    if strict and not described:
        raise LabelworthError(f"{side_table} names none of the images.")
    export = described or export
    if strict and group_by and named_groups(export.images, group_by) is None:
        raise LabelworthError(
            f"data.group_by: '{group_by}' is not a column, and as a pattern it matches no image."
        )
    groups, note = group_images([export], export, group_by)
    images, pixels, duplicate_notes = survey_images(folder, export.images["image"], groups)
    notes = [*export.notes, note, *copy_notes(pixels, NO_LABELS), *duplicate_notes]
    return Raw(Dataset(folder, images, NO_LABELS, []), notes, (folder / MARKER).exists())
