"""Which of a live campaign's images are on the test side.

A group's side is drawn from its name. That name can change when an image is added or renamed, so
each image's first group name is kept by its digest, and the side is drawn from that.
"""

from pathlib import Path

import pandas as pd

from labelworth.answers.log import Log
from labelworth.answers.standing import Images
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.splits import held_out
from labelworth.dataset.tables import read_table, write_table
from labelworth.study import UNLABELED, Study

FIRST_GROUPS = "first_groups.csv"
_COLUMNS = ["digest", "group"]


def assign_sides(study: Study, data: Dataset) -> Images:
    """Return the images with their sides, and record the group names of those that are new."""
    images, known = data.images, restore_first_groups(study)
    first_names = images["digest"].map(known.set_index("digest")["group"]).astype(str)
    names = first_names.groupby(images["group"]).transform("min").fillna(images["group"])
    _merge_local(study, known, images.assign(group=names))
    settings = study.params.campaign
    is_test = held_out(names, settings.test_share, settings.seed)
    return Images.sided(images, is_test, Log(study.answers).read())


def restore_first_groups(study: Study) -> pd.DataFrame:
    """Merge the `campaign` stage's table into the local one, before DVC deletes it, and return it.

    A study of labelworth 0.1 has no such table. There each image's present group is its first.
    """
    file = _get_local_file(study)
    local = read_table(file) if file.exists() else pd.DataFrame(columns=_COLUMNS, dtype=str)
    for parts in (("split", FIRST_GROUPS), ("raw", "images.csv")):
        if (versioned := study.output(UNLABELED, *parts)).exists():
            return _merge_local(study, local, read_table(versioned))
    return local


def _merge_local(study: Study, local: pd.DataFrame, newer: pd.DataFrame) -> pd.DataFrame:
    merged = pd.concat([local, newer[_COLUMNS]]).drop_duplicates("digest", keep="last")
    merged = merged.sort_values("digest", ignore_index=True)
    if not merged.equals(local):
        write_table(merged, _get_local_file(study))
    return merged


def _get_local_file(study: Study) -> Path:
    return study.state / FIRST_GROUPS
