"""The probe's trained part: a small network that judges each cell of a feature map.

For a cell it gives a logit for each class, that an object's centre is there, and a box as
(dx, dy, log width, log height): from the cell's centre, in cells.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from labelworth.training.linear import standardised_linear

NARROW, WIDE = 32, 64


class Head(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))
        self.reduce = nn.Linear(channels, NARROW)
        self.mix = nn.Conv2d(NARROW, WIDE, 3, padding=1)
        self.out = nn.Linear(WIDE, classes + 4)

    @torch.no_grad()
    def calibrate(self, features: Tensor, log_sides: Tensor) -> None:
        """Start from a sample of `features` (N, C) standardised, and a box of typical size."""
        self.mean.copy_(features.mean(0))
        spread = features.std(0)
        self.spread.copy_(spread + 0.1 * spread.mean() + 1e-6)
        self.out.weight.mul_(0.1)
        self.out.bias.fill_(-2)
        self.out.bias[-4:-2] = 0
        self.out.bias[-2:] = log_sides

    def forward(self, maps: Tensor) -> Tensor:
        """Every cell: (B, H, W, C) to (B, H, W, classes + 4)."""
        mixed = self.mix(self._reduced(maps).permute(0, 3, 1, 2)).relu_()
        return self.out(mixed.permute(0, 2, 3, 1))

    def at_cells(self, patches: Tensor, inside: Tensor) -> Tensor:
        """The same at single cells, from their 3 x 3 neighbours: (N, 9, C) to (N, classes + 4).

        `inside` (N, 9) is false for neighbours beyond the edge of the map.
        """
        reduced = self._reduced(patches) * inside[..., None]
        kernel = self.mix.weight.permute(0, 2, 3, 1).flatten(1)
        return self.out(functional.linear(reduced.flatten(1), kernel, self.mix.bias).relu())

    def _reduced(self, features: Tensor) -> Tensor:
        weight, bias = self.reduce.weight, self.reduce.bias
        return standardised_linear(features, self.mean, self.spread, weight, bias).relu_()
