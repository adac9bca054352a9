"""The difference between two versions of a set's labels."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.dataset.boxes import centres, paired_iou, sides
from labelworth.dataset.tables import CORNERS

KINDS = ("added", "removed", "relabeled", "resized", "relabeled and resized", "reassigned")
"""A box that is only moved counts as resized. Reassigned is the same label by another annotator."""
APART = 1e9


def label_changes(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Columns image and change, and each other column as `old_…` and `new_…`."""
    values = [column for column in old if column != "image"]
    old, new = _without_shared(old, new)
    first, second = _pairs(old, new)
    lone_old, lone_new = old.index.difference(first), new.index.difference(second)
    before = old.reindex([*first, *lone_old, *[-1] * len(lone_new)]).reset_index(drop=True)
    after = new.reindex([*second, *[-1] * len(lone_old), *lone_new]).reset_index(drop=True)
    corners = [name for name in CORNERS if name in values]
    relabeled = (before["class"] != after["class"]).to_numpy()
    resized = (before[corners].to_numpy() != after[corners].to_numpy()).any(axis=1)
    cases = [before["image"].isna(), after["image"].isna(), relabeled & ~resized]
    cases += [resized & ~relabeled, resized & relabeled]
    table = pd.DataFrame(
        {
            "image": before["image"].fillna(after["image"]),
            "change": np.select(cases, KINDS[:5], KINDS[5]),
        }
    )
    parts = [table, before[values].add_prefix("old_"), after[values].add_prefix("new_")]
    return pd.concat(parts, axis=1).sort_values("image", kind="stable", ignore_index=True)


def _without_shared(old: pd.DataFrame, new: pd.DataFrame) -> list[pd.DataFrame]:
    """A row that stands twice is shared only as often as both have it."""
    columns = list(old)
    counted = [t.assign(copy=t.groupby(columns).cumcount()) for t in (old, new)]
    both = counted[0].merge(counted[1], how="outer", indicator="side")
    return [
        both.loc[both["side"] == side, columns].reset_index(drop=True)
        for side in ("left_only", "right_only")
    ]


def _pairs(old: pd.DataFrame, new: pd.DataFrame) -> tuple[list[int], list[int]]:
    """Rows that are the same object."""
    first: list[int] = []
    second: list[int] = []
    on_new, boxes = new.groupby("image").indices, "xmin" in old
    if boxes:
        arrays = [(t[CORNERS].to_numpy(float), t["class"].to_numpy()) for t in (old, new)]
    for image, own in old.groupby("image").indices.items():
        if (others := on_new.get(image)) is None:
            continue
        rows = columns = np.zeros(1, dtype=int)
        if boxes:
            (a, a_class), (b, b_class) = arrays
            rows, columns = _match(a[own], b[others], a_class[own, None] != b_class[others])
        first += own[rows].tolist()
        second += others[columns].tolist()
    return first, second


def _match(old: NDArray, new: NDArray, other_class: NDArray) -> tuple[NDArray, NDArray]:
    """Of boxes that overlap, those with the nearest centres: IoU says little once sizes differ."""
    from scipy.optimize import linear_sum_assignment  # half a second

    a, b = np.repeat(old, len(new), axis=0), np.tile(new, (len(old), 1))
    size = np.sqrt(np.minimum(sides(a), sides(b)).prod(axis=1))
    distance, iou = np.linalg.norm(centres(a) - centres(b), axis=1) / size, paired_iou(a, b)
    cost = np.where(iou > 0, distance + 0.1 * (other_class.ravel() - iou), APART)
    cost = cost.reshape(other_class.shape)
    rows, columns = linear_sum_assignment(cost)
    near = cost[rows, columns] < APART
    return rows[near], columns[near]
