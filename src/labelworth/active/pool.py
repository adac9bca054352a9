"""What a strategy may know when it picks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Pool:
    """Images are rows. A strategy asks only for those that it needs, since each can cost time."""

    unlabeled: NDArray
    labeled: NDArray
    probabilities: Callable[[NDArray], NDArray]
    """(rows, classes). Before there is a model, all classes are equally likely."""
    embeddings: Callable[[NDArray], NDArray]
    """(rows, dimensions)."""


Strategy = Callable[[Pool, int, np.random.Generator], NDArray]
"""Picks so many different rows of `unlabeled`, best first, or all if there are fewer."""


def margin_uncertainty(probabilities: NDArray) -> NDArray:
    """1 less the lead of the likeliest class over the next."""
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return 1 - (first - second)


def weighted_sample(weights: NDArray, count: int, rng: np.random.Generator) -> NDArray:
    """Positions drawn without replacement, in one pass: each runs a race at its own speed."""
    return np.argsort(rng.exponential(size=len(weights)) / weights)[:count]
