"""What the probe should answer at the cells round each box's centre."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from labelworth.dataset.boxes import Boxes, centres, sides

REACH = 2
"""Cells on each side of a centre that can have a target."""
WIDTH = (0.6, 1.0)
"""The least and the most standard deviation of a target's peak, in cells."""


@dataclass(frozen=True)
class Targets:
    cells: NDArray
    """(M,) sorted positions in the flattened maps. All other cells are background."""
    heat: NDArray
    """(M + 1, classes): 1 at a centre, falling off as a Gaussian. The last row is background."""
    boxes: NDArray
    """(M + 1, 4): the nearest box, as the head gives it."""

    @classmethod
    def of(cls, boxes: Boxes, shape: tuple[int, int, int], classes: int) -> Self:
        """Targets for `boxes`, measured in cells, on maps of `shape` (maps, height, width)."""
        centre, side = centres(boxes.xyxy), sides(boxes.xyxy)
        steps = np.arange(-REACH, REACH + 1)
        xy = np.floor(centre).astype(int)[:, None] + np.dstack(np.meshgrid(steps, steps)).reshape(
            -1, 2
        )
        offset = centre[:, None] - (xy + 0.5)  # (boxes, neighbours, 2)
        distance = (offset**2 / (side[:, None] / 6).clip(*WIDTH) ** 2).sum(axis=2)
        peak = np.exp((distance.min(axis=1, keepdims=True) - distance) / 2)

        box, neighbour = np.nonzero(((xy >= 0) & (xy < shape[:0:-1])).all(axis=2) & (peak > 0.02))
        order = np.argsort(-peak[box, neighbour], kind="stable")
        box, neighbour = box[order], neighbour[order]
        x, y = xy[box, neighbour].T
        flat = np.ravel_multi_index((boxes.image[box], y, x), shape)
        cells, nearest, row = np.unique(flat, return_index=True, return_inverse=True)

        heat = np.zeros((len(cells) + 1, classes), dtype=np.float32)
        np.maximum.at(heat, (row, boxes.label[box]), peak[box, neighbour])
        encoded = np.hstack([offset[box, neighbour], np.log(side[box])])[nearest]
        return cls(cells, heat, np.pad(encoded, ((0, 1), (0, 0))).astype(np.float32))

    def at(self, cells: NDArray) -> tuple[NDArray, NDArray]:
        """Heat and box for any cells."""
        row = np.searchsorted(self.cells, cells).clip(max=len(self.cells) - 1)
        row[self.cells[row] != cells] = -1
        return self.heat[row], self.boxes[row]
