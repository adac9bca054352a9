"""The probe's trained part."""

import torch
from torch import Tensor, nn

from labelworth.training.linear import standardised_linear


class LinearHead(nn.Module):
    """A linear layer on standardised features, so that one `lr` suits every backbone.

    Images of one kind share most of their features. Left in, that share slows the first rounds.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))
        self.weight = nn.Parameter(torch.zeros(classes, channels))
        self.bias = nn.Parameter(torch.zeros(classes))

    def calibrate(self, features: Tensor) -> None:
        """Take the mean and the spread from `features` (N, channels)."""
        self.mean.copy_(features.mean(dim=0))
        spread = features.std(dim=0, correction=int(len(features) > 1))
        self.spread.copy_(spread + 0.1 * spread.median() + 1e-6)  # some hardly vary

    def standardised(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    def forward(self, features: Tensor) -> Tensor:
        return standardised_linear(features, self.mean, self.spread, self.weight, self.bias)
