"""Which classes a study is about."""

import re

import pandas as pd

from labelworth.errors import LabelworthError, refuse


def only_classes(labels: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    known = sorted(set(labels["class"]))
    refuse(
        f"data.only_classes: the classes are {', '.join(known)}. No box has the class:",
        [name for name in wanted if name not in known],
    )
    return labels[labels["class"].isin(wanted)]


def parent_classes(images: pd.DataFrame, labels: pd.DataFrame) -> list[str]:
    """The classes that have finer ones, by the columns `level_1`, `level_2`, ... as in HiCervix."""
    levels = [column for column in images if re.fullmatch(r"level[ _]?\d+", column.lower())]
    if not levels:
        raise LabelworthError("data.leaf_classes needs the columns level_1, level_2 and so on.")
    above = labels[["image", "class"]].merge(images[["image", *levels]])
    names = {name for level in levels for name in above[level][above[level] != above["class"]]}
    return sorted(names & set(labels["class"]))
