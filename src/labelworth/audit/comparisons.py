"""What each label's size can be held against: a prediction, or another annotator's box."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.audit.drawn import Drawn
from labelworth.audit.matching import same_objects
from labelworth.dataset.boxes import Boxes, scale_area

SURE = 0.2
"""Of a class's matched predictions, this least confident share says too little of a size."""


@dataclass(frozen=True)
class Comparisons:
    """Labels, each beside a prediction or beside another annotator's box."""

    own: Boxes
    other: Boxes
    person: NDArray
    other_person: NDArray
    """-1 for a prediction."""
    group: NDArray
    stratum: NDArray

    def __getitem__(self, rows: NDArray) -> Comparisons:
        return Comparisons(*(column[rows] for column in vars(self).values()))


def compare(drawn: Drawn, found: Boxes) -> Comparisons:
    used, twice = (np.flatnonzero(drawn.sound & (drawn.used == side)) for side in (True, False))
    pairs = same_objects(drawn.boxes[used], found)
    rows, other = used[pairs.first], found[pairs.second]
    sure = other.score >= pd.Series(other.score).groupby(other.label).transform("quantile", SURE)
    # At the edge a box is cut, and a large one more so. Who drew it must not decide which count.
    reach = scale_area(other.xyxy, 1.5)
    inside = ((reach[:, :2] > 0) & (reach[:, 2:] < drawn.data.sizes[other.image])).all(axis=1)
    mostly_cut = inside.sum() <= 0.3 * len(rows)
    kept = sure.to_numpy() & (inside | mostly_cut)
    parts = [(rows[kept], other[kept], np.full(len(rows[kept]), -1))]
    for person in np.unique(drawn.person[twice]):
        theirs = twice[drawn.person[twice] == person]
        pairs = same_objects(drawn.boxes[theirs], drawn.boxes[used])
        # A box that a checker only accepted is no second opinion.
        gaps = drawn.boxes.xyxy[theirs[pairs.first]] - drawn.boxes.xyxy[used[pairs.second]]
        pairs = pairs[np.abs(gaps).max(axis=1, initial=0) > 0.5]
        second = used[pairs.second]
        parts.append((theirs[pairs.first], drawn.boxes[second], drawn.person[second]))
    own, others, people = zip(*parts, strict=True)
    rows = np.concatenate(own)
    boxes = drawn.boxes[rows]
    return Comparisons(
        boxes,
        Boxes.join(others),
        drawn.person[rows],
        np.concatenate(people),
        drawn.groups[boxes.image],
        drawn.strata(boxes),
    )
