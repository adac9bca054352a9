"""Splits that keep each group (patient, slide) on one side.

No split depends on a label, so correcting one never moves an image.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.digests import digest_value
from labelworth.errors import LabelworthError

ROLES = ("test", "validation", "train")
"""In the order of fold 0's parts."""
TEST_PART = 0
"""The part of the classification data that is kept for testing. The others are the pool."""
TRIES = 100
EVEN_ENOUGH = 0.05
"""The largest part may exceed the smallest by this share."""


def deal(groups: Sequence[str] | pd.Series, parts: int, seed: int) -> NDArray[np.int64]:
    """Give each image a part in `range(parts)`: whole groups, and parts of about one size.

    In random order, each group joins the smallest part. An uneven result is tried again.
    """
    names, codes = np.unique(np.asarray(groups, dtype=str), return_inverse=True)
    if len(names) < parts:
        raise LabelworthError(
            f"{len(names)} groups of images cannot be split into {parts} parts. "
            "Add images, ask for fewer parts, or check data.group_by."
        )
    # scikit-learn's GroupKFold either balances the parts or obeys a seed, and not both.
    rng, sizes, tries = np.random.default_rng(seed), np.bincount(codes), []
    for _ in range(TRIES):
        part, totals = np.empty(len(names), dtype=np.int64), np.zeros(parts)
        for group in np.argsort(-rng.permutation(len(names))):
            part[group] = totals.argmin()
            totals[part[group]] += sizes[group]
        tries.append((np.ptp(totals), part))
        if np.ptp(totals) <= max(EVEN_ENOUGH * totals.mean(), 1):
            break
    return min(tries, key=lambda tried: tried[0])[1][codes]


def held_out(groups: pd.Series, share: float, seed: int) -> NDArray[np.bool_]:
    """About that `share` of the groups. Each draws its own lot, so new images move no other.

    With two groups or more, neither side is empty.
    """
    names, codes = np.unique(np.asarray(groups, dtype=str), return_inverse=True)
    lots = np.array([int(digest_value([seed, name])[:8], 16) / 16**8 for name in names])
    chosen = lots < share
    chosen[lots.argmin()] = share > 0
    chosen[lots.argmax()] = False
    return chosen[codes]


def fold_roles(part: NDArray[np.int64], fold: int) -> NDArray[np.str_]:
    """Each image's role in a fold: one part tests, the next validates, the others train."""
    following = (fold + 1) % (part.max() + 1)
    return np.select([part == fold, part == following], ROLES[:2], ROLES[2])
