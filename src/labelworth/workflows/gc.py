"""Command `gc`: free the models and caches that nothing refers to. The journal stays."""

import csv
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from labelworth.atomic import DRAFT
from labelworth.errors import LabelworthError, refuse
from labelworth.lineage.archive import Archive
from labelworth.lineage.places import Noted
from labelworth.progress import quiet
from labelworth.runs.records import LARGE
from labelworth.study import Study
from labelworth.tracking import pruning
from labelworth.tracking.location import DATABASE, SQLITE
from labelworth.tracking.store import Store, store_errors
from labelworth.versions.dvc_cache import md5_of
from labelworth.workflows.plan import needed

STALE = 600
"""Seconds. A draft that nothing has written to for so long has no process any more."""


@dataclass(frozen=True)
class Garbage:
    runs: dict[str, str]
    """The name of each key."""
    paths: dict[str, list[Path]]
    """By what they are."""

    def size(self, kind: str) -> int:
        """The bytes that removal frees: those of files that keep no other name."""
        stats = [file.stat() for path in self.paths[kind] for file in _files(path)]
        names = Counter(stat.st_ino for stat in stats)
        return sum({s.st_ino: s.st_size for s in stats if names[s.st_ino] == s.st_nlink}.values())


def find_garbage(study: Study) -> Garbage:
    _refuse_while_busy(study)
    archive, cache = Archive(study, fetching=False), study.runs
    with quiet():
        kept, arrays = needed(study)
    kept |= {seen.entry.key for seen in archive.sightings if not isinstance(seen.place, Noted)}
    for commit in archive.history.commits():  # Git has these even if DVC's cache has nothing
        table = archive.history.text(commit, "reports/runs.csv") or ""
        kept |= {row.get("run", "") for row in csv.DictReader(table.splitlines())}
    model_keys, own_model_ids = pruning.list_model_directories(study.root), set[str]()
    with store_errors():
        if store := _own_store(study):
            kept |= pruning.registered_keys(store)
            own_model_ids = pruning.list_model_ids(store)
    # Another store's registry cannot be queried from here, so all of its models are kept.
    kept |= {key for directory, key in model_keys.items() if directory.name not in own_model_ids}
    stored = {
        record.folder: [md5_of(f) for name in LARGE if (f := record.folder / name).exists()]
        for record in cache.records()
        if record.folder.name not in kept
    }
    used = archive.dvc.in_use() if stored else set()  # such as a copy of a model, with `dvc add`
    records = [folder for folder, md5s in stored.items() if used.isdisjoint(md5s)]
    linked = [archive.dvc.path(md5) for folder in records for md5 in stored[folder]]
    linked = [file for file in linked if file.exists() and archive.dvc.is_own]
    kept |= {folder.name for folder in stored.keys() - records}
    models = [directory for directory, key in model_keys.items() if key not in kept]
    names = {seen.entry.key: seen.entry.name for seen in archive.sightings}
    prepared = [*study.arrays.glob("*/*/*.npy"), *study.arrays.glob("*/*/*.views")]
    return Garbage(
        {folder.name: names.get(folder.name, "") for folder in records},
        {
            "models and predictions": records + models + linked,
            "checkpoints": [f for f in cache.unfinished.glob("*") if f.name not in kept],
            "decoded images and features": [
                f for f in prepared if f.with_suffix(".npy") not in arrays
            ],
            "drafts of killed processes": [*filter(_is_stale, study.state.rglob(f"{DRAFT}*"))],
        },
    )


def free(study: Study, garbage: Garbage) -> None:
    """Remove what `find_garbage` has just returned."""
    for path in (path for paths in garbage.paths.values() for path in paths):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    with store_errors():
        if store := _own_store(study):
            pruning.delete_runs(store, garbage.runs)


def _own_store(study: Study) -> Store | None:
    return Store(study.root, SQLITE + DATABASE) if (study.root / DATABASE).exists() else None


def _refuse_while_busy(study: Study) -> None:
    """What is under way is in no commit yet."""
    if any(study.runs.is_training(folder.name) for folder in study.runs.unfinished.glob("*")):
        raise LabelworthError("The study is training. Wait for that, or stop it.")
    refuse(
        "Experiments are under way in these folders. Wait for them, or delete one that was killed:",
        [str(file.parent) for file in study.root.glob(".dvc/tmp/exps/**/dvc.yaml")],
    )


def _is_stale(draft: Path) -> bool:
    return all(time.time() - path.stat().st_mtime > STALE for path in [draft, *draft.rglob("*")])


def _files(path: Path) -> Iterator[Path]:
    return filter(Path.is_file, [path, *path.rglob("*")])
