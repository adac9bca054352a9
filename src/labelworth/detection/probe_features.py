"""The frozen feature maps under the probe: one for each image, and one for its mirror."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from timm.layers import Format, get_channel_dim
from torch import Tensor
from torch.nn import functional

from labelworth.dataset.boxes import Boxes
from labelworth.detection.settings import DetectorSpec, ProbeRecipe
from labelworth.errors import LabelworthError
from labelworth.training.backbones import Backbone, frozen
from labelworth.training.device import device, seeded, to_input
from labelworth.training.store import PADDING

STRIDE = 8
"""Input pixels along one cell."""
STAGES = (4, 8)
"""The strides of the backbone's stages that are used."""
CELLS_AT_ONCE = 16_000
FARTHEST = 16
"""Cells. A backbone that sees this far counts as seeing everything."""
NEIGHBOURS = np.mgrid[-1:2, -1:2].reshape(2, 9)


class Extractor:
    """The frozen backbone, which is loaded on first use."""

    def __init__(self, recipe: ProbeRecipe, spec: DetectorSpec) -> None:
        self.source = (recipe.backbone, recipe.weights, spec.initial_weights, spec.image_size)
        self.name, self.image_size = recipe.backbone, spec.image_size

    @cached_property
    def backbone(self) -> Backbone:
        strides = frozen(*self.source, features_only=True).net.feature_info.reduction()
        if not set(STAGES) <= set(strides):
            raise LabelworthError(
                f"noise.probe.backbone: {self.name} has no stages of strides {STAGES}. "
                "Choose a convolutional network."
            )
        return frozen(*self.source, features_only=True, out_indices=[*map(strides.index, STAGES)])

    @property
    def channel_dim(self) -> int:
        """The channel dimension of the backbone's feature maps, as timm declares it."""
        return get_channel_dim(getattr(self.backbone.net, "output_fmt", Format.NCHW))

    def __call__(self, images: Tensor) -> Tensor:
        """(B, 3, H, W) to (B, H / 8, W / 8, C)."""
        height, width = images.shape[2:]
        if self.backbone.has_fixed_input_size:
            margins = (0, self.image_size - width, 0, self.image_size - height)
            images = functional.pad(images, margins, value=PADDING / 255)
        grid = (images.shape[2] // STRIDE, images.shape[3] // STRIDE)
        stages = [
            functional.adaptive_avg_pool2d(stage, grid) for stage in self._run_backbone(images)
        ]
        features = torch.cat(stages, dim=1).permute(0, 2, 3, 1)
        return features[:, : height // STRIDE, : width // STRIDE]

    def _run_backbone(self, images: Tensor) -> list[Tensor]:
        """The (B, C, H, W) feature map of each stage."""
        try:
            stages = self.backbone(images)
        except torch.OutOfMemoryError:
            raise
        except (AssertionError, RuntimeError) as error:  # timm's and torch's shape checks
            raise LabelworthError(
                f"noise.probe.backbone: {self.name} fails on an input of {images.shape[3]} × "
                f"{images.shape[2]} pixels: {error!s:.200}\n"
                "Choose another noise.probe.image_size, or a convolutional backbone."
            ) from error
        return [stage.movedim(self.channel_dim, 1) for stage in stages]

    def maps(self, pixels: NDArray, ways: int) -> NDArray:
        """(B, H, W, 3) bytes to (B, ways, H / 8, W / 8, C) half floats. Way two is the mirror."""
        maps = self(to_input(np.concatenate([pixels, pixels[:, :, ::-1]][:ways])))
        return maps.unflatten(0, (ways, -1)).transpose(0, 1).half().cpu().numpy()

    @cached_property
    def reach(self) -> float:
        """How many cells to each side a cell's features depend on, found by their gradient.

        It is infinite for a backbone that pools over the whole image or cannot run on a crop.
        """
        if self.backbone.has_fixed_input_size:
            return math.inf
        with seeded(0), torch.enable_grad():
            side = (2 * FARTHEST + 1) * STRIDE
            images = torch.rand(4, 3, side, side, device=device(), requires_grad=True)
            try:
                features = self(images)
            except LabelworthError:  # `side` is not a multiple of the attention window
                return math.inf
            features[:, FARTHEST, FARTHEST].sum().backward()
        assert images.grad is not None
        cells = images.grad.any(dim=(0, 1)).nonzero() // STRIDE
        reach = int((cells - FARTHEST).abs().max())
        return reach if reach < FARTHEST else math.inf


class FeatureMaps:
    """Map 2i shows image i and map 2i + 1 its mirror. A cell is a position in all maps, flat."""

    def __init__(self, features: NDArray) -> None:
        self.maps = torch.from_numpy(features).flatten(0, 1)
        count, height, width, self.channels = self.maps.shape
        self.shape = (count, height, width)

    def views(self, rows: NDArray) -> NDArray:
        return np.concatenate([2 * rows, 2 * rows + 1])

    def with_mirrors(self, boxes: Boxes) -> Boxes:
        """Boxes measured in cells, numbered by map instead of by image."""
        mirrored = boxes.xyxy.copy()
        mirrored[:, [0, 2]] = self.shape[2] - boxes.xyxy[:, [2, 0]]
        both = Boxes.join([boxes, replace(boxes, xyxy=mirrored)])
        return replace(both, image=self.views(boxes.image))

    def random_cells(
        self, views: NDArray, size: int | tuple[int, int], rng: np.random.Generator
    ) -> NDArray:
        area = self.shape[1] * self.shape[2]
        return rng.choice(views, size) * area + rng.integers(area, size=size)

    def patches(self, cells: NDArray) -> tuple[Tensor, Tensor]:
        """The (N, 9, C) features round `cells`, and (N, 9) whether each is inside its map."""
        view, y, x = np.unravel_index(cells[:, None], self.shape)
        y, x = y + NEIGHBOURS[0], x + NEIGHBOURS[1]
        inside = (y >= 0) & (y < self.shape[1]) & (x >= 0) & (x < self.shape[2])
        flat = np.ravel_multi_index((view, y, x), self.shape, mode="clip")
        features = functional.embedding(torch.from_numpy(flat), self.maps.view(-1, self.channels))
        return features.float(), torch.from_numpy(inside)

    def batches(self, views: NDArray) -> Iterator[tuple[NDArray, Tensor]]:
        """Some of `views` at a time, with their (B, H, W, C) maps."""
        count = max(CELLS_AT_ONCE // (self.shape[1] * self.shape[2]), 1)
        for start in range(0, len(views), count):
            batch = views[start : start + count]
            maps = torch.empty(len(batch), *self.maps.shape[1:])
            for target, view in zip(maps, batch, strict=True):
                target.copy_(self.maps[view])
            yield batch, maps
