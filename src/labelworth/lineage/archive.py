"""Every run that a study has had, and the tables behind each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import pandas as pd

from labelworth.dataset.tables import read_table
from labelworth.digests import digest_file
from labelworth.errors import LabelworthError
from labelworth.lineage.places import Noted, Place, Revision, Versioned, Workspace
from labelworth.runs.run import INDEX, Entry, Version, read_index
from labelworth.study import RUN_FOLDERS, Study
from labelworth.versions.dvc_cache import DvcCache
from labelworth.versions.history import LOCK, Commit, History
from labelworth.versions.locks import locked_folders


@dataclass(frozen=True)
class Sighting:
    entry: Entry
    place: Place


class Archive:
    def __init__(self, study: Study, fetching: bool = True) -> None:
        self.study, self.history = study, History(study.folder)
        self.workspace = Workspace(study.folder)
        self.dvc = DvcCache(study.root, fetching)
        self.unread: dict[str, str] = {}
        """Places whose runs are not known, and why."""
        self.roles: dict[tuple[object, ...], tuple[pd.DataFrame, pd.Index]] = {}
        """The images of each fold and their names, which all runs of that fold share."""
        self._listing, self._index = cache(self.dvc.listing), cache(read_index)
        self._table = lru_cache(64)(read_table)
        self._found: dict[str, Path] = {}

    @cached_property
    def sightings(self) -> list[Sighting]:
        """The workspace's first, then those of commits and experiments, then the journal's."""
        noted = sorted(self.study.journal.entries(), key=lambda n: n[1]["time"], reverse=True)
        journal, records = self.study.journal, self.study.runs.folder
        places: list[Place] = [self.workspace]
        try:
            places += map(self.revision, self.history.commits())
        except LabelworthError as error:
            self.unread["Git's history"] = str(error)
        found = [sighting for place in places for sighting in self.runs_in(place)]
        for entry, context in noted:
            data = self._versioned({"data": context["data"]} if context["data"] else {})
            found.append(Sighting(entry, Noted(entry, context, journal, records, data)))
        return found

    def revision(self, commit: Commit) -> Revision:
        try:
            return Revision(commit, self.locked(self.history.text(commit, LOCK) or ""))
        except LabelworthError as error:
            self.unread[str(empty := Revision(commit, self._versioned({})))] = str(error)
            return empty

    def locked(self, lock: str) -> Versioned:
        return self._versioned(locked_folders(lock))

    def runs_in(self, place: Place) -> Iterator[Sighting]:
        for folder in (f"outputs/{task}/runs" for task in RUN_FOLDERS):
            index, absent = place.files([f"{folder}/{INDEX}", f"{folder}/absent.txt"])
            if index:
                try:
                    yield from (Sighting(entry, place) for entry in self._index(index))
                except LabelworthError, ValueError:
                    self.unread[str(place)] = f"{folder}/{INDEX} cannot be read."
            elif not absent and isinstance(place, Revision) and folder in place.versioned.folders:
                self.unread[str(place)] = (
                    "DVC lacks its runs. `dvc fetch --all-commits` may get them."
                )

    def of_run(self, identity: str) -> list[Sighting]:
        return self._by_identity.get(identity, [])

    def table(self, seen: Sighting, version: Version) -> pd.DataFrame:
        """Callers share it, and leave it as it is."""
        return self._table(self.file(seen, version["file"], version["digest"]))

    def file(self, seen: Sighting, name: str, digest: str) -> Path:
        """A file of this run with the right content, from wherever there still is one."""
        if digest not in self._found:
            copies = (file for file in self._copies(seen, name, digest) if file and file.is_file())
            if not (file := next((f for f in copies if digest_file(f) == digest), None)):
                raise LabelworthError(
                    f"{name} of {seen.place} is missing or changed, and no copy of it is left "
                    "here or on the default DVC remote."
                )
            self._found[digest] = file
        return self._found[digest]

    def _copies(self, seen: Sighting, name: str, digest: str) -> Iterable[Path | None]:
        yield seen.place.file(name)
        yield self.study.journal.kept(digest)
        yield from (other.place.file(name) for other in self.of_run(seen.entry.identity))

    @cached_property
    def _by_identity(self) -> dict[str, list[Sighting]]:
        found: dict[str, list[Sighting]] = {}
        for sighting in self.sightings:
            found.setdefault(sighting.entry.identity, []).append(sighting)
        return found

    def _versioned(self, folders: dict[str, str]) -> Versioned:
        return Versioned(folders, self.dvc, self._listing)
