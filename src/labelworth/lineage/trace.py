"""One run, with the very rows that it saw and the runs that it goes on from."""

import json
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from labelworth.active.rounds import EXPERT
from labelworth.dataset.splits import TEST_PART, fold_roles
from labelworth.errors import LabelworthError
from labelworth.lineage.archive import Archive, Sighting
from labelworth.lineage.places import record_file
from labelworth.runs.records import FACTS
from labelworth.study import DETECTION

POOL = "pool"


class Trace:
    def __init__(self, archive: Archive, seen: Sighting) -> None:
        self.archive, self.seen, self.entry, self.place = archive, seen, seen.entry, seen.place

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Its record."""
        return self._json(record_file(self.entry, FACTS), self.entry.record_digest)

    @property
    def notes(self) -> list[str]:
        """What reading the user's export changed or left out."""
        version = self.entry.sources["notes"]
        return self._json(version["file"], version["digest"])["notes"]

    def table(self, name: str) -> pd.DataFrame:
        """One of its `labels` or `sources`."""
        return self.archive.table(self.seen, (self.entry.labels | self.entry.sources)[name])

    @property
    def images(self) -> pd.DataFrame:
        """Those that its study uses, each with its `role`. A classifier's are pool or test."""
        return self._roles[0]

    @cached_property
    def _roles(self) -> tuple[pd.DataFrame, pd.Index]:
        entry, known = self.entry, self.archive.roles
        fold = entry.factors.get("fold", TEST_PART)
        key = (entry.task, fold, *(entry.sources[name]["digest"] for name in ("split", "images")))
        if key not in known:
            parts = self.table("split")
            part = parts["part"].to_numpy()
            if entry.task == DETECTION:
                role = fold_roles(part, fold)
            else:
                role = np.where(part == fold, "test", POOL)
            images = parts[["image"]].merge(self.table("images")).assign(role=role)
            known[key] = images, pd.Index(images["image"], dtype=object)
        return known[key]

    @cached_property
    def rows(self) -> dict[str, pd.DataFrame]:
        """The labels that it was trained, validated and tested on."""
        training, evaluation = self.table("training"), self.table("evaluation")

        def on(labels: pd.DataFrame, role: str) -> pd.DataFrame:
            images, names = self._roles
            fits = np.append(images["role"] == role, False)  # the last is for an unknown image
            return labels[fits[names.get_indexer(labels["image"])]].reset_index(drop=True)

        if self.entry.task != DETECTION:
            return {
                "train": on(training, POOL),
                "validation": training[:0],
                "test": on(evaluation, "test"),
            }
        rows = {role: on(training, role) for role in ("train", "validation")}
        rows["test"] = on(evaluation, "test")
        return rows | ({"test_noisy": on(training, "test")} if self.entry.study == "noise" else {})

    @cached_property
    def chain(self) -> list[Trace]:
        """From the first run that its weights come from, to itself."""
        chain = [self]
        while previous := chain[0].previous():
            chain.insert(0, previous)
        return chain

    def previous(self) -> Trace | None:
        if not self.entry.previous:
            return None
        known = self.archive.of_run(self.entry.previous)
        # Of several, that of the same sweep.
        alike = [other for other in known if other.entry.sources == self.entry.sources] or known
        if not alike:
            raise LabelworthError(f"{self.entry.name} goes on from a run that nothing lists.")
        if len({other.entry.model_digest for other in alike}) > 1:  # one key, on other hardware
            start = self.facts["inputs"].get("previous_model")
            alike = [other for other in alike if other.entry.model_digest == start] or alike
        return Trace(self.archive, next((s for s in alike if s.place is self.place), alike[0]))

    def rounds(self) -> pd.DataFrame:
        """Each label of the chain with the `round` and `run` that first trained on it."""
        steps = [
            step.rows["train"].assign(round=step.entry.factors.get("round", 1), run=step.entry.key)
            for step in self.chain
        ]
        labels = pd.concat(steps).drop_duplicates(["image", "class", "annotator"])
        raw = self.table("raw").set_index("image")["annotator"]
        people = labels["image"].map(raw).where(labels["annotator"] == EXPERT, "")
        return labels.assign(raw_annotator=people).reset_index(drop=True)

    def _json(self, name: str, digest: str) -> dict[str, Any]:
        return json.loads(self.archive.file(self.seen, name, digest).read_bytes())
