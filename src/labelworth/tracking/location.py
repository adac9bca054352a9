"""Where the store lies, and whether it has changed. This needs no MLflow, which is slow to load."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from labelworth.digests import digest_value

DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"
SQLITE = "sqlite:///"


def store_uri(root: Path, uri: str | None = None) -> str:
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or SQLITE + DATABASE
    if uri.startswith(SQLITE):  # a relative path is lost under `dvc exp run --temp`
        return SQLITE + (root / uri.removeprefix(SQLITE)).as_posix()
    return uri


def is_embedded(root: Path, uri: str) -> bool:
    return uri == SQLITE + (root / DATABASE).as_posix()


def fingerprint(root: Path) -> str | None:
    """Changes with any write to the study's own store.

    It is None where that cannot be told: of a server, and of a store that is in use or damaged.
    """
    try:
        if not is_embedded(root, store_uri(root)) or not _at_rest(root / DATABASE):
            return None
        files = [str(root / DATABASE)]
        for folder, _, names in os.walk(root / ARTIFACTS):
            files += [folder + os.sep + name for name in names]
        found = {file: os.lstat(file) for file in files}
    except sqlite3.Error, OSError:
        return None
    return digest_value({file: [s.st_ino, s.st_size, s.st_mtime_ns] for file, s in found.items()})


def _at_rest(file: Path) -> bool:
    """Whether the file itself has all writes, and shows no run that may die without a word."""
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=0)) as database:
        busy = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        running = "SELECT 1 FROM runs WHERE status = 'RUNNING' AND lifecycle_stage = 'active'"
        return not busy and not database.execute(running).fetchone()
