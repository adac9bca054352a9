"""What runs will cost, from a rehearsal of the real model on a few of the real images."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from labelworth.classification.classifier import Classifier
from labelworth.classification.settings import Weighting
from labelworth.detection.detector import Labeled
from labelworth.runs.detector_runs import DetectorRun
from labelworth.runs.workers.local import seats
from labelworth.training.device import using_threads
from labelworth.training.loop import Fit, OnEpoch
from labelworth.training.settings import ComputeSettings
from labelworth.training.store import PIXELS_AT_ONCE, ImageStore
from labelworth.training.trainable import Trainable

BOOKKEEPING = 0.15
"""Seconds for each run's record and MLflow entry."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: float


def detector_cost(pending: Sequence[DetectorRun], compute: ComputeSettings) -> Cost:
    """The cost on this machine, if no run stops early."""
    job, whole = pending[0], pending[0].model
    boxes = job.data.boxes
    rows = np.unique(boxes.image)[: _few(whole.spec.image_size)]
    spec = whole.spec.model_copy(
        update={"recipe": whole.spec.recipe.model_copy(update={"epochs": 2})}
    )
    small = type(whole)(spec, _part_of(whole.store, rows))
    once = _preparation(whole, small)

    boxes = boxes.on(rows)
    few = Labeled(np.arange(len(rows)), replace(boxes, image=np.searchsorted(rows, boxes.image)))
    with using_threads(whole.threads):
        fit, epoch = _second_epoch(lambda on_epoch: small.fit(few, few, 0, on_epoch))
        model = small.restore(fit.weights)
        validating = _seconds(lambda: small.validate(model, few))
    train, validation = job.side("train"), len(job.side("validation").rows)
    training = max(epoch - validating, 0) * whole.epoch_work(train) / whole.epoch_work(few)
    epochs = job.planned_epochs
    each = epochs * training + (epochs + 1) * validating * validation / len(rows)
    seconds = len(pending) * each / _at_once(whole, compute, len(pending))
    return _total(once, seconds, len(pending), fit)


def classifier_cost(whole: Classifier, work: Sequence[int], compute: ComputeSettings) -> Cost:
    """The cost of rounds with the given `work`: images times epochs."""
    images, batch = len(whole.store.paths), whole.recipe.batch
    few = min(_few(whole.recipe.image_size), images)
    small = type(whole)(whole.spec, _part_of(whole.store, np.arange(few)))
    once = _preparation(whole, small)

    rows = np.arange(10 * batch) % few if whole.spec.frozen else np.arange(min(few, batch))
    with using_threads(whole.threads):
        fit, epoch = _second_epoch(lambda on_epoch: rehearse(small, rows, 2, on_epoch))
        model = small.restore(fit.weights)
        predicting = _seconds(lambda: small.probabilities(model)) * images / few
    seconds = sum(work) * epoch / len(rows) + len(work) * predicting
    seconds /= _at_once(whole, compute, len(work))
    probabilities = 4 * images * len(whole.spec.classes) * len(work)
    return _total(replace(once, bytes=once.bytes + probabilities), seconds, len(work), fit)


def rehearse(classifier: Classifier, rows: NDArray, epochs: int, on_epoch: OnEpoch) -> Fit:
    """Train from the initial weights on made-up labels, for the cost and the errors alone."""
    labels, plain = rows % 2, Weighting()
    return classifier.fit(
        rows, labels, rows, start=None, epochs=epochs, weighting=plain, seed=0, on_epoch=on_epoch
    )


def _at_once(model: Trainable, compute: ComputeSettings, runs: int) -> int:
    """Only runs with a core or a card of their own are as fast as the rehearsal."""
    taken = seats(model, compute, runs)
    return len(taken) if model.threads else len({seat.device for seat in taken})


def _few(image_size: int) -> int:
    return max(PIXELS_AT_ONCE // image_size**2, 2)


def _part_of(store: ImageStore, rows: NDArray) -> ImageStore:
    return ImageStore([store.paths[row] for row in rows], store.sizes[rows])


def _preparation(whole: Trainable, small: Trainable) -> Cost:
    """Decoding and frozen features, which all runs share and the cache may have already."""
    row_bytes = small.inputs[0].nbytes  # this also loads the backbone, which is not timed
    if whole.store.has(whole.preparation):
        return Cost(0, 0)
    images = len(whole.store.paths)
    seconds = _seconds(lambda: small.store.array(small.preparation))
    return Cost(seconds * images / len(small.inputs), row_bytes * images)


def _second_epoch(train: Callable[[OnEpoch], Fit]) -> tuple[Fit, float]:
    ends: list[float] = []
    fit = train(lambda _: ends.append(time.perf_counter()))
    return fit, ends[1] - ends[0]


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _total(once: Cost, seconds: float, runs: int, fit: Fit) -> Cost:
    weights = sum(tensor.nbytes for tensor in fit.weights.values())
    return Cost(once.seconds + seconds + runs * BOOKKEEPING, once.bytes + runs * weights)
