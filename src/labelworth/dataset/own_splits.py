"""A user's own split into training, validation and test images."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.dataset.dataset import Dataset
from labelworth.dataset.splits import ROLES
from labelworth.errors import LabelworthError

TEST, VALIDATION, TRAIN = ROLES
VALIDATION_PARTS = 4
"""Without validation images, one of this many parts of the training images validates."""
NO_SPLIT = (
    "data.own_splits needs training images, and test or validation images of other groups. "
    "Name them by folders, by label files such as train.json, or by a column 'split'."
)


def with_own_split(data: Dataset, roles: pd.Series) -> tuple[Dataset, list[str]]:
    """The data with a column `split`, from each image's role or "", and notes on what it took.

    Where a group lies on several sides, the test set stays as it is and the others give way.
    """
    role = data.images["image"].map(roles).astype(str).fillna("")
    notes = ["The data's own split is used."]
    if TEST not in set(role) and VALIDATION in set(role):
        role = role.replace(VALIDATION, TEST)
        notes.append("It has no test images, so its validation images are the test set.")
    rank = role.map({name: place for place, name in enumerate(ROLES)})
    kept = rank == rank.groupby(data.images["group"]).transform("min")
    if not {TRAIN, TEST} <= set(role[kept]):
        raise LabelworthError(NO_SPLIT)
    reasons = {
        "they are in no split": role == "",
        "their group also has test or validation images": ~kept & (role != ""),
    }
    for reason, chosen in reasons.items():
        if len(names := data.images["image"][chosen]):
            notes.append(
                f"Images left out because {reason}: {len(names):,} (first: {names.iloc[0]})."
            )
    split = Dataset(data.folder, data.images.assign(split=role), data.labels, data.classes)
    return split.only(data.images["image"][kept]), notes


def own_parts(images: pd.DataFrame, split_training: Callable[[pd.DataFrame], NDArray]) -> NDArray:
    """Parts whose fold 0 is that split.

    If no image validates, those training images do that `split_training` puts in part 0.
    """
    part = (
        images["split"].map({name: place for place, name in enumerate(ROLES)}).to_numpy(copy=True)
    )
    if VALIDATION not in set(images["split"]):
        train = np.flatnonzero(images["split"] == TRAIN)
        part[train[split_training(images.iloc[train]) == 0]] = ROLES.index(VALIDATION)
    return part
