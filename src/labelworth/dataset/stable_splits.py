"""Splits in which an image keeps its part when others are added, removed or renamed.

A history has a row for each image that has ever been assigned under one seed and part count.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.dataset.splits import deal

IDENTITY = ["digest", "image", "group"]
"""The columns by which an image is recognised, from the most reliable to the least."""
EMPTY_HISTORY = pd.DataFrame(columns=[*IDENTITY, "part", "is_current"])


def assign_parts(
    images: pd.DataFrame, history: pd.DataFrame, part_count: int, seed: int
) -> NDArray[np.int64]:
    """Return each image's part in `range(part_count)`, with every group in one part.

    A known group keeps its part, and a new group joins the smallest part. Images move only if
    the grouping has joined images of different parts: the group then takes the part of its
    majority, or without one the smallest of its parts.

    Args:
        images: The columns `image`, `digest` and `group`.
        history: From `update_history`. If it knows none of `images`, the result is `deal`'s.
    """
    codes = pd.factorize(images["group"], sort=True)[0]
    votes, sizes = _count_votes(images, codes, history, part_count), np.bincount(codes)
    if not votes.any():
        return deal(images["group"], part_count, seed)
    is_decided = 2 * votes.max(axis=1) > votes.sum(axis=1)
    parts = votes.argmax(axis=1)
    totals = np.bincount(parts[is_decided], sizes[is_decided], part_count).astype(float)
    for group in np.random.default_rng(seed).permutation(np.flatnonzero(~is_decided)):
        allowed = np.flatnonzero(votes[group]) if votes[group].any() else np.arange(part_count)
        parts[group] = allowed[totals[allowed].argmin()]
        totals[parts[group]] += sizes[group]
    is_regrouped = ((votes > 0).sum(axis=1) > 1).any()
    if is_regrouped and not totals.all():
        return deal(images["group"], part_count, seed)
    return parts[codes]


def update_history(history: pd.DataFrame, images: pd.DataFrame, parts: NDArray) -> pd.DataFrame:
    """Return `history` with `images` as its current images, in their `parts`."""
    current = images[IDENTITY].assign(part=parts, is_current=1)
    rows = pd.concat([history.assign(is_current=0), current]) if len(history) else current
    rows = rows.drop_duplicates(["digest", "image"], keep="last")
    return rows.sort_values(["is_current", "image", "digest"], ignore_index=True)


def look_up_parts(images: pd.DataFrame, history: pd.DataFrame, column: str = "digest") -> NDArray:
    """Return each image's latest part in `history`, matched by `column`, or -1."""
    latest = history.drop_duplicates(column, keep="last").set_index(column)["part"]
    return images[column].map(latest).fillna(-1).to_numpy(dtype=np.int64)


def _count_votes(
    images: pd.DataFrame, codes: NDArray, history: pd.DataFrame, part_count: int
) -> NDArray:
    """Return (groups, parts): how many images of each group the history has in each part.

    Only a group's most reliable matches count. So neither a new file under an old name nor an
    image that returns after its removal can move an image that stayed.
    """
    votes = np.zeros((codes.max() + 1, part_count), dtype=np.int64)
    current = history[history["is_current"] == 1]
    for rows, column in [(current, "digest"), *((history, column) for column in IDENTITY)]:
        parts = look_up_parts(images, rows, column)
        is_counted = (parts >= 0) & ~votes.any(axis=1)[codes]
        np.add.at(votes, (codes[is_counted], parts[is_counted]), 1)
    return votes
