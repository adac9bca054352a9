"""What the rows of the log add up to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.answers.log import ASK, FOR_TEST, LABEL, PICKED, Answer, not_undone
from labelworth.dataset.tables import canonical


class Images:
    """The images to label. Files with the same bytes are one image, and the first stands for it."""

    def __init__(self, table: pd.DataFrame, tested: NDArray) -> None:
        """`table` has image and digest. `tested` is true on the side that no model learns from."""
        self.table, self.tested = table, tested
        self.names, self.digests = table["image"].tolist(), table["digest"].tolist()
        self.firsts = np.flatnonzero(~table["digest"].duplicated())
        self.by_digest = {self.digests[row]: int(row) for row in self.firsts}
        self.by_name = {n: self.by_digest[d] for n, d in zip(self.names, self.digests, strict=True)}
        self.pool = np.flatnonzero(~tested)

    @classmethod
    def sided(cls, table: pd.DataFrame, lots: NDArray, answers: Sequence[Answer]) -> Images:
        """A group stays on the side on which it was first shown, whatever its lot says by now.

        Groups of both sides that have become one are trained on, and so test no longer.
        """

        def shown(drawn: str) -> NDArray:
            images = table["digest"].isin({a.digest for a in answers if a.drawn == drawn})
            return table["group"].isin(table["group"][images]).to_numpy()

        return cls(table, (lots | shown(FOR_TEST)) & ~shown(PICKED))

    def row_of(self, answer: Answer) -> int | None:
        """An answer is of an image's content, and so outlives a new name but not a new picture."""
        return self.by_digest.get(answer.digest)


@dataclass(frozen=True)
class Standing:
    images: Images
    answers: Sequence[Answer]

    @cached_property
    def said(self) -> dict[int, list[Answer]]:
        """For each image, the labels and skips that were not taken back."""
        rows = self.images.by_digest
        return {rows[d]: own for d, own in not_undone(self.answers).items() if d in rows}

    @cached_property
    def labels(self) -> dict[int, Answer]:
        """The latest. A skip takes back only the same person's."""
        labels = {}
        for row, own in self.said.items():
            last_words = {answer.annotator: answer for answer in own}.values()
            if given := [answer for answer in last_words if answer.action == LABEL]:
                labels[row] = max(given)
        return labels

    @cached_property
    def training(self) -> list[int]:
        return sorted(row for row in self.labels if not self.images.tested[row])

    @cached_property
    def test(self) -> list[int]:
        """Only what was drawn at random gives an honest accuracy."""
        drawn = {self.images.row_of(a) for a in self.answers if a.drawn == FOR_TEST}
        return sorted(row for row in self.labels if self.images.tested[row] and row in drawn)

    @property
    def classes(self) -> list[str]:
        """All that were ever given, in that order, so that no correction moves a class's key."""
        return list(dict.fromkeys(a.label for a in self.answers if a.action == LABEL))

    @property
    def rounds(self) -> list[int]:
        return sorted({answer.round for answer in self.answers if answer.action != ASK})

    def after(self, number: int) -> Standing:
        """As it was at the end of a round. A later correction does not change that."""
        return Standing(self.images, [answer for answer in self.answers if answer.round <= number])

    def present_round(self, size: int) -> int:
        """A round ends once it has added `size` training labels."""
        last = max((answer.round for answer in self.answers), default=1)
        added = sum(self.said[row][0].round == last for row in self.training)
        return last + (added >= size)

    def table(self, rows: Iterable[int]) -> pd.DataFrame:
        found = [
            (self.images.names[r], self.labels[r].label, self.labels[r].annotator) for r in rows
        ]
        return canonical(pd.DataFrame(found, columns=["image", "class", "annotator"], dtype=str))
