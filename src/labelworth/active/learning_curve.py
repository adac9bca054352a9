"""How well a live campaign's models do on the images that were drawn at random."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

COLUMNS = ["labels", "accuracy", "low", "high", "balanced_accuracy", "tested"]
FEWEST_TESTS = 20
LITTLE = 0.02
"""A gain in accuracy that is not worth twice the labels."""


def learning_curve(guesses: Mapping[int, NDArray], truth: NDArray, groups: NDArray) -> pd.DataFrame:
    """A row for each model. `guesses` has its classes for the test images, by its label count."""
    rows = []
    for labels, guessed in sorted(guesses.items()) if len(truth) else ():
        right = guessed == truth
        balanced = pd.Series(right).groupby(truth).mean().mean()
        rows.append((labels, right.mean(), *share_interval(right, groups), balanced, len(truth)))
    return pd.DataFrame(rows, columns=COLUMNS)


def share_interval(right: NDArray, groups: NDArray) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval, for the effective number of images (Korn and Graubard).

    Images of one patient are right or wrong together, and so count for less than their number.
    """
    share, count, (variance, units) = right.mean(), len(right), _variance(right, groups)
    if units < count:
        wider = (stats.t.ppf(0.975, count - 1) / stats.t.ppf(0.975, max(units - 1, 1))) ** 2
        effective = (
            share * (1 - share) / variance * wider if units > 1 and variance > 1e-12 else units
        )
        count = np.clip(effective, units, count)
    hits, misses = share * count, (1 - share) * count
    low = stats.beta.ppf(0.025, hits, misses + 1) if hits else 0
    return float(low), float(stats.beta.ppf(0.975, hits + 1, misses) if misses else 1)


def outlook(guesses: Mapping[int, NDArray], truth: NDArray, groups: NDArray) -> str:
    """Whether more labels still help, by what the last half of them brought."""
    if len(guesses) < 2 or len(truth) < FEWEST_TESTS or len(set(groups)) < 2:
        return "It is too early to tell whether more labels help."
    *earlier, now = sorted(guesses)
    half = min(earlier, key=lambda labels: abs(labels - now / 2))
    gains = (guesses[now] == truth).astype(float) - (guesses[half] == truth)
    variance, units = _variance(gains, groups)
    # Even where the two agree on every test image, they need not on one in so many of the others.
    margin = max(stats.t.ppf(0.975, units - 1) * np.sqrt(variance), 3 / len(truth))
    gain, low, high = gains.mean(), gains.mean() - margin, gains.mean() + margin
    verdict = "The test images are too few to tell whether more labels help."
    if low > 0:
        verdict = "More labels still help."
    elif high < LITTLE and half <= 0.6 * now:
        verdict = "More labels hardly help."
    change = f"{gain:+z.3f} (95% interval {low:z.3f} to {high:z.3f})"
    return f"{verdict} From {half:,} to {now:,} labels, accuracy changed by {change}."


def _variance(values: NDArray, groups: NDArray) -> tuple[float, int]:
    """Of the mean of `values` when whole groups are drawn, and the number of groups."""
    totals = pd.Series(values - values.mean()).groupby(groups).sum().to_numpy()
    units = len(totals)
    return float((totals**2).sum() * units / max(units - 1, 1) / len(values) ** 2), units
