"""Compute again every digest that a run names, in the place that lists it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from labelworth.dataset.changes import label_changes
from labelworth.dataset.tables import read_table, table_digest
from labelworth.digests import digest_file, digest_value
from labelworth.errors import LabelworthError
from labelworth.lineage.places import Noted, record_file
from labelworth.lineage.trace import POOL, Trace
from labelworth.progress import progress
from labelworth.runs.records import FACTS, LARGE
from labelworth.runs.run import INDEX, Version
from labelworth.versions.dvc_cache import md5_of
from labelworth.versions.history import LOCK

ROWS_NAMED = 5


def differences(trace: Trace) -> list[str]:
    """Each file or value that is not what the run names."""
    found = list(_index(trace))
    for step in trace.chain:
        for check in (_record, _tables, _inputs):
            try:
                found += check(step)
            except LabelworthError as error:  # no true copy is left to go on with
                found.append(str(error))
    with suppress(LabelworthError):  # it is among those above
        found += _images(trace)
    return list(dict.fromkeys(found))


def named_changes(old: pd.DataFrame, new: pd.DataFrame) -> str:
    """The first labels that differ, in words."""
    changes = label_changes(old, new)
    named = [
        f"{row.image} is {row.change}"
        + (f" from {row.old_class} to {row.new_class}" if "relabeled" in row.change else "")
        for row in changes[:ROWS_NAMED].itertuples()
    ]
    more = f", and {len(changes) - ROWS_NAMED:,} more" if len(changes) > ROWS_NAMED else ""
    return f"a label of {', one of '.join(named)}{more}" if named else "its labels are the same"


def _index(trace: Trace) -> Iterator[str]:
    """The workspace's list of runs is a file that anyone can edit."""
    archive, name = (
        trace.archive,
        record_file(trace.entry, "").replace(f"{trace.entry.key}/", INDEX),
    )
    if problem := archive.unread.get(str(archive.workspace)):
        yield problem
    if trace.place is not archive.workspace:
        return
    others = (
        seen for seen in archive.of_run(trace.entry.identity) if seen.place is not trace.place
    )
    if any(seen.entry == trace.entry for seen in others):
        return
    lock = archive.workspace.file(LOCK)
    locked = lock and archive.locked(lock.read_text("utf-8")).md5(name)
    if locked != md5_of(archive.study.folder / name):
        yield f"{name} says of this run what neither dvc.lock, a commit nor the journal does"


def _record(trace: Trace) -> Iterator[str]:
    entry = trace.entry
    yield from _file(trace, record_file(entry, FACTS), entry.record_digest)
    for name in LARGE:
        yield from _file(trace, record_file(entry, name), trace.facts["files"][name])
    if digest_value(trace.facts["inputs"]) != entry.key:
        yield f"the inputs in the record of {entry.name} do not give its key"
    if trace.facts["files"][LARGE[0]] != entry.model_digest:
        yield f"the index and the record of {entry.name} name different weights"


def _tables(trace: Trace) -> Iterator[str]:
    for version in trace.entry.versions:
        for difference in _file(trace, version["file"], version["digest"]):
            yield difference + _changed_labels(trace, version)


def _changed_labels(trace: Trace, version: Version) -> str:
    if file := trace.place.file(version["file"]):
        with suppress(LabelworthError, ValueError, KeyError, TypeError):  # it may be anything now
            true = trace.archive.table(trace.seen, version)
            if "class" in true:
                return f": {named_changes(true, read_table(file))}"
    return ""


def _inputs(trace: Trace) -> Iterator[str]:
    """The tables must give the digests that the key was made of."""
    images, inputs, previous = trace.images, trace.facts["inputs"], trace.previous()
    computed = {
        "images": lambda: table_digest(images[["image", "digest"]]),
        "split": lambda: digest_value(images["role"].tolist()),
        "pool": lambda: digest_value(np.flatnonzero(images["role"] == POOL).tolist()),
        "train_labels": lambda: table_digest(trace.rows["train"]),
        "validation_labels": lambda: table_digest(trace.rows["validation"]),
        "previous_model": lambda: previous and previous.entry.model_digest,
    }
    for name, compute in computed.items():
        if name in inputs and compute() != inputs[name]:
            yield f"'{name}' of {trace.entry.name} is not what the key was made of"


def _images(trace: Trace) -> Iterator[str]:
    images, task = trace.images, trace.entry.data_set
    # With an external test set, the names start from data/.
    external = images["image"].str.startswith(f"{task}_test/").any()
    names = [f"data/{name}" if external else f"data/{task}/{name}" for name in images["image"]]
    files = trace.place.files(names)
    with progress("Verifying images", len(names)) as advance:
        for name, file, digest in zip(names, files, images["digest"], strict=True):
            if not file and isinstance(trace.place, Noted):
                file = trace.archive.workspace.file(name)
            yield from _compared(name, file, digest)
            advance(1)


def _file(trace: Trace, name: str, digest: str) -> Iterator[str]:
    return _compared(name, trace.place.file(name), digest)


def _compared(name: str, file: Path | None, digest: str) -> Iterator[str]:
    if file is None:
        yield f"{name} is missing"
    elif (found := digest_file(file)) != digest:
        yield f"{name} has the digest {found}, not {digest}"
