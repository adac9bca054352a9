"""Linear layers through oneDNN, which on AMD's processors is twice as fast as torch's MKL."""

from functools import partial

import torch
from torch import Tensor, nn


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`functional.linear`, in the same precision."""
    learning = torch.is_grad_enabled() and (inputs.requires_grad or weight.requires_grad)
    if learning or not inputs.is_cpu or not torch.backends.mkldnn.is_available():
        return nn.functional.linear(inputs, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")


def standardised_linear(
    inputs: Tensor, mean: Tensor, spread: Tensor, weight: Tensor, bias: Tensor
) -> Tensor:
    """Of `(inputs - mean) / spread`. Scaling the few weights is cheaper than the many inputs."""
    scaled = weight / spread
    return linear(inputs, scaled, bias - scaled @ mean)


def use_in(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Linear:
            vars(layer)["forward"] = partial(linear, weight=layer.weight, bias=layer.bias)
