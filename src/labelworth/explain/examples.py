"""Which objects to explain, so that the same one can be shown under several models."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from labelworth.dataset.boxes import Boxes, centres, clip, paired_iou, scale_area, sides

FOUND = 0.5
"""The IoU at which a detection is the object."""


def best_match(found: Boxes, truth: Boxes, alpha: float, sizes: NDArray) -> Boxes:
    """The surest of `found` that is the one object `truth` at level `alpha`. There may be none.

    Enlarged boxes of two objects can overlap by more than half, so the centres must agree too.
    """
    wanted = _as_labeled(truth, alpha, sizes)
    found = found[(found.image == truth.image) & (found.label == truth.label)]
    near = (np.abs(centres(found.xyxy) - centres(wanted)) < sides(truth.xyxy)).all(axis=1)
    found = found[near & (paired_iou(found.xyxy, wanted) >= FOUND)]
    return found[np.argsort(-found.score, stable=True)[:1]]


def choose_objects(truth: Boxes, found: Mapping[float, Boxes], sizes: NDArray, count: int) -> Boxes:
    """Up to `count` of `truth`, on different images. `found` has each level's detections.

    Those that most levels find come first. Of these, those whose enlarged box the image's edge
    moves least off the object, in steps of half the object. Of these, the surest.
    """
    scores, drift = [], np.zeros(len(truth))
    for alpha, detections in found.items():
        objects = (truth[row] for row in np.arange(len(truth))[:, None])
        scores.append([best_match(detections, one, alpha, sizes).score.sum() for one in objects])
        moved = centres(_as_labeled(truth, alpha, sizes)) - centres(truth.xyxy)
        drift = np.maximum(drift, np.floor(2 * np.abs(moved / sides(truth.xyxy)).max(axis=1)))
    levels = np.count_nonzero(scores, axis=0)
    order = np.lexsort((-np.sum(scores, axis=0), drift, -levels))
    order = order[levels[order] > 0]
    first_on_image = np.sort(np.unique(truth.image[order], return_index=True)[1])
    return truth[order[first_on_image[:count]]]


def _as_labeled(truth: Boxes, alpha: float, sizes: NDArray) -> NDArray:
    """The corners as the labels of level `alpha` have them, on images of `sizes` (images, 2)."""
    return clip(scale_area(truth.xyxy, alpha), sizes[truth.image])
