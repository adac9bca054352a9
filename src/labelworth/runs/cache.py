"""Every record that this study has made or pulled, so that no key trains twice."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from labelworth.atomic import whole_or_absent
from labelworth.digests import is_digest
from labelworth.links import link_or_copy
from labelworth.runs.records import FACTS, LARGE, Outcome, Record
from labelworth.runs.run import Run


@dataclass(frozen=True)
class RunCache:
    folder: Path

    def find(self, key: str) -> Record | None:
        record = Record(self.folder / key)
        return record if record.is_intact() else None

    def records(self) -> list[Record]:
        """All of them, unchecked."""
        return [Record(path) for path in sorted(self.folder.glob("*")) if is_digest(path.name)]

    def train(self, run: Run, train: Callable[[Path], Outcome]) -> Record:
        """Record what `train` returns. It is given a file for its checkpoints. Hold the `lock`."""
        unfinished = self.unfinished / run.key
        unfinished.mkdir(parents=True, exist_ok=True)
        outcome = train(unfinished / "checkpoint.safetensors")
        record = Record.write(self.folder / run.key, run.inputs, outcome)
        shutil.rmtree(unfinished)
        return record

    @property
    def unfinished(self) -> Path:
        """Has a folder for each key that was begun and has no record."""
        return self.folder / ".unfinished"

    def lock(self, key: str) -> FileLock:
        """Two experiments may want the same run at the same time."""
        (self.folder / ".locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".locks" / key)

    def is_training(self, key: str) -> bool:
        """The system frees the locks of a process that dies, however it dies."""
        try:
            with self.lock(key).acquire(blocking=False):
                return False
        except Timeout:
            return True


def share(record: Record, parent: Path) -> Record:
    """The record in the folder `parent` too, with its large files stored once."""
    with whole_or_absent(parent / record.key) as draft:
        for name in LARGE:
            link_or_copy(record.folder / name, draft / name)
        shutil.copyfile(record.folder / FACTS, draft / FACTS)
    return Record(parent / record.key)
