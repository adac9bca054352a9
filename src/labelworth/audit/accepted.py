"""Changes to single labels, which a person has to accept."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.audit.faults import DUPLICATE, MISSING, SAME_BOX, WRONG_CLASS
from labelworth.dataset.boxes import paired_iou, scale_area
from labelworth.dataset.tables import CORNERS, DECIMALS

Change = dict[str, Any]
"""`image`, `kind`, the `old` and the `new` label as a class with its corners or None, whom the old
one is `by`, and the whole set's correction that the new one has in it, as `scale`."""
SAME_OBJECT = 0.5


def proposed(finding: Mapping[str, Any], corrections: Mapping[str, float]) -> Change:
    """What accepting a row of the findings does."""

    def label(prefix: str) -> list[Any]:
        corners = [finding[prefix + name] for name in CORNERS]
        return [
            finding[f"{prefix}class"],
            *(float(value) for value in corners if not pd.isna(value)),
        ]

    return {
        "image": finding["image"],
        "kind": finding["kind"],
        "old": None if finding["kind"] == MISSING else label(""),
        "new": label("new_") if finding["new_class"] else None,
        "by": finding["annotator"],
        "scale": corrections.get(finding["class"], 1),
    }


def with_accepted(
    labels: pd.DataFrame,
    original: pd.DataFrame,
    used: NDArray,
    changes: Iterable[Change],
    corrections: Mapping[str, float],
) -> pd.DataFrame:
    """`labels` has the rows of `original`, by which a change names its label.

    A removed label's row is gone, and an added one has a new index. A change that the source has
    made needless by now is passed over.
    """
    labels, columns = labels.copy(), [name for name in ("class", *CORNERS) if name in labels]
    on_image, added = original.groupby("image").indices, dict[int, list[Any]]()
    for change in changes:
        rows, new = on_image.get(change["image"], np.empty(0, int)), _rescaled(change, corrections)
        own = labels.loc[labels.index.intersection(rows[used[rows]])]
        if change["old"] is None:
            boxes = own[columns].to_numpy().tolist()
            boxes += [row[1:-1] for row in added.values() if row[0] == change["image"]]
            if not overlapping(new, boxes, SAME_OBJECT):
                # Under the reviewer's name, the image would have two annotators.
                drawn_by = next(iter(own["annotator"]), "")
                added[len(original) + len(added)] = [change["image"], *new, drawn_by]
            continue
        old = original.loc[labels.index.intersection(rows)]
        meant = old.index[
            (old[columns] == change["old"]).all(axis=1) & (old["annotator"] == change["by"])
        ]
        if not len(meant):
            continue
        if change["kind"] == WRONG_CLASS:
            labels.loc[meant[-1], "class"] = new[0]
        elif new:
            labels.loc[meant[-1], columns] = new
        elif change["kind"] != DUPLICATE:
            labels = labels.drop(meant)
        elif (
            overlapping(
                labels.loc[meant[0], columns].tolist(), own[columns].to_numpy(), SAME_BOX - 0.05
            )
            > 1
        ):
            labels = labels.drop(meant[1:] if len(meant) > 1 else meant)
    if not added:
        return labels
    return pd.concat(
        [labels, pd.DataFrame(added.values(), [*added], ["image", *columns, "annotator"])]
    )


def overlapping(label: list[Any], others: Iterable[Any], iou: float) -> int:
    """How many of `others` have its class and overlap it that much."""
    boxes = np.array([other[1:] for other in others if other[0] == label[0]], float).reshape(-1, 4)
    return int((paired_iou(boxes, np.tile(label[1:], (len(boxes), 1))) > iou).sum())


def _rescaled(change: Change, corrections: Mapping[str, float]) -> list[Any]:
    """The new label, under the corrections that hold now."""
    if len(new := change["new"] or []) < 2:
        return new
    xyxy = scale_area(np.array([new[1:]]), change["scale"] / corrections.get(new[0], 1))
    return [new[0], *xyxy[0].round(DECIMALS).tolist()]
