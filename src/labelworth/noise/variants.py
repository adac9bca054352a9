"""Noisy versions of a data set's boxes."""

from dataclasses import dataclass

import pandas as pd

from labelworth.dataset.dataset import Dataset
from labelworth.noise.kinds import KINDS

BASE = ("consistent", 1.0)
"""The kind and level that leave the labels as they are."""


@dataclass(frozen=True)
class Variant:
    kind: str
    level: float
    labels: pd.DataFrame
    clipped: int
    """Boxes that were cut at the edge of their image."""
    vanished: int
    """Boxes left out because a side fell below one pixel."""

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.level:.12g}"


def corrupt(data: Dataset, kind: str, level: float, seed: int = 0) -> Variant:
    labels, clipped, vanished = data.with_labels(KINDS[kind](data, level, seed)).fitted_labels()
    return Variant(kind, float(level), labels, len(clipped), len(vanished))
