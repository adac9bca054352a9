"""Which boxes are the same object, by their centres. IoU says little once sizes differ."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from labelworth.dataset.boxes import Boxes, centres, sides

REACH = 0.5
"""Two centres belong together within this share of the second box's sides."""


@dataclass(frozen=True)
class Pairs:
    first: NDArray
    second: NDArray
    distance: NDArray
    """Between the centres, in the second box's sides."""

    @classmethod
    def near(cls, first: Boxes, second: Boxes, reach: float = REACH) -> Self:
        """All pairs on one image whose centres are that close."""
        order = np.argsort(second.image, kind="stable")
        start, end = (
            np.searchsorted(second.image[order], first.image, s) for s in ("left", "right")
        )
        a = np.repeat(np.arange(len(first)), end - start)
        b = order[start[a] + np.arange(len(a)) - np.searchsorted(a, a)]
        distance = np.linalg.norm(shifts(first[a], second[b]), axis=1)
        return cls(a, b, distance)[distance < reach]

    def __getitem__(self, rows: NDArray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def one_to_one(self, merit: NDArray) -> Self:
        """Greedily, from the pair with the highest `merit` down."""
        kept, firsts, seconds = [], set(), set()
        for row in np.argsort(-merit, kind="stable").tolist():
            if self.first[row] not in firsts and self.second[row] not in seconds:
                kept.append(row)
                firsts.add(self.first[row])
                seconds.add(self.second[row])
        return self[np.sort(np.array(kept, dtype=int))]


def same_objects(labels: Boxes, others: Boxes) -> Pairs:
    """One of `others` for each label that has one: of its class, near, and with a high score."""
    pairs = Pairs.near(labels, others)
    pairs = pairs[labels.label[pairs.first] == others.label[pairs.second]]
    return pairs.one_to_one(others.score[pairs.second] * (1 - (pairs.distance / REACH) ** 2))


def log_sides(boxes: Boxes) -> NDArray:
    return np.log(sides(boxes.xyxy).clip(min=0.5))


def shifts(first: Boxes, second: Boxes) -> NDArray:
    """(N, 2): from the second's centre to the first's, in the second's sides."""
    return (centres(first.xyxy) - centres(second.xyxy)) / sides(second.xyxy).clip(min=1)
