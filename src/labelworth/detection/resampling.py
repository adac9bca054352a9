"""mAP50 on many resamples of the test images, without matching again for each."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from labelworth.detection.metrics import RECALLS, Matches


def resampled_map50(matches: Matches, rows: NDArray, counts: NDArray) -> NDArray:
    """(resamples,) for `counts` (resamples, images): how often each has each of the sorted `rows`.

    As in any test set, classes without a true box do not count. With no box at all it is NaN.
    """
    found, truth = matches.found, matches.truth
    image, true_image = np.searchsorted(rows, found.image), np.searchsorted(rows, truth.image)
    sums, classes = np.zeros((2, len(counts)))
    for label in np.unique(truth.label):
        own = found.label == label
        total = counts @ np.bincount(true_image[truth.label == label], minlength=len(rows))
        sums += _average_precision(image[own], matches.hits[own, 0], counts, total)
        classes += total > 0
    return sums / np.where(classes, classes, np.nan)


def _average_precision(image: NDArray, hit: NDArray, counts: NDArray, total: NDArray) -> NDArray:
    """Precision peaks at hits, so each miss is counted with the hit that follows it."""
    hits = int(hit.sum())
    following = hit.cumsum() - hit
    steps = coo_array((np.ones(len(hit)), (following, image)), (hits + 1, counts.shape[1]))
    claimed = (steps.tocsr()[:hits] @ counts.T).T.cumsum(axis=1)
    right = counts[:, image[hit]].cumsum(axis=1)
    envelope = np.maximum.accumulate((right / claimed.clip(min=1))[:, ::-1], axis=1)[:, ::-1]
    reached = np.searchsorted(RECALLS, right / total.clip(min=1)[:, None], side="right")
    return (np.diff(reached, axis=1, prepend=0) * envelope).sum(axis=1) / len(RECALLS)
