"""A detector's run: what decides it, and how it is trained."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelworth.dataset.tables import table_digest
from labelworth.detection.detector import Detector, Labeled
from labelworth.digests import digest_value
from labelworth.runs.code import code_digest
from labelworth.runs.job import Job, Lesson
from labelworth.runs.outcome import outcome
from labelworth.runs.records import Outcome
from labelworth.training.loop import OnEpoch


@dataclass(frozen=True)
class DetectorRun(Job):
    model: Detector
    roles: NDArray
    """For each image: train, validation or test."""
    seed: int

    @property
    def planned_epochs(self) -> int:
        return self.model.spec.recipe.epochs

    def inputs(self) -> dict[str, Any]:
        """Test labels are not among them: a change to those rescores, and does not retrain."""
        role = self.roles[self.data.label_rows]
        return {
            "task": "detection",
            "model": self.model.spec.model_dump(),
            "images": self.model.store.digest,
            "split": digest_value(self.roles.tolist()),
            "train_labels": table_digest(self.data.labels[role == "train"]),
            "validation_labels": table_digest(self.data.labels[role == "validation"]),
            "seed": self.seed,
            "code": code_digest(__name__, type(self.model).__module__),
        }

    def lesson(self) -> Lesson:
        test = np.flatnonzero(self.roles == "test")
        return partial(_train, self.side("train"), self.side("validation"), test, self.seed)

    def side(self, role: str) -> Labeled:
        rows = np.flatnonzero(self.roles == role)
        return Labeled(rows, self.data.boxes.on(rows))


def _train(
    train: Labeled,
    validation: Labeled,
    test: NDArray,
    seed: int,
    detector: Detector,
    on_epoch: OnEpoch,
    checkpoint: Path | None,
) -> Outcome:
    fit = detector.fit(train, validation, seed, on_epoch, checkpoint)
    return outcome(detector, fit, vars(detector.detect(detector.restore(fit.weights), test)))
