"""YOLOv5's augmentation on whole batches: mosaic, zoom, shift, mirror and colour.

Zoom, shift and mirror are one map per axis, `output = gain * source + offset`, so each image is
resampled once. Unlike Ultralytics' version, this drops no box for being small.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from labelworth.dataset.boxes import Boxes, areas, clip
from labelworth.training.device import to_input, upload
from labelworth.training.pixels import Pixels
from labelworth.training.store import PADDING

MIN_VISIBLE = 0.1
"""A box stays if this share of its area is in view."""
HUE, SATURATION, BRIGHTNESS = 0.015, 0.7, 0.4
QUADRANTS = np.array([(1, 1), (0, 1), (1, 0), (0, 0)])
"""For each tile of a mosaic, the corner that it touches the other three with."""


def compose(tiles: Tensor, axes: Tensor, mix: Tensor | None) -> Tensor:
    """All work on pixels, which compiles to one pass over them.

    `tiles` (T, B, H, W, 3) are bytes. `axes` (T, B, 2, side) has the place in each tile, from -1
    to 1, that each column and each row shows.
    """
    layers = []
    for tile, x, y in zip(tiles, *axes.unbind(2), strict=True):
        grid = torch.stack(torch.broadcast_tensors(x[:, None, :], y[:, :, None]), dim=-1)
        # Less the padding, a tile is zero outside its image, so tiles simply add up.
        bare = to_input(tile).sub_(PADDING / 255)
        layers.append(functional.grid_sample(bare, grid, align_corners=False))
    images = reduce(Tensor.add_, layers).add_(PADDING / 255)
    if mix is not None:
        shares = (mix[:, :, c, None, None] * images[:, c, None] for c in range(3))
        images = reduce(Tensor.add_, shares).clamp_(0, 1)
    return images.contiguous(memory_format=torch.channels_last)


@dataclass(frozen=True)
class Augmentation:
    side: int
    mosaic: bool
    mirror: bool
    zoom: float
    shift: float
    colour: bool
    compiled_for: int | None = None
    """Batches of this size take the compiled `compose`."""

    def __call__(
        self,
        pixels: Pixels,
        sizes: NDArray,
        boxes: Boxes,
        tiles: NDArray,
        rng: np.random.Generator,
    ) -> tuple[Tensor, Boxes]:
        """Compose (B, 3, side, side) images, and their boxes numbered by position in the batch.

        `pixels` holds images of `sizes` (N, 2), and `boxes` are sorted by image. `tiles` (B, 4)
        names the rows for each mosaic; without mosaic only its first column is used.
        """
        count = len(tiles)
        gain = rng.uniform(1 - self.zoom, 1 + self.zoom, (count, 1)).repeat(2, axis=1)
        if self.mirror:
            gain[:, 0] *= rng.choice([-1, 1], count)
        anchor = self.side * rng.uniform(0.5 - self.shift, 0.5 + self.shift, (count, 2))
        if self.mosaic:
            anchor += gain * self.side * rng.uniform(-0.5, 0.5, (count, 2))
        corners = QUADRANTS if self.mosaic else np.array([(0.5, 0.5)])
        rows = np.ascontiguousarray(tiles.T[: len(corners)])
        offsets = anchor - gain * corners[:, None] * sizes[rows]  # (tiles, B, 2)
        placed = [self._place(boxes, *tile, gain) for tile in zip(rows, offsets, strict=True)]

        source = (np.arange(self.side) + 0.5 - offsets[..., None]) / gain[..., None]
        canvas = np.array(pixels.array.shape[2:0:-1])[:, None]
        axes = upload((2 * source / canvas - 1).astype(np.float32))
        mix = upload(_colour_mix(count, rng)) if self.colour else None
        work = self._compiled if count == self.compiled_for else compose
        return work(pixels.bytes(rows), axes, mix), Boxes.join(placed)

    @cached_property
    def _compiled(self) -> Callable[..., Tensor]:
        return torch.compile(compose, dynamic=False)

    def _place(self, boxes: Boxes, rows: NDArray, offset: NDArray, gain: NDArray) -> Boxes:
        spans = [*map(np.arange, *np.searchsorted(boxes.image, [rows, rows + 1]), strict=True)]
        position, index = np.repeat(range(len(rows)), [*map(len, spans)]), np.concatenate(spans)
        corners = boxes.xyxy[index].reshape(-1, 2, 2) * gain[position, None]
        xyxy = np.sort(corners + offset[position, None], axis=1).reshape(-1, 4)
        visible = clip(xyxy, (self.side, self.side))
        moved = Boxes(position, boxes.label[index], visible, boxes.score[index])
        return moved[areas(visible) >= MIN_VISIBLE * areas(xyxy)]


def _colour_mix(count: int, rng: np.random.Generator) -> NDArray:
    """(B, 3, 3): a jitter of hue, saturation and brightness, as a turn about grey and two gains."""
    hue, saturation, brightness = rng.uniform(-1, 1, (3, count, 1, 1))
    grey = np.full((3, 3), 1 / 3)
    quarter_turn = np.cross(np.ones(3), np.eye(3)) / np.sqrt(3)
    angle = 2 * np.pi * HUE * hue
    chroma = np.cos(angle) * (np.eye(3) - grey) + np.sin(angle) * quarter_turn
    mix = (1 + BRIGHTNESS * brightness) * (grey + (1 + SATURATION * saturation) * chroma)
    return mix.astype(np.float32)
