"""The audit's probes. Each image is judged by the one that had it in its test fold."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.classification.probe import Probe
from labelworth.classification.settings import PROBE
from labelworth.dataset.boxes import Boxes
from labelworth.dataset.splits import fold_roles
from labelworth.detection import catalogue
from labelworth.detection.detector import Detector
from labelworth.errors import LabelworthError
from labelworth.runs.classifier_runs import SelfTrainedRun
from labelworth.runs.detector_runs import DetectorRun
from labelworth.runs.records import Record
from labelworth.runs.run import Run, Version, label_version, run_seed
from labelworth.study import AUDIT, DETECTION, Study
from labelworth.workflows.learner import create_learner
from labelworth.workflows.part_history import SplitScheme, assign_audit_parts
from labelworth.workflows.raw import Raw
from labelworth.workflows.shared_images import image_store
from labelworth.workflows.split import source_versions

Obtain = Callable[[Run, DetectorRun | SelfTrainedRun], Record]
Keep = Callable[[pd.DataFrame, str], None]
"""Writes a table to a path in the study."""


def audit_model(study: Study, task: str, raw: Raw) -> Detector | Probe:
    """By default the studies' own, so that features and the first detectors are shared."""
    if task == DETECTION:
        spec = catalogue.specify(PROBE, study.params.noise.probe, raw.data)
        return catalogue.create_detector(spec, image_store(study, raw.data, catalogue.__name__))
    probe = create_learner(study, raw.data, PROBE)
    assert isinstance(probe, Probe)
    return probe


@dataclass
class Folds:
    study: Study
    task: str
    raw: Raw
    obtain: Obtain
    keep: Keep
    finished: dict[str, list[tuple[Run, Record]]] = field(default_factory=dict)
    """By the name of the training labels, in the order of the folds."""

    def __post_init__(self) -> None:
        noise, active = self.study.params.noise, self.study.params.active
        settings, count = (
            (noise, noise.folds) if self.task == DETECTION else (active, active.test_parts)
        )
        images, group_by = self.raw.data.images, self.study.params.data.group_by

        def split_images(part_count: int) -> NDArray:
            scheme = SplitScheme(self.task, part_count, settings.split_seed, group_by)
            return assign_audit_parts(self.study, scheme, images)

        self.count, self.seed = min(count, images["group"].nunique()), settings.seed
        self.part = split_images(self.count)
        while len(set(self.part[self.raw.data.label_rows])) < self.count:  # each needs a label
            if (fewer := self.count - 1) < 3:
                raise LabelworthError("Too few images have a label for an audit. Add some.")
            self.count, self.part = fewer, split_images(fewer)

    def detections(
        self,
        name: str,
        labels: pd.DataFrame,
        changes: dict[str, int] | None = None,
        evaluation: pd.DataFrame | None = None,
    ) -> Boxes:
        """`changes` counts by reason how the labels differ from the raw ones."""
        assert isinstance(self.model, Detector)
        data = self.raw.data.with_labels(labels)
        versions = {"training": self._version(name, labels), "evaluation": self.sources["raw"]}
        if evaluation is not None:
            versions["evaluation"] = self._version("untouched", evaluation)
        jobs = [
            DetectorRun(self.model, data, fold_roles(self.part, fold), run_seed(self.seed, fold))
            for fold in range(self.count)
        ]
        records = self._run(name, jobs, versions, changes)
        return Boxes.join([Boxes(**record.predictions()) for record in records])

    def probabilities(self) -> NDArray:
        assert isinstance(self.model, Probe)
        data, jobs = self.raw.data, []
        for fold in range(self.count):
            known = data.labels[self.part[data.label_rows] != fold]
            pool, seed = np.flatnonzero(self.part != fold), run_seed(self.seed, fold)
            jobs.append(SelfTrainedRun(self.model, data.with_labels(known), pool, 0, seed))
        versions = dict.fromkeys(("training", "evaluation"), self.sources["raw"])
        by_fold = [r.predictions()["probabilities"] for r in self._run("classes", jobs, versions)]
        return np.stack(by_fold)[self.part, np.arange(len(self.part))]

    @cached_property
    def model(self) -> Detector | Probe:
        return audit_model(self.study, self.task, self.raw)

    @cached_property
    def sources(self) -> dict[str, Version]:
        parts = self.raw.data.images[["image"]].assign(part=self.part)
        return source_versions(self.raw, self.task, parts) | {
            "split": self._version("split", parts)
        }

    def _version(self, name: str, table: pd.DataFrame) -> Version:
        file = f"outputs/{self.task}/{AUDIT}/used-{name}.csv"
        self.keep(table, file)
        return label_version(name, file, table)

    def _run(
        self,
        name: str,
        jobs: list[Any],
        labels: dict[str, Version],
        changes: dict[str, int] | None = None,
    ) -> list[Record]:
        self.finished[name], derivation = [], {"version": name, "changes": changes or {}}
        for fold, job in enumerate(jobs):
            factors = {
                "model": PROBE,
                "version": name,
                "fold": fold,
                "synthetic": self.raw.synthetic,
            }
            title = f"audit {name} fold {fold} {PROBE}"
            run = Run(AUDIT, title, factors, labels, self.sources, derivation, None, job.inputs())
            self.finished[name].append((run, self.obtain(run, job)))
        return [record for _, record in self.finished[name]]
