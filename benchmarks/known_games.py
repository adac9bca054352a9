"""The error of the SHAP estimate on synthetic games of 400 cells whose values are known.

python benchmarks/known_games.py
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from labelworth.explain.settings import Sampling
from labelworth.explain.shapley import shapley_values

Link = Callable[[NDArray], NDArray]


def object_in_clutter() -> tuple[NDArray, Link]:
    """A confidence that saturates: an object, a rim that counts against it, and clutter in all
    other cells. Every cell matters, and all of them interact."""
    y, x = np.mgrid[:20, :20]
    distance = np.hypot(x - 8.3, y - 11.6).ravel()
    blob = np.round(60 * np.exp(-(distance**2) / 2) - 6 * np.exp(-((distance - 3) ** 2) * 4))
    weights = np.where(blob, blob, np.random.default_rng(0).choice([-1, 1], 400)).astype(int)
    return weights, lambda total: expit(6 * (total / weights.sum() - 0.5))


def all_of_four() -> tuple[NDArray, Link]:
    """Nothing is found unless four cells all show. Few games are harder to sample."""
    return np.isin(np.arange(400), [168, 169, 188, 189]).astype(int), lambda total: total == 4


def exact_values(weights: NDArray, link: Link) -> NDArray:
    """Shapley values of `link(shown @ weights)`, for whole `weights`.

    A value is the mean gain from a cell when each other shows with chance t, integrated over t
    (Owen). That is a polynomial in t, for which Gauss's rule is exact.
    """
    nodes, shares = np.polynomial.legendre.leggauss(len(weights) // 2 + 1)
    chance = (nodes[:, None] + 1) / 2
    totals = np.arange(weights.clip(max=0).sum(), weights.clip(min=0).sum() + 1)
    values = np.zeros(len(weights))
    for weight in np.unique(weights):
        law = np.tile(totals == 0, (len(nodes), 1)).astype(float)
        for other in np.delete(weights, np.argmax(weights == weight)):
            law += chance * (np.roll(law, other, axis=1) - law)
        values[weights == weight] = shares / 2 @ law @ (1.0 * link(totals + weight) - link(totals))
    return values


def relative_errors(weights: NDArray, link: Link, repeats: int, seeds: int) -> list[float]:
    """For each seed, the length of the error over the length of the true values."""
    exact, errors = exact_values(weights, link), []
    for seed in range(seeds):
        found = shapley_values(
            lambda shown: 1.0 * link(shown @ weights)[:, None], 400, repeats, seed
        )
        errors.append(np.linalg.norm(found.mean(axis=0)[:, 0] - exact) / np.linalg.norm(exact))
    return errors


if __name__ == "__main__":
    for game in (object_in_clutter, all_of_four):
        for repeats in (Sampling().repeats, 200):
            errors = relative_errors(*game(), repeats, seeds=10)
            print(
                f"{game.__name__}, {repeats} repeats: {np.mean(errors):.3f}, max {max(errors):.3f}"
            )
