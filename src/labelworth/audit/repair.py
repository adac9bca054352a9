"""The corrections that need no consent, and the list of what a repair changes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.audit.drawn import Drawn
from labelworth.dataset.boxes import centres, clip, sides
from labelworth.dataset.tables import CORNERS, DECIMALS


def is_biased(annotators: pd.DataFrame) -> pd.Series:
    return (annotators["low"] > 1) | (annotators["high"] < 1)


def without_annotator_bias(drawn: Drawn, annotators: pd.DataFrame) -> Drawn:
    """Only for those whose area's interval excludes 1. Their shape, only if its own does too."""
    table = annotators.set_index("annotator").astype(float)
    biased = is_biased(table)
    askew = biased & ((table["aspect_low"] > 1) | (table["aspect_high"] < 1))
    area, aspect = table["area_factor"].where(biased, 1), table["aspect_factor"].where(askew, 1)
    by_side = pd.DataFrame({"width": area * aspect, "height": area / aspect}) ** 0.5
    return _divided(drawn, by_side.reindex(drawn.data.labels["annotator"]).fillna(1).to_numpy())


def without_set_bias(drawn: Drawn, corrections: Mapping[str, float]) -> Drawn:
    factors = drawn.data.labels["class"].map(corrections).fillna(1).to_numpy(dtype=float)
    return _divided(drawn, np.tile(np.sqrt(factors)[:, None], 2))


def change_list(original: pd.DataFrame, steps: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each label that any of `steps` changed, with the names of those."""
    last = [*steps.values()][-1]
    index, columns = (
        original.index.union(last.index),
        [c for c in last if c not in ("image", "annotator")],
    )
    before, reasons = original.reindex(index), pd.Series("", index)
    for reason, labels in steps.items():
        after = labels.reindex(index)
        differs = (before[columns] != after[columns]).any(axis=1)
        differs &= before["image"].notna() | after["image"].notna()
        before, reasons = after, reasons.mask(differs, reasons + f", {reason}")
    old, new = original.reindex(index), last.reindex(index)
    table = old[["image", "annotator"]].fillna(new).assign(reason=reasons.str.removeprefix(", "))
    table = table.join(old[columns].add_prefix("old_")).join(new[columns].add_prefix("new_"))
    return table[reasons != ""].sort_values("image", kind="stable", ignore_index=True)


def _divided(drawn: Drawn, factors: NDArray) -> Drawn:
    """Each box's sides over its `factors` (N, 2), about its centre.

    The user's own test set stays as it is, so that no later gain is measured on this repair.
    """
    if "split" in drawn.data.images:
        tested = (drawn.data.images["split"] == "test").to_numpy()[drawn.boxes.image]
        factors = np.where(tested[:, None], 1, factors)
    labels, chosen = drawn.data.labels.copy(), (factors != 1).any(axis=1) & drawn.sound
    boxes, sizes = drawn.boxes[chosen], drawn.data.sizes[drawn.boxes.image[chosen]]
    half = sides(boxes.xyxy) / factors[chosen] / 2
    xyxy = np.hstack([centres(boxes.xyxy) - half, centres(boxes.xyxy) + half])
    cut = np.hstack(
        [boxes.xyxy[:, :2] <= 0, boxes.xyxy[:, 2:] >= sizes]
    )  # the object goes on there
    xyxy = np.where(cut, boxes.xyxy, xyxy)
    labels.loc[chosen, CORNERS] = clip(xyxy, sizes).round(DECIMALS)
    return drawn.with_labels(labels)
