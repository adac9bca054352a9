"""Where a study stores the history of its splits.

The history is a persistent output of the `split` stage, which DVC shares with clones. A second
copy is in the study's state, because `dvc exp run` resets that output to its locked version.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.atomic import write_bytes
from labelworth.dataset.own_splits import TRAIN, VALIDATION, VALIDATION_PARTS
from labelworth.dataset.splits import deal
from labelworth.dataset.stable_splits import (
    EMPTY_HISTORY,
    assign_parts,
    look_up_parts,
    update_history,
)
from labelworth.dataset.tables import read_table, write_table
from labelworth.digests import digest_value
from labelworth.progress import say
from labelworth.study import CLASSIFICATION, DETECTION, TASKS, Study
from labelworth.versions.dvc_cache import DvcCache
from labelworth.versions.history import LOCK
from labelworth.versions.locks import read_locked_stages

HISTORY = "part_history"
OWN_VALIDATION = "validation"
"""The name of the split that takes validation images from the user's own training images."""


@dataclass(frozen=True)
class SplitScheme:
    """The settings under which an image keeps its part."""

    name: str
    """A task, or `OWN_VALIDATION`."""
    part_count: int
    seed: int
    group_by: str | None

    @property
    def prefix(self) -> str:
        return f"{self.name}-parts{self.part_count}-seed{self.seed}-"

    @property
    def file_name(self) -> str:
        """Each `group_by` has a history of its own, so that trying another can be undone."""
        return f"{self.prefix}{digest_value(self.group_by)[:8]}.csv"


def compute_parts(study: Study, scheme: SplitScheme, images: pd.DataFrame) -> NDArray:
    """Return the part of each of `images`. The history is read and not changed."""
    return assign_parts(images, _load_history(study, scheme), scheme.part_count, scheme.seed)


def assign_audit_parts(study: Study, scheme: SplitScheme, images: pd.DataFrame) -> NDArray:
    """Return the study's parts, so that runs are shared, and stable ones for all other images."""
    file = study.state / f"audit_{HISTORY}" / scheme.file_name
    audit_history = read_table(file) if file.exists() else EMPTY_HISTORY
    history = pd.concat([audit_history, _load_history(study, scheme)], ignore_index=True)
    parts = assign_parts(images, history, scheme.part_count, scheme.seed)
    write_table(update_history(audit_history, images, parts), file)
    return parts


def record_parts(study: Study, scheme: SplitScheme, images: pd.DataFrame, parts: NDArray) -> None:
    """Add `parts` to the history, and report the images that have moved since the last split."""
    latest_name = f"{scheme.name}-latest.json"
    latest_files = [directory / latest_name for directory in _get_directories(study)]
    if existing := [file for file in latest_files if file.exists()]:
        previous = SplitScheme(**json.loads(existing[-1].read_bytes()))
        _report_moves(
            previous, scheme, look_up_parts(images, _load_history(study, previous)), parts
        )
    _save_history(study, scheme, images, parts)


def restore_history(study: Study) -> None:
    """If the workspace has no history, recover it from what `dvc.lock` names.

    That is the history itself after a partial `dvc pull`. In a study of labelworth 0.1, which
    kept none, it is the last split.
    """
    versioned, lock_file = study.output(HISTORY), study.folder / LOCK
    lock = lock_file.read_text("utf-8") if lock_file.exists() else ""
    if f"outputs/{HISTORY}" in lock and any(versioned.glob("*")):
        return
    stages = read_locked_stages(lock)
    if not (stage := stages.get("split")):
        return
    dvc, files = DvcCache(study.root, fetching=True), {}
    md5s = {item["path"]: item["md5"] for item in stage["deps"] + stage["outs"]}
    for path in (path for path, md5 in md5s.items() if md5.endswith(".dir")):
        listing = dvc.listing(md5s[path]) or {}
        cached = dict(zip(listing, dvc.fetch([*listing.values()]), strict=True))
        in_workspace = {file.name: file for file in (study.folder / path).glob("*")}
        files[path] = in_workspace | {name: f for name, f in cached.items() if f.exists()}
    if f"outputs/{HISTORY}" in files:
        for name, file in files[f"outputs/{HISTORY}"].items():
            write_bytes(versioned / name, file.read_bytes())
    else:
        for task in TASKS:
            _import_split(study, task, files, stages)
    if study.labeled_tasks and not any(any(d.glob("*")) for d in _get_directories(study)):
        say("The split that dvc.lock names is in no DVC cache or remote, so a new one is made.")


def _import_split(
    study: Study, task: str, files: dict[str, dict[str, Path]], stages: dict[str, Any]
) -> None:
    """Write the split of a study of labelworth 0.1 as its history."""
    images_file = files[f"outputs/{task}/raw"].get("images.csv")
    parts_file = files[f"outputs/{task}/split"].get("parts.csv")
    if not images_file or not parts_file:
        return
    images = read_table(parts_file).merge(read_table(images_file))
    settings = stages["split"]["params"]["params.yaml"]["noise" if task == DETECTION else "active"]
    group_by = stages["read"]["params"]["params.yaml"]["data"].get("group_by")
    seed, parts = settings.get("split_seed", 0), images["part"].to_numpy()
    part_count = settings.get("folds" if task == DETECTION else "test_parts", 5)
    scheme = SplitScheme(task, part_count, seed, group_by)
    if "split" in images:
        if task == CLASSIFICATION or VALIDATION in set(images["split"]):
            return
        # parts.csv does not tell the three parts that train apart, and `deal` does.
        images = images[images["split"] == TRAIN]
        scheme = SplitScheme(OWN_VALIDATION, VALIDATION_PARTS, seed, group_by)
        parts = deal(images["group"], VALIDATION_PARTS, seed)
    _save_history(study, scheme, images, parts)


def _get_directories(study: Study) -> tuple[Path, Path]:
    """Return the local and the versioned directory. The versioned one takes precedence."""
    return study.state / HISTORY, study.output(HISTORY)


def _load_history(study: Study, scheme: SplitScheme) -> pd.DataFrame:
    """A new `group_by` starts from the other groupings' histories, so that few images move."""
    for pattern in (scheme.file_name, f"{scheme.prefix}*.csv"):
        if files := [f for d in _get_directories(study) for f in sorted(d.glob(pattern))]:
            return pd.concat(map(read_table, files), ignore_index=True)
    return EMPTY_HISTORY


def _save_history(study: Study, scheme: SplitScheme, images: pd.DataFrame, parts: NDArray) -> None:
    history = update_history(_load_history(study, scheme), images, parts)
    for directory in _get_directories(study):
        write_table(history, directory / scheme.file_name)
        write_bytes(directory / f"{scheme.name}-latest.json", json.dumps(asdict(scheme)).encode())


def _report_moves(
    previous: SplitScheme, scheme: SplitScheme, previous_parts: NDArray, parts: NDArray
) -> None:
    is_known = previous_parts >= 0
    if scheme.name != DETECTION:  # only part 0 differs from the others
        previous_parts, parts = previous_parts == 0, parts == 0
    if moved_count := np.sum(is_known & (previous_parts != parts)):
        changes = {
            "the number of parts": previous.part_count != scheme.part_count,
            "split_seed": previous.seed != scheme.seed,
        }
        cause = " and ".join(name for name, changed in changes.items() if changed)
        say(
            f"{scheme.name}: {moved_count:,} of {is_known.sum():,} images moved to another fold, "
            f"because {cause or 'the grouping'} changed. Earlier models may have trained on "
            "images that are now test images."
        )
