"""Strategies that look at each image by itself."""

import numpy as np
from numpy.typing import NDArray

from labelworth.active.pool import Pool, margin_uncertainty


def at_random(pool: Pool, count: int, rng: np.random.Generator) -> NDArray:
    return rng.permutation(pool.unlabeled)[:count]


def least_confident(pool: Pool, count: int, rng: np.random.Generator) -> NDArray:
    """The highest u = 1 - max p."""
    return _highest(pool.unlabeled, -pool.probabilities(pool.unlabeled).max(axis=1), count, rng)


def smallest_margin(pool: Pool, count: int, rng: np.random.Generator) -> NDArray:
    """The smallest lead of the likeliest class over the next."""
    uncertainty = margin_uncertainty(pool.probabilities(pool.unlabeled))
    return _highest(pool.unlabeled, uncertainty, count, rng)


def _highest(rows: NDArray, scores: NDArray, count: int, rng: np.random.Generator) -> NDArray:
    """Ties fall at random, since files are often sorted by class."""
    shuffled = rng.permutation(len(rows))
    return rows[shuffled[np.argsort(-scores[shuffled], kind="stable")[:count]]]
