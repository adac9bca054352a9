"""The one ranked list: each label's likeliest fault, and the objects that have no label."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.audit.drawn import Drawn
from labelworth.audit.faults import DEGENERATE, DUPLICATE, NEW, WRONG_CLASS, box_faults, fault_table
from labelworth.dataset.boxes import Boxes
from labelworth.dataset.tables import CORNERS

COLUMNS = ["image", "class", *CORNERS, "kind", "score", "annotator", *NEW]


def box_findings(drawn: Drawn, found: Boxes, unlearned: Sequence[int] = ()) -> pd.DataFrame:
    """From the most suspect down. `label` is the row in `drawn`, or -1 for a missing box.

    A label of one of the `unlearned` classes is only checked for faults that need no model.
    """
    rows = np.flatnonzero(drawn.used & drawn.sound)
    labels, table = drawn.boxes[rows], drawn.data.labels
    faults = pd.concat(box_faults(labels, found, drawn.data.sizes, drawn.strata(labels)))
    is_unlearned = np.append(np.isin(labels.label, unlearned), False)[faults["label"]]
    faults = faults[~is_unlearned | (faults["kind"] == DUPLICATE)]
    faults["label"] = np.append(rows, -1)[faults["label"]]
    broken = fault_table(DEGENERATE, np.flatnonzero(~drawn.sound), 1)
    faults = pd.concat([broken, faults]).sort_values("score", ascending=False, kind="stable")
    faults = faults[~faults["label"].duplicated() | (faults["label"] < 0)].reset_index(drop=True)
    faults["new_class"] = np.append(drawn.data.classes, "")[faults["new_class"]]
    own, absent = table.reindex(faults["label"]).reset_index(drop=True), faults["label"] < 0
    own.loc[absent, ["class", *CORNERS]] = faults.loc[absent, NEW].to_numpy()
    own.loc[absent, "image"] = drawn.data.images["image"].to_numpy()[
        faults["row"][absent].astype(int)
    ]
    return own.fillna({"annotator": ""}).join(faults)[[*COLUMNS, "label"]].round({"score": 6})


def class_findings(
    labels: pd.DataFrame, given: NDArray, posteriors: NDArray, classes: list[str]
) -> pd.DataFrame:
    """For whole images, by the probability in `posteriors` that the class `given` is wrong."""
    rows, others = np.arange(len(given)), posteriors.astype(float)
    others[rows, given] = 0
    table = labels.assign(kind=WRONG_CLASS, score=others.sum(axis=1), label=rows)
    others[rows, given] = -1
    table = table.assign(new_class=np.array(classes)[others.argmax(axis=1)])
    table = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    return table.round({"score": 6}).reindex(columns=[*COLUMNS, "label"])
