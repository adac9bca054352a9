"""Images that several people labeled. Left as they are, each object would count several times."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from labelworth.dataset.boxes import paired_iou
from labelworth.dataset.tables import CORNERS
from labelworth.errors import refuse

SAME_OBJECT = 0.3
"""The IoU from which two people's boxes count as one object drawn twice."""
WHO = ["image", "annotator"]


def settle_annotators(
    labels: pd.DataFrame, readings: pd.DataFrame, mode: str = "auto", preferred: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """The labels with each object once, and a note on what that took.

    `readings` has the image and annotator of each reading that is known to be independent, also
    of those that found nothing. Without any, and with no object drawn twice, `auto` takes the
    annotators of an image to have shared the work.
    """
    people = pd.concat([labels[WHO], readings[WHO]]).drop_duplicates(ignore_index=True)
    known = sorted(set(people["annotator"]) - {""})
    refuse(
        f"data.preferred_annotators: the annotators are {', '.join(known) or 'not known'}. Not:",
        [name for name in preferred if name not in known],
    )
    shared = people["image"][people["image"].duplicated()].unique()
    if not len(shared):
        return labels, []
    contested, boxes = labels[labels["image"].isin(shared)], "xmin" in labels
    if boxes and (mode == "all" or (mode == "auto" and readings.empty and not _twice(contested))):
        why = "as data.several_annotators says" if mode == "all" else "since none is drawn twice"
        return labels, [f"Images with all boxes of several annotators, {why}: {len(shared):,}."]

    kept = labels.merge(_chosen(people, labels, preferred))
    notes = [
        f"Images with several annotators, of whom one each is used: {len(shared):,}. Labels left "
        f"out: {len(labels) - len(kept):,}. data.preferred_annotators chooses whose stay."
    ]
    if emptied := labels["image"].nunique() - kept["image"].nunique():
        notes.append(f"Images on which that one found nothing, and another did: {emptied:,}.")
    if not boxes and (disputed := (contested.groupby("image")["class"].nunique() > 1).sum()):
        notes.append(f"Images on whose class the annotators disagree: {disputed:,}.")
    return kept, notes


def _chosen(people: pd.DataFrame, labels: pd.DataFrame, preferred: Sequence[str]) -> pd.DataFrame:
    """For each image: the preferred, else one of the majority, else who labeled most images."""
    names = people["annotator"]
    ranked = people.assign(
        wish=names.map({name: place for place, name in enumerate(preferred)}).fillna(np.inf),
        votes=0,
        images=-names.map(labels[WHO].drop_duplicates()["annotator"].value_counts()).fillna(0),
    )
    if "xmin" not in labels:
        votes = labels.assign(votes=-labels.groupby(["image", "class"]).transform("size"))
        ranked["votes"] = people.merge(votes, how="left")["votes"]
    return ranked.sort_values(["wish", "votes", "images", "annotator"]).drop_duplicates("image")[
        WHO
    ]


def _twice(labels: pd.DataFrame) -> bool:
    """Whether any object has boxes from two people, of whatever class."""
    for _, own in labels.groupby("image"):
        xyxy, names = own[CORNERS].to_numpy(dtype=float), own["annotator"].to_numpy()
        first, second = np.nonzero(names[:, None] < names)
        with np.errstate(invalid="ignore"):  # boxes without area
            if (paired_iou(xyxy[first], xyxy[second]) >= SAME_OBJECT).any():
                return True
    return False
