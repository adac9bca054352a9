"""Tests, effect sizes and intervals for comparing a few runs with a few others."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

EXACT_UP_TO = 200_000
"""Orderings that are enumerated. That covers ten runs against ten; more are sampled."""
RESAMPLES = 1000
SEED_DRAWS = 220
"""Evenly spaced quantiles of Student's t. At this count 2.5% and 97.5% are among them."""
FEW_GROUPS = 10
"""With fewer groups of test images than this, a bootstrap is rough."""


def mann_whitney(first: ArrayLike, second: ArrayLike) -> float:
    """Two-sided p of the Mann-Whitney U test.

    SciPy's `exact` method assumes no ties, and scores of zero tie often. Permuting handles both.
    """
    if min(np.size(first), np.size(second)) < 2:
        return float("nan")
    method = stats.PermutationMethod(n_resamples=EXACT_UP_TO, batch=10_000, rng=0)
    return float(stats.mannwhitneyu(first, second, alternative="two-sided", method=method).pvalue)


def compare_trials(first: NDArray, second: NDArray) -> float:
    """Return `mann_whitney`'s p, with a side whose scores are all equal as a single observation.

    Such trials are no replicates, as when the budget is the whole pool and the learner is exact.
    """
    if min(len(first), len(second)) < 2 or (np.ptp(first) and np.ptp(second)):
        return mann_whitney(first, second)
    constant, others = sorted((first, second), key=np.ptp)
    others = others if np.ptp(others) else others[:1]
    tail_count = 1 + min(np.sum(others <= constant[0]), np.sum(others >= constant[0]))
    return float(min(2 * tail_count / (1 + len(others)), 1))


def smallest_p(runs: int) -> float:
    """What that test gives when all of so many runs are above as many others."""
    return min(2 / math.comb(2 * runs, runs), 1)


def cliffs_delta(first: ArrayLike, second: ArrayLike) -> float:
    """That test's effect size: of all pairs, the share `first` wins less the share it loses."""
    return float(np.sign(np.subtract.outer(np.asarray(first), np.asarray(second))).mean())


def holm(p: ArrayLike) -> NDArray:
    """Holm's step-down adjustment of one family of p values. NaN is no test, and stays NaN."""
    values = np.array(p, dtype=float)
    tested = np.argsort(values)[: np.isfinite(values).sum()]
    scaled = values[tested] * np.arange(len(tested), 0, -1)
    values[tested] = np.minimum(np.maximum.accumulate(scaled), 1)
    return values


def exceeds_chance(score: float, low: float, chance: float, min_skill: float) -> bool:
    """Whether `score` closes `min_skill` of the gap from `chance` to 1, and `low` is above it.

    `low` is the interval's lower end. It is NaN for a design without one, which gets no verdict.
    """
    return bool(score - chance >= min_skill * (1 - chance) and not low <= chance)


def resample(groups: ArrayLike, seed: int) -> NDArray:
    """(RESAMPLES, images): how often each bootstrap resample has each image, by whole groups.

    One group fewer is drawn than there are, since a full draw understates the variance of a few.
    """
    names, group = np.unique(np.asarray(groups), return_inverse=True)
    chances = np.full(len(names), 1 / len(names))
    counts = np.random.default_rng(seed).multinomial(max(len(names) - 1, 1), chances, RESAMPLES)
    return counts[:, group].astype(float)


@dataclass(frozen=True)
class Scores:
    """One score of several runs, on the test images and on resamples of them."""

    observed: NDArray
    """(runs,)"""
    resampled: NDArray
    """(runs, RESAMPLES). NaN where a resample has nothing to score."""

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.observed - other.observed, self.resampled - other.resampled)

    def averaged(self, keys: ArrayLike) -> Self:
        """One mean for each of the sorted `keys`."""
        sets = np.unique(keys)[:, None] == np.asarray(keys)
        return type(self)(
            *(np.array([v[own].mean(0) for own in sets]) for v in vars(self).values())
        )

    def interval(self, groups: int) -> tuple[float, float]:
        """The 95% interval of the mean, over test images and training seeds together.

        The bootstrap gives the images' part. Runs differ from each other by the seed and by the
        images too, so only the variance between runs that resampling does not explain is added,
        with Student's tails. Resampling the runs as well would count the images twice. The
        bootstrap's own tails are widened to Student's for so many `groups` of test images.
        """
        runs, usable = len(self.observed), np.isfinite(self.resampled).all(axis=0)
        if min(runs, groups) < 2 or not usable.any():
            return math.nan, math.nan
        resampled = self.resampled[:, usable]
        by_images = resampled - resampled.mean(axis=1, keepdims=True)
        unexplained = self.observed.var(ddof=1) - by_images.var(axis=0, ddof=1).mean()
        quantiles = stats.t.ppf((np.arange(SEED_DRAWS) + 0.5) / SEED_DRAWS, runs - 1)
        by_seeds = math.sqrt(max(unexplained, 0) / runs) * quantiles
        widening = stats.t.ppf(0.975, groups - 1) / stats.norm.ppf(0.975)
        errors = np.add.outer(widening * by_images.mean(axis=0), by_seeds)
        low, high = (self.observed.mean() + np.quantile(errors, [0.025, 0.975])).clip(-1, 1)
        return float(low), float(high)

    def estimate(self, name: str, groups: int) -> dict[str, float]:
        """The columns `name`, `name`_low and `name`_high."""
        low, high = self.interval(groups)
        return {name: float(self.observed.mean()), f"{name}_low": low, f"{name}_high": high}
