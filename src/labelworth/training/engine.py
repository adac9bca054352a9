"""How a network's steps run: plainly, or compiled once for all runs of a process."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from labelworth.training.device import device
from labelworth.training.settings import Precision


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """On a GPU, its forward and its backward pass each become a CUDA graph."""
    return torch.compile(function, mode="reduce-overhead", dynamic=False)


class Engine:
    def __init__(
        self, forward: Callable[[Any, Tensor], Any], batch: int, precision: Precision, fast: bool
    ) -> None:
        """`forward(model, images)` is compiled for full batches only."""
        self.forward, self.batch, self.fast = forward, batch, fast
        self.full = compiled(forward) if fast else forward
        self.mixed = precision == "bfloat16"
        self.kept: nn.Module | None = None

    def model(self, fresh: nn.Module) -> Any:
        """The network to train. A graph is bound to its tensors, so those take `fresh`'s values."""
        if not self.fast:
            return fresh
        torch.backends.cudnn.benchmark = True
        self.kept = self.kept or fresh
        self.kept.load_state_dict(fresh.state_dict())
        for parameter in self.kept.parameters():
            if parameter.requires_grad:  # or it would take the graph's memory, which is reused
                parameter.grad = torch.zeros_like(parameter)
        return self.kept

    def __call__(self, model: nn.Module, images: Tensor) -> Any:
        if self.fast:
            torch.compiler.cudagraph_mark_step_begin()
        forward = self.full if len(images) == self.batch else self.forward
        mixed = torch.autocast(images.device.type, torch.bfloat16) if self.mixed else nullcontext()
        with mixed:
            return forward(model, images)


def placed(model: nn.Module) -> Any:
    return model.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
