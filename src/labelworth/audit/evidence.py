"""Whether the audit's model has learned each class well enough to judge its labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from labelworth.audit.matching import log_sides, same_objects
from labelworth.dataset.boxes import Boxes, move_to_other_images

MIN_BOX_SKILL = 1 / 3
MIN_CLASS_SKILL = 0.1
"""Lower than for boxes, since the estimate of wrong labels allows for the model's uncertainty."""
SIGNIFICANCE = 0.01
PERMUTATIONS = 5


@dataclass(frozen=True)
class Recall:
    """A model's out-of-fold recall of `label_count` labels."""

    recall: float
    chance: float
    """The recall on the labels of other images."""
    skill: float
    """From 0 for a model that ignores the image to 1 for a perfect one."""
    label_count: int
    is_sufficient: bool
    """Whether `skill` is significant, and at least the minimum for the task."""


@dataclass(frozen=True)
class BoxEvidence:
    overall: Recall
    by_class: dict[int, Recall]

    @property
    def unlearned(self) -> list[int]:
        return [label for label, recall in self.by_class.items() if not recall.is_sufficient]


def measure_box_recall(labels: Boxes, detections: Boxes, sizes: NDArray) -> BoxEvidence:
    """Compare how well `detections` fit each image's own `labels` and those of other images.

    Each class keeps its most confident detections, as many as it has labels, so no threshold is
    needed and recall equals precision. The skill is Cliff's delta between the two sets of errors,
    in position, area or aspect ratio, whichever is largest. For sparse objects it equals the
    recall. It also credits a model on objects that are always in the same position.
    """
    counts, rows = np.bincount(labels.label), np.arange(len(sizes))
    by_confidence = np.argsort(-detections.score, stable=True)
    top = [by_confidence[detections.label[by_confidence] == k][:n] for k, n in enumerate(counts)]
    detections = detections[np.concatenate(top)]
    permuted = (move_to_other_images(labels, rows, sizes, seed) for seed in range(PERMUTATIONS))
    errors = _measure_errors(labels, detections)
    chance_errors = np.stack([_measure_errors(boxes, detections) for boxes in permuted])

    def compare_with_chance(is_counted: NDArray) -> Recall:
        own, other = errors[is_counted], chance_errors[:, is_counted].reshape(-1, errors.shape[1])
        test = stats.mannwhitneyu(other, own, alternative="greater", method="asymptotic")
        skill = float(2 * test.statistic.max() / (len(own) * len(other)) - 1)
        is_significant = np.any(test.pvalue < SIGNIFICANCE / errors.shape[1])
        recall, chance = (float(np.isfinite(values).mean()) for values in (own, other))
        return Recall(
            recall, chance, skill, len(own), bool(is_significant and skill >= MIN_BOX_SKILL)
        )

    by_class = {int(k): compare_with_chance(labels.label == k) for k in np.flatnonzero(counts)}
    return BoxEvidence(compare_with_chance(np.ones(len(labels), dtype=bool)), by_class)


def measure_class_recall(labels: NDArray, probabilities: NDArray) -> Recall:
    """Return the mean recall over the classes of `labels`."""
    counts = np.bincount(labels)
    hits = np.bincount(labels, probabilities.argmax(axis=1) == labels)[counts > 0]
    counts = counts[counts > 0]
    recall, chance = float(np.mean(hits / counts)), 1 / len(counts)
    skill = (recall - chance) / (1 - chance) if chance < 1 else 0
    # By chance, labels and predictions agree as often as their class frequencies imply.
    predicted = np.bincount(probabilities.argmax(axis=1), minlength=probabilities.shape[1])
    agreement = predicted[labels].mean() / len(labels)
    is_significant = stats.binom.sf(hits.sum() - 1, len(labels), agreement) < SIGNIFICANCE
    return Recall(
        recall, chance, skill, len(labels), bool(is_significant and skill >= MIN_CLASS_SKILL)
    )


def _measure_errors(labels: Boxes, detections: Boxes) -> NDArray:
    """Return (labels, 3): the errors in position, log area and log aspect. Infinite if missed."""
    pairs, errors = same_objects(labels, detections), np.full((len(labels), 3), np.inf)
    width, height = (log_sides(labels[pairs.first]) - log_sides(detections[pairs.second])).T
    errors[pairs.first] = np.abs([pairs.distance, width + height, width - height]).T
    return errors
