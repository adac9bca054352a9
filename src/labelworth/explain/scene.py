"""An image whose cells can be hidden."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

PIXELS_AT_ONCE = 400_000
NO_CELL = -1


@dataclass(frozen=True)
class Scene:
    pixels: NDArray
    """(H, W, 3) bytes: a model's input, or a part of it."""
    cells: NDArray
    """(H, W): each pixel's cell. The padding beside the image has none."""
    fill: NDArray
    """The colour of a hidden cell."""

    @classmethod
    def of(cls, canvas: NDArray, cells: NDArray) -> Self:
        """The image that has `cells` and lies top left on `canvas`, hidden by its mean colour."""
        height, width = cells.shape
        padded = np.full(canvas.shape[:2], NO_CELL)
        padded[:height, :width] = cells
        return cls(canvas, padded, canvas[:height, :width].mean(axis=(0, 1)).astype(np.uint8))

    def within(self, window: NDArray) -> Self:
        x0, y0, x1, y1 = window
        return type(self)(self.pixels[y0:y1, x0:x1], self.cells[y0:y1, x0:x1], self.fill)

    @cached_property
    def players(self) -> NDArray:
        """The cells that are in the scene, sorted."""
        return np.setdiff1d(self.cells, NO_CELL)

    def showing(self, shown: NDArray) -> Iterator[NDArray]:
        """Batches of images, one for each row of `shown` (N, players)."""
        player = np.where(self.cells == NO_CELL, -1, np.searchsorted(self.players, self.cells))
        shown = np.pad(shown, ((0, 0), (0, 1)), constant_values=True)  # the padding stays
        count = max(PIXELS_AT_ONCE // player.size, 1)
        for start in range(0, len(shown), count):
            visible = shown[start : start + count].take(player, axis=1)
            yield np.where(visible[..., None], self.pixels, self.fill)
