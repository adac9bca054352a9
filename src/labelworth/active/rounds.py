"""A labeling campaign: pick, ask the expert, fine-tune, and again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labelworth.active.methods import Method

EXPERT, RANDOM_LABEL, PSEUDO_LABEL = "simulated-expert", "random-label", "pseudo-label"
"""The annotators of a simulated campaign. Only the first passes on a person's label."""
Expert = Callable[[NDArray], NDArray]
"""Gives the classes of the images asked for. It is the campaign's only way to a true label."""
Pick = Callable[[NDArray, NDArray, int, np.random.Generator], NDArray | None]
"""From the unlabeled and the labeled rows, so many by the model trained last. None stops."""


@dataclass(frozen=True)
class Round:
    number: int
    """0 is the paper's round on random labels, which costs the expert nothing."""
    rows: NDArray
    """The images that this round trains on."""
    labels: NDArray


def campaign(
    method: Method,
    pool: NDArray,
    classes: int,
    picks: int,
    rounds: int,
    expert: Expert,
    pick: Pick,
    seed: int,
) -> Iterator[Round]:
    """Yield each round's labeled set. The caller trains on it before asking for the next.

    `pool` holds the rows that may be labeled, `picks` of them in each round.
    """
    rng = np.random.default_rng(seed)
    if method.starts_on_random_labels:
        yield Round(0, pool, rng.integers(classes, size=len(pool)))
    rows = labels = np.empty(0, dtype=int)
    for number in range(1, rounds + 1):
        if (picked := pick(np.setdiff1d(pool, rows), rows, picks, rng)) is None:
            return
        rows, labels = np.append(rows, picked), np.append(labels, expert(picked))
        yield Round(number, rows, labels)
