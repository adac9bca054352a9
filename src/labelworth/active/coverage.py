"""Coverage weighted by uncertainty, after the idea of Uncertainty Herding.

An image j is covered by its highest similarity c_j to a labeled image. Each pick x is the one that
most raises that, by the sum over j of w_j max(k(x, j) - c_j, 0), where w_j is how much the model
doubts j. With no model all doubts are equal, so the first picks are the most typical images.
"""

import numpy as np
from numpy.typing import NDArray

from labelworth.active.pool import Pool, margin_uncertainty, weighted_sample

SAMPLE = 2000
"""The sum runs over a sample of so many images, so no matrix grows with the pool."""
PICKS_PER_SAMPLE = 250
LEAST_DOUBT = 0.01
"""A model is sure of a class that it has never seen. This lets a far cluster count all the same."""
OPINION = 0.7
"""The weight of the predicted classes beside the embedding, in the similarity of two images."""


def coverage(pool: Pool, count: int, rng: np.random.Generator) -> NDArray:
    doubts = margin_uncertainty(pool.probabilities(pool.unlabeled)) ** 2 + LEAST_DOUBT
    free, picked = np.arange(len(pool.unlabeled)), pool.unlabeled[:0]
    while (wanted := min(count - len(picked), len(free), PICKS_PER_SAMPLE)) > 0:
        sample = free[_sample_candidates(doubts[free], wanted, rng)]
        points, covered = _points(pool, pool.unlabeled[sample]), np.zeros(len(sample))
        known = np.append(pool.labeled, picked)
        for start in range(0, len(known), SAMPLE):
            nearest = _similarity(points, _points(pool, known[start : start + SAMPLE])).max(axis=1)
            covered = np.maximum(covered, nearest)
        chosen = sample[herd(_similarity(points, points), covered, doubts[sample], wanted)]
        picked = np.append(picked, pool.unlabeled[chosen])
        free = np.setdiff1d(free, chosen, assume_unique=True)
    return picked


def _sample_candidates(
    uncertainties: NDArray, pick_count: int, rng: np.random.Generator
) -> NDArray:
    """Return the indices of `SAMPLE` images drawn by uncertainty, or of half of a small pool.

    With all of a small pool every seed would give the same picks, and trials no replicates.
    """
    if len(uncertainties) >= 2 * SAMPLE:
        return weighted_sample(uncertainties, SAMPLE, rng)
    return rng.permutation(len(uncertainties))[: max(len(uncertainties) // 2, pick_count)]


def herd(similarity: NDArray, covered: NDArray, weights: NDArray, count: int) -> list[int]:
    """The greedy picks. One changes the gains only through the images that it covers better."""
    covered, picked = covered.copy(), []
    gains = (similarity - covered).clip(min=0) @ weights
    for _ in range(count):
        picked.append(best := int(gains.argmax()))
        (better,) = np.nonzero(similarity[best] > covered)
        old, new = covered[better, None], similarity[best, better, None]
        gains -= weights[better] @ (similarity[better].clip(old, new) - old)
        covered[better], gains[best] = new[:, 0], -np.inf
    return picked


def _points(pool: Pool, rows: NDArray) -> NDArray:
    """Of unit length."""
    parts = [_unit(pool.embeddings(rows)), OPINION * np.sqrt(pool.probabilities(rows))]
    return _unit(np.hstack(parts, dtype=np.float32))


def _unit(vectors: NDArray) -> NDArray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def _similarity(first: NDArray, second: NDArray) -> NDArray:
    """exp(-d²) for the distance d. In doubles, as a copy must gain less than any other image."""
    return np.exp(2 * (first @ second.T) - 2).astype(float)
