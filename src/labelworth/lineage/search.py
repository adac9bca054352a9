"""The reverse question: which models saw an image, a patient, or an annotator's labels?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from labelworth.active.rounds import EXPERT
from labelworth.digests import digest_file
from labelworth.errors import refuse
from labelworth.lineage.archive import Archive, Sighting
from labelworth.lineage.trace import POOL, Trace
from labelworth.progress import progress
from labelworth.study import DETECTION

COLUMNS = ["run", "name", "model_digest", "saw_in", "found_in"]
EARLIER = "earlier round"
ROLES = ("train", EARLIER, "validation", POOL, "test")
"""From the most influence on the weights to none."""


@dataclass(frozen=True)
class Wanted:
    images: Sequence[str] = ()
    """Each a name in the study, the end of one, a digest, or a file anywhere."""
    groups: Sequence[str] = ()
    annotators: Sequence[str] = ()


@dataclass
class _Search:
    archive: Archive
    wanted: Wanted
    matched: set[tuple[str, str]] = field(default_factory=set)
    """What some table knows. Anything else is a slip of the pen, and no proof of absence."""

    def __post_init__(self) -> None:
        self.memory: dict[tuple[object, ...], set[str]] = {}
        versions = {s.entry.sources["images"]["digest"]: s for s in self.archive.sightings}
        known = [
            Trace(self.archive, seen).table("images").assign(folder=seen.entry.data_set)
            for seen in versions.values()
        ]
        self.chosen = self._choose(pd.concat(known, ignore_index=True)) if known else set()

    def _choose(self, known: pd.DataFrame) -> set[str]:
        """The digests of the images asked for, under every name and content that they have had."""
        paths = ["/data/" + known["folder"] + "/" + known["image"], "/data/" + known["image"]]
        chosen = known["group"].isin(self.wanted.groups)
        self.matched |= {("group", name) for name in known["group"][chosen]}
        for name in self.wanted.images:
            digest, end = name, f"/{name}"
            if (file := Path(name).absolute()).is_file():
                digest = digest_file(file)
            if file.is_relative_to(self.archive.study.folder / "data"):
                end = f"/{file.relative_to(self.archive.study.folder).as_posix()}"
            fits = (known["digest"] == digest) | paths[0].str.endswith(end) | (paths[1] == end)
            self.matched |= {("image", name)} if fits.any() else set()
            chosen |= fits
        while True:
            alike = known["digest"].isin(known["digest"][chosen]) | paths[0].isin(paths[0][chosen])
            if alike.equals(chosen):
                return set(known["digest"][chosen])
            chosen = alike

    def roles(self, trace: Trace) -> set[str]:
        found = self._own(trace)
        if "train" not in found and any("train" in self._own(step) for step in trace.chain[:-1]):
            return found | {EARLIER}
        return found

    def _own(self, trace: Trace) -> set[str]:
        entry = trace.entry
        key = (*(version["digest"] for version in entry.versions), entry.factors.get("fold"))
        if key not in self.memory:
            self.memory[key] = self._look(trace)
        return self.memory[key]

    def _look(self, trace: Trace) -> set[str]:
        images, raw = trace.images[trace.images["digest"].isin(self.chosen)], trace.table("raw")
        found, chosen = set(images["role"]), images["image"]
        theirs = raw["image"][self._by_annotator(raw)]
        for side, labels in trace.rows.items():
            # Noise and the simulated expert pass on the raw labels under another name.
            passed_on = labels["image"].isin(theirs)
            if trace.entry.task != DETECTION and side == "train":
                passed_on &= labels["annotator"] == EXPERT
            if (passed_on | self._by_annotator(labels) | labels["image"].isin(chosen)).any():
                found.add(side.removesuffix("_noisy"))
        return found

    def _by_annotator(self, labels: pd.DataFrame) -> pd.Series:
        found = labels["annotator"].isin(self.wanted.annotators)
        self.matched |= {("annotator", name) for name in labels["annotator"][found].unique()}
        return found


def models_that_saw(archive: Archive, wanted: Wanted) -> pd.DataFrame:
    """A row for each model that any place lists, with the roles in which it saw what is wanted."""
    search, models = _Search(archive, wanted), dict[tuple[str, ...], list[Sighting]]()
    for seen in archive.sightings:
        models.setdefault((seen.entry.key, seen.entry.name, seen.entry.model_digest), []).append(
            seen
        )
    rows = []
    with progress("Searching the runs", len(models)) as advance:
        for model, sightings in models.items():
            roles = set().union(*(search.roles(Trace(archive, seen)) for seen in sightings))
            if roles:
                places = dict.fromkeys(str(seen.place) for seen in sightings)
                rows.append((*model, ", ".join(sorted(roles, key=ROLES.index)), ", ".join(places)))
            advance(1)
    asked = {"image": wanted.images, "group": wanted.groups, "annotator": wanted.annotators}
    refuse(
        "No run of this study knows:",
        [
            f"the {k} '{n}'"
            for k, names in asked.items()
            for n in names
            if (k, n) not in search.matched
        ],
    )
    return pd.DataFrame(rows, columns=COLUMNS)
