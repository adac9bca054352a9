"""What every reader returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd

from labelworth.errors import LabelworthError
from labelworth.formats.names import prefix_of


@dataclass(frozen=True)
class Export:
    """A labelled set of images. A copy of `files` alone gives the same `images` and `labels`."""

    format: str
    root: Path
    """The folder that holds all of `files`."""
    images: pd.DataFrame
    """A row per image, sorted, with or without boxes. `image` is its POSIX path from `root`.
    The other columns are what the source says of each image, as text."""
    labels: pd.DataFrame
    """`image, class, annotator`, and for detection `xmin, ymin, xmax, ymax` in pixels, neither
    clipped nor filtered. Those of all annotators are there. An unknown annotator is ""."""
    files: list[Path]
    """Every file that was used, relative to `root`."""
    notes: list[str]
    """What was skipped or converted, with counts and reasons."""
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Width and height, where the reader had to learn them."""
    splits: dict[str, str] = field(default_factory=dict)
    """Train, validation or test, where the source says."""
    readings: list[tuple[str, str]] = field(default_factory=list)
    """Image and annotator, where several people each labeled the whole of an image."""
    absent: frozenset[str] = frozenset()
    """Those of `images` that have no file, if the reader was told to do without."""
    unlabeled: int = 0
    """Further images that the source lists and that nobody has labeled."""

    @property
    def task(self) -> str:
        return "detection" if "xmin" in self.labels else "classification"

    def tested_on(self, test: Self) -> Self:
        """Both sets as one, under the folder that they share, with `test` as its test split.

        This set's validation images stay so, and all its others train.
        """
        root = Path(os.path.commonpath([self.root, test.root]))
        sides = [
            (side, role, prefix_of(side.root, root))
            for side, role in ((self, "train"), (test, "test"))
        ]

        def joined(table: str) -> pd.DataFrame:
            tables = [(getattr(side, table), prefix) for side, _, prefix in sides]
            renamed = [own.assign(image=prefix + own["image"]) for own, prefix in tables]
            return pd.concat(renamed, ignore_index=True).fillna("")

        if (images := joined("images"))["image"].duplicated().any():
            raise LabelworthError("The test set names some of the other set's own image files.")
        trained, tested = (set(side.labels["class"]) for side in (self, test))
        if trained and tested and not trained & tested:
            names = (", ".join(sorted(own)) for own in (tested, trained))
            raise LabelworthError(
                "The test set has the classes {}, and the other {}.".format(*names)
            )
        unseen = [
            f"Test set: no image trains its class '{name}'." for name in sorted(tested - trained)
        ]
        return type(self)(
            format=self.format,
            root=root,
            images=images,
            labels=joined("labels"),
            files=[prefix / file for side, _, prefix in sides for file in side.files],
            notes=[*self.notes, *(f"Test set: {note}" for note in test.notes), *unseen],
            splits={p + name: role for side, role, p in sides for name in side.images["image"]}
            | {sides[0][2] + name: own for name, own in self.splits.items() if own == "validation"},
            readings=[(p + name, who) for side, _, p in sides for name, who in side.readings],
        )


class Incomplete(LabelworthError):
    """A set with problems, and the part of it that could be read, so that more can be checked."""

    def __init__(self, message: str, export: Export) -> None:
        super().__init__(message)
        self.export = export
