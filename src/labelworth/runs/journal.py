"""Every run that finished here, with its tables. It outlives the outputs and the weights.

Git and DVC know only of what was committed, and a model can be copied away long before that.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from labelworth.atomic import whole_file
from labelworth.digests import digest_file, digest_value
from labelworth.runs.records import FACTS, Record
from labelworth.runs.run import Entry, Run

STATE = ".labelworth"
"""The study's folder that neither Git nor DVC versions."""
Context = dict[str, Any]
"""The `time`, `commit`, `experiment` and `data` under which a run was first noted."""


class Tracked(NamedTuple):
    """What an id in MLflow stands for."""

    key: str
    name: str | None
    model_digest: str | None


@dataclass(frozen=True)
class Journal:
    folder: Path
    _checked: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, state: Path) -> Journal:
        return cls(state / "journal")

    def note(self, run: Run, record: Record, workspace: Path, context: Context) -> Entry:
        entry = Entry.of(run, record)
        self._keep(record.folder / FACTS, entry.record_digest)
        for version in run.versions:
            self._keep(workspace / version["file"], version["digest"])
        file = self.folder / "runs" / f"{run.key}-{digest_value(vars(entry))}.json"
        if not file.exists():
            with whole_file(file, durable=True) as stream:
                stream.write(json.dumps({"entry": vars(entry), "context": context}).encode())
        return entry

    def entries(self, key: str = "") -> Iterator[tuple[Entry, Context]]:
        for file in sorted(self.folder.glob(f"runs/{key}*.json")):
            stored = json.loads(file.read_bytes())
            yield Entry.parse(stored["entry"], file), stored["context"]

    def note_id(self, run_id: str, tracked: Tracked) -> None:
        with whole_file(self.folder / "mlflow" / run_id) as stream:
            stream.write(json.dumps(tracked).encode())

    def tracked_as(self, run_id: str) -> Tracked | None:
        try:
            return Tracked(*json.loads((self.folder / "mlflow" / run_id).read_bytes()))
        except FileNotFoundError, ValueError:
            return None

    def kept(self, digest: str) -> Path:
        return self.folder / "files" / digest

    def _keep(self, file: Path, digest: str) -> None:
        """A copy and no link, since it must stay as it is when someone edits the output."""
        copy = self.kept(digest)
        if digest not in self._checked and not (copy.exists() and digest_file(copy) == digest):
            with whole_file(copy) as stream:
                stream.write(file.read_bytes())
        self._checked.add(digest)
