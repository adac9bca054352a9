"""Average precision by COCO's rule, with precision and recall at one confidence.

Every epoch of every run is scored, so the matching works on whole arrays. The tests hold it to
pycocotools, and `benchmarks/evaluator.py` shows what that would cost instead.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labelworth.dataset.boxes import Boxes, paired_iou

IOUS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
MAX_DETECTIONS = 100  # per image and class


@dataclass(frozen=True)
class Matches:
    found: Boxes
    """The detections that count, best first."""
    hits: NDArray
    """(detections, IOUS): whether each is a true positive."""
    truth: Boxes

    def mean_ap(self) -> dict[str, float]:
        """mAP50 and mAP50-95 over the classes that have true boxes."""
        ap = np.mean([_average_precision(hits, total) for hits, _, total in self._by_class()], 0)
        return {"map50": float(ap[0]), "map50_95": float(ap.mean())}

    def at_confidence(self, confidence: float) -> dict[str, float]:
        """Precision and recall at IoU 0.5 of detections at or above `confidence`, by class."""
        counts = [
            (hits[scores >= confidence, 0].sum(), (scores >= confidence).sum(), total)
            for hits, scores, total in self._by_class()
        ]
        right, claimed, total = np.array(counts).T
        precision, recall = right / claimed.clip(min=1), right / total
        return {"precision": float(precision.mean()), "recall": float(recall.mean())}

    def best_confidence(self) -> float:
        """The confidence with the highest F1 at IoU 0.5."""
        if not len(self.found):
            return 0.0
        claimed = np.arange(1, len(self.found) + 1)
        f1 = 2 * self.hits[:, 0].cumsum() / (claimed + len(self.truth))
        return float(self.found.score[f1.argmax()])

    def _by_class(self) -> list[tuple[NDArray, NDArray, int]]:
        labels, totals = np.unique(self.truth.label, return_counts=True)
        masks = self.found.label == labels[:, None]
        classes = zip(masks, totals.tolist(), strict=True)
        return [(self.hits[own], self.found.score[own], total) for own, total in classes]


def match(found: Boxes, truth: Boxes) -> Matches:
    """Let each detection, best first, take the free box of its class that it overlaps most."""
    classes = max(found.label.max(initial=0), truth.label.max(initial=0)) + 1
    found = found[np.lexsort((-found.score, found.label, found.image))]
    found = found[_rank(found.image * classes + found.label) < MAX_DETECTIONS]
    truth = truth[np.lexsort((truth.label, truth.image))]
    group, true_group = found.image * classes + found.label, truth.image * classes + truth.label

    first = np.searchsorted(true_group, group)
    detection = np.repeat(
        np.arange(len(found)), np.searchsorted(true_group, group, "right") - first
    )
    box = first[detection] + _rank(detection)
    iou = paired_iou(found.xyxy[detection], truth.xyxy[box])
    pairs = np.flatnonzero(iou >= IOUS[0])
    pairs = pairs[np.lexsort((iou[pairs], detection[pairs]))]
    detection, box, close = detection[pairs], box[pairs], iou[pairs, None] >= IOUS

    # Images and classes do not compete, so the k-th contenders of all of them choose together.
    contenders, contender = np.unique(detection, return_inverse=True)
    turn = _rank(group[contenders])[contender]
    hits = np.zeros((len(found), len(IOUS)), dtype=bool)
    taken = np.zeros((len(truth), len(IOUS)), dtype=bool)
    for number in range(turn.max(initial=-1) + 1):
        now = np.flatnonzero(turn == number)
        options = np.where(close[now] & ~taken[box[now]], now[:, None], -1)
        choice = np.maximum.reduceat(options, np.flatnonzero(_rank(detection[now]) == 0))
        pair, threshold = choice[choice >= 0], np.nonzero(choice >= 0)[1]
        hits[detection[pair], threshold] = taken[box[pair], threshold] = True

    order = np.argsort(-found.score, kind="stable")
    return Matches(found[order], hits[order], truth)


def _rank(keys: NDArray) -> NDArray:
    """Each element's position among its equals, for sorted `keys`."""
    return np.arange(len(keys)) - np.searchsorted(keys, keys)


def _average_precision(hits: NDArray, total: int) -> NDArray:
    """For each IoU, the mean over 101 recalls of the best precision at that recall or above."""
    right = hits.cumsum(axis=0).T
    precision = np.pad(right / np.arange(1, len(hits) + 1), ((0, 0), (0, 1)))
    envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    reached = np.array([np.searchsorted(counts / total, RECALLS) for counts in right])
    return np.take_along_axis(envelope, reached, axis=1).mean(axis=1)
