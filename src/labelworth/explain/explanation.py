"""One explained answer, and the files that hold it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from labelworth.dataset.tables import read_table, write_table

SUMMARY, VALUES, CELLS, HEATMAP = "summary.json", "values.csv", "cells.png", "heatmap.png"
HEATMAP_WITHOUT_IMAGE = "heatmap-without-image.png"
FACTS = ("class_name", "size", "score", "hidden_score", "found", "truth")

Corners = list[float]


@dataclass(frozen=True)
class Explanation:
    cells: NDArray
    """(H, W): the cell of each pixel of the image, at the size that the model reads."""
    values: NDArray
    """(repeats, cells). Each repeat sums to `score - hidden_score`."""
    class_name: str
    size: list[int]
    """Width and height of the file. Boxes are in its pixels."""
    score: float
    hidden_score: float
    """The score with every cell hidden."""
    found: Corners | None = None
    truth: Corners | None = None

    def cover(self, box: Corners) -> NDArray:
        """(cells,): the share of each cell that lies in `box`."""
        x, y = self._positions()
        inside = (x >= box[0]) & (x < box[2]) & (y >= box[1]) & (y < box[3])
        return self._cell_means(inside)

    def share_in(self, box: Corners, whole_cells: bool = False) -> NDArray:
        """(repeats,): the share of the attribution in `box`, with each cell's spread evenly.

        With `whole_cells`, each that touches the box counts in full. A share exceeds 1 where the
        surroundings count against the answer.
        """
        total = self.score - self.hidden_score
        cover = self.cover(box)
        return (
            self.values @ (cover > 0 if whole_cells else cover) / (total if total > 0 else np.nan)
        )

    @property
    def sampling_error(self) -> float:
        """The length of the mean values' standard error, over their own. One repeat gives NaN."""
        repeats = pd.DataFrame(self.values)
        return float(np.linalg.norm(repeats.sem()) / (np.linalg.norm(repeats.mean()) or np.nan))

    def summary(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in FACTS} | {"repeats": len(self.values)}
        facts["sampling_error"] = self.sampling_error
        if self.truth:
            shares = pd.Series(self.share_in(self.truth))
            facts |= {"share_in_truth": shares.mean(), "share_sd": shares.std()}
            facts["share_touching"] = self.share_in(self.truth, whole_cells=True).mean()
        return {name: None if value != value else value for name, value in facts.items()}  # no NaN

    def save(self, folder: Path) -> None:
        repeats = pd.DataFrame(self.values.T).rename(columns=lambda number: f"repeat_{number + 1}")
        x, y = map(self._cell_means, self._positions())
        table = pd.DataFrame({"x": x, "y": y, "value": repeats.mean(axis=1)})
        table = table.assign(sd=repeats.std(axis=1)).join(repeats).round(6)
        write_table(table.rename_axis("cell").reset_index(), folder / VALUES)
        Image.fromarray(self.cells.astype(np.uint16)).save(folder / CELLS)
        (folder / SUMMARY).write_bytes(json.dumps(self.summary(), indent=1).encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = json.loads((folder / SUMMARY).read_bytes())
        values = read_table(folder / VALUES).filter(like="repeat_").to_numpy().T
        with Image.open(folder / CELLS) as cells:
            return cls(np.asarray(cells), values, **{name: facts[name] for name in FACTS})

    def _positions(self) -> tuple[NDArray, NDArray]:
        """(H, W) each: the x and y in the file of each pixel of `cells`."""
        (y, x), (height, width) = np.indices(self.cells.shape) + 0.5, self.cells.shape
        return x * self.size[0] / width, y * self.size[1] / height

    def _cell_means(self, values: NDArray) -> NDArray:
        cells = self.cells.ravel()
        return np.bincount(cells, values.ravel()) / np.bincount(cells).clip(min=1)
