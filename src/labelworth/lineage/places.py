"""The places that list runs. Each can say where it has a file of the study."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from labelworth.runs.journal import Context, Journal
from labelworth.runs.records import FACTS
from labelworth.runs.run import Entry
from labelworth.versions.dvc_cache import DvcCache
from labelworth.versions.history import Commit

Listing = Callable[[str], dict[str, str] | None]


def record_file(entry: Entry, name: str) -> str:
    return f"{entry.record_folder}/{name}"


class Place(ABC):
    @abstractmethod
    def describe(self) -> dict[str, object]:
        """Its `kind`, and what tells it from others of that kind."""

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def files(self, names: Sequence[str]) -> list[Path | None]:
        """For each path in the study, this place's file if it can be had."""

    def file(self, name: str) -> Path | None:
        return self.files([name])[0]


@dataclass(frozen=True)
class Workspace(Place):
    folder: Path

    def describe(self) -> dict[str, object]:
        return {"kind": "workspace"}

    def __str__(self) -> str:
        return "the workspace"

    def files(self, names: Sequence[str]) -> list[Path | None]:
        return [_existing(self.folder / name) for name in names]


@dataclass(frozen=True)
class Versioned:
    """Folders in DVC's cache, by their path in the study."""

    folders: dict[str, str]
    dvc: DvcCache
    listing: Listing

    def files(self, names: Sequence[str]) -> list[Path | None]:
        md5s = [*map(self.md5, names)]
        known = [md5 for md5 in md5s if md5]
        paths = dict(zip(known, self.dvc.fetch(known), strict=True))
        return [_existing(paths[md5]) if md5 else None for md5 in md5s]

    def md5(self, name: str) -> str | None:
        for folder, md5 in self.folders.items():
            if name.startswith(f"{folder}/"):
                return (self.listing(md5) or {}).get(name.removeprefix(f"{folder}/"))
        return None


@dataclass(frozen=True)
class Revision(Place):
    commit: Commit
    versioned: Versioned

    def describe(self) -> dict[str, object]:
        commit = self.commit
        found: dict[str, object] = {"commit": commit.sha, "time": commit.time}
        if commit.experiments:
            return {"kind": "experiment", "experiment": " ".join(commit.experiments)} | found
        return {"kind": "commit"} | found | {"subject": commit.subject}

    def __str__(self) -> str:
        if self.commit.experiments:
            return f"experiment {' '.join(self.commit.experiments)}"
        return f"commit {self.commit.sha[:10]}"

    def files(self, names: Sequence[str]) -> list[Path | None]:
        return self.versioned.files(names)


@dataclass(frozen=True)
class Noted(Place):
    """One run in the journal. Its weights are in the cache of runs, and its images in DVC's."""

    entry: Entry
    context: Context
    journal: Journal
    records: Path
    data: Versioned

    def describe(self) -> dict[str, object]:
        context = self.context
        kind: dict[str, object] = {"kind": "journal", "time": context["time"]}
        return kind | {"after_commit": context["commit"], "experiment": context["experiment"]}

    def __str__(self) -> str:
        return "the journal"

    def files(self, names: Sequence[str]) -> list[Path | None]:
        entry, record = self.entry, record_file(self.entry, "")
        digests = {version["file"]: version["digest"] for version in entry.versions}
        digests[record + FACTS] = entry.record_digest

        def own(name: str) -> Path | None:
            if name in digests:
                return _existing(self.journal.kept(digests[name]))
            if name.startswith(record):
                return _existing(self.records / entry.key / name.removeprefix(record))
            return None

        return [file or own(name) for name, file in zip(names, self.data.files(names), strict=True)]


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None
