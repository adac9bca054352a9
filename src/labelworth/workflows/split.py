"""Stage `split`: the folds of the noise study, and the test set of the labeling study."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.active.settings import ActiveSettings
from labelworth.atomic import write_bytes
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.own_splits import VALIDATION_PARTS, own_parts
from labelworth.dataset.splits import ROLES, TEST_PART
from labelworth.dataset.tables import read_table, write_table
from labelworth.digests import digest_bytes
from labelworth.errors import LabelworthError, refuse
from labelworth.noise.settings import NoiseSettings
from labelworth.progress import say
from labelworth.runs.run import Version, label_version
from labelworth.study import CLASSIFICATION, DETECTION, TASKS, Study
from labelworth.workflows.part_history import (
    HISTORY,
    OWN_VALIDATION,
    SplitScheme,
    compute_parts,
    record_parts,
)
from labelworth.workflows.raw import Raw

FEW = 5
SplitImages = Callable[[str, int, int, pd.DataFrame], NDArray]
"""From a split's name, part count, seed and images to the part of each image."""


def run(study: Study) -> None:
    folders = {task: study.new_output(task, "split") for task in TASKS}
    # DVC needs a file in each output, and a study may have no split to record.
    write_bytes(study.output(HISTORY, "README.txt"), b"The part of every image assigned so far.\n")
    for task in study.tasks:
        data = Raw.load(study, task).data
        parts = parts_of(study, task, data, record=True)
        write_table(parts, folders[task] / "parts.csv")
        for note in rare_classes(task, data, parts):
            say(note)


def parts_of(study: Study, task: str, data: Dataset, record: bool = False) -> pd.DataFrame:
    """Columns image and part, for the images that the task's study uses.

    With `record`, a split that passes all checks is added to the study's history.
    """
    assignments = []

    def split_images(name: str, part_count: int, seed: int, images: pd.DataFrame) -> NDArray:
        scheme = SplitScheme(name, part_count, seed, study.params.data.group_by)
        assignments.append((scheme, images, compute_parts(study, scheme, images)))
        return assignments[-1][-1]

    if task == CLASSIFICATION:
        table = _pool_and_test(data, study.params.active, split_images)
    else:
        table = _folds(data, study.params.noise, split_images)
    for assignment in assignments if record else ():
        record_parts(study, *assignment)
    return table


def load_parts(study: Study, task: str) -> pd.DataFrame:
    return read_table(study.output(task, "split", "parts.csv"))


def source_versions(raw: Raw, task: str, parts: pd.DataFrame) -> dict[str, Version]:
    """The tables that all of a task's runs rest on, as the stages store them."""
    tables = {
        "raw": ("raw/labels.csv", raw.data.labels),
        "images": ("raw/images.csv", raw.data.images),
        "split": ("split/parts.csv", parts),
    }
    found = {n: label_version(n, f"outputs/{task}/{f}", table) for n, (f, table) in tables.items()}
    notes = f"outputs/{task}/raw/facts.json"
    return found | {"notes": {"name": "notes", "file": notes, "digest": digest_bytes(raw.facts)}}


def rare_classes(task: str, data: Dataset, parts: pd.DataFrame) -> list[str]:
    """A note for each class that the split leaves too few labels of on some side."""
    part = data.labels["image"].map(parts.set_index("image")["part"])
    counts = pd.crosstab(data.labels["class"], part)
    if task == DETECTION and "split" in data.images:
        untested = counts.index[counts[TEST_PART] == 0]
        return [f"'{name}' has no box in the test set, so mAP leaves it out." for name in untested]
    if task == DETECTION:
        return [
            f"'{name}' has boxes in only {found} of the {len(counts.columns)} test sets, so mAP is "
            "over different classes in different folds. data.only_classes can leave it out."
            for name, found in (counts > 0).sum(axis=1).items()
            if found < len(counts.columns)
        ]
    test, pool = counts[TEST_PART], counts.drop(columns=TEST_PART).sum(axis=1)
    return [
        f"'{name}' has only {pool[name]} in the pool and {test[name]} in the test set, "
        "so its accuracy says little."
        for name in counts.index[np.minimum(test, pool) < FEW]
    ]


def _folds(data: Dataset, settings: NoiseSettings, split_images: SplitImages) -> pd.DataFrame:
    if settings.drop_empty_images:
        data = data.only(data.labels["image"])
    if "split" in data.images:
        split_training = partial(
            split_images, OWN_VALIDATION, VALIDATION_PARTS, settings.split_seed
        )
        part = own_parts(data.images, split_training)
        bare = [role for place, role in enumerate(ROLES) if place not in part[data.label_rows]]
        refuse("These sides of the data's own split have no box:", bare)
        return data.images[["image"]].assign(part=part)
    part = split_images(DETECTION, settings.folds, settings.split_seed, data.images)
    if empty := settings.folds - len(set(part[data.label_rows])):
        raise LabelworthError(
            f"{empty} of the {settings.folds} folds would be tested on no box. Add {DETECTION} "
            "data, lower noise.folds, change noise.split_seed, or set noise.drop_empty_images."
        )
    return data.images[["image"]].assign(part=part)


def _pool_and_test(
    data: Dataset, settings: ActiveSettings, split_images: SplitImages
) -> pd.DataFrame:
    if len(data.classes) < 2:
        raise LabelworthError(f"Every image has the class {data.classes[0]}. It takes two or more.")
    if "split" in data.images:  # no epoch is chosen, so validation images join the pool
        part = (data.images["split"] != ROLES[TEST_PART]).to_numpy(dtype=int)
    else:
        part = split_images(CLASSIFICATION, settings.test_parts, settings.split_seed, data.images)
    if TEST_PART not in part:
        raise LabelworthError("All test images have been removed. Change active.split_seed.")
    if len(set(data.label_classes[part != TEST_PART])) < 2:
        raise LabelworthError(
            "The split leaves only one class in the pool. Check data.group_by, "
            "or change active.split_seed."
        )
    pool, learner = int(np.sum(part != TEST_PART)), settings.chosen
    picks = learner.picks(pool)
    if learner.budget > pool:
        say(
            f"The budget of {learner.budget:,} labels is cut to the pool of {pool:,} images: "
            f"{learner.rounds} rounds of {picks:,}."
        )
    return data.images[["image"]].assign(part=part)
