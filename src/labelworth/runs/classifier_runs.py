"""A classifier's run, one labeling round: what decides it, and how it is trained."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from labelworth.classification.classifier import Classifier
from labelworth.classification.probe import Probe
from labelworth.classification.self_training import FITS
from labelworth.classification.settings import Recipe, Weighting
from labelworth.dataset.tables import table_digest
from labelworth.digests import digest_value
from labelworth.runs.code import code_digest
from labelworth.runs.job import Job, Lesson
from labelworth.runs.outcome import outcome, tensors
from labelworth.runs.records import Arrays, Outcome, Record
from labelworth.training.loop import Fit, OnEpoch

FROZEN = {"weights", "image_size"}
"""The part of a recipe that decides the frozen features."""


@dataclass(frozen=True)
class ClassifierRun(Job):
    """`data` has all images, and the labels known so far."""

    model: Classifier
    pool: NDArray
    """The rows that are not kept for testing."""
    previous: Record | None
    """The round whose model is fine-tuned."""
    epochs: int
    weighting: Weighting
    seed: int

    @property
    def planned_epochs(self) -> int:
        return self.epochs

    def inputs(self) -> dict[str, Any]:
        return {
            "task": "classification",
            "model": self.model.spec.model_dump(),
            "images": self.model.store.digest,
            "pool": digest_value(self.pool.tolist()),
            "train_labels": table_digest(self.data.labels),
            "previous_model": self.previous and self.previous.model_digest,
            "epochs": self.epochs,
            "loss_alpha": self.weighting.alpha,
            "loss_psi": self.weighting.psi,
            "seed": self.seed,
            "code": code_digest(__name__),
        }

    def lesson(self) -> Lesson:
        return partial(
            _fine_tune,
            rows=self.data.label_rows,
            labels=self.data.label_classes,
            pool=self.pool,
            start=self.previous.weights() if self.previous else None,
            epochs=self.epochs,
            weighting=self.weighting,
            seed=self.seed,
        )


@dataclass(frozen=True)
class SelfTrainedRun(Job):
    """It starts from nothing, so it depends on the labels so far and not on their rounds."""

    model: Probe
    pool: NDArray
    views: int
    seed: int
    planned_epochs = FITS

    def inputs(self) -> dict[str, Any]:
        spec = self.model.spec.model_copy(update={"classes": self.data.classes})
        return {
            "task": "classification",
            "model": spec.model_dump(exclude={"recipe": {*Recipe.model_fields} - FROZEN}),
            "images": self.model.store.digest,
            "pool": digest_value(self.pool.tolist()),
            "train_labels": table_digest(self.data.labels),
            "views": self.views,
            "seed": self.seed,
            "code": code_digest(__name__),
        }

    def lesson(self) -> Lesson:
        rows = self.data.label_rows
        return partial(
            _self_train,
            rows=rows,
            seen=self.model.seen(rows, self.views),
            labels=self.data.label_classes,
            pool=self.pool,
            classes=len(self.data.classes),
            seed=self.seed,
        )


def _fine_tune(
    classifier: Classifier,
    on_epoch: OnEpoch,
    checkpoint: Path | None,
    start: Arrays | None,
    **rest: Any,
) -> Outcome:
    weights = tensors(start) if start else None
    fit = classifier.fit(**rest, start=weights, on_epoch=on_epoch, checkpoint=checkpoint)
    return _with_probabilities(classifier, fit)


def _self_train(probe: Probe, on_epoch: OnEpoch, checkpoint: Path | None, **rest: Any) -> Outcome:
    """It takes about a second, and so keeps no checkpoint."""
    return _with_probabilities(probe, probe.self_train(**rest, on_epoch=on_epoch))


def _with_probabilities(classifier: Classifier, fit: Fit) -> Outcome:
    probabilities = classifier.probabilities(classifier.restore(fit.weights))
    return outcome(classifier, fit, {"probabilities": probabilities})
