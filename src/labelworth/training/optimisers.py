"""The two update rules of the papers, each with its schedule.

Gradients are zeroed and never freed, which the CUDA graphs of an `Engine` rely on.
"""

import math
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from labelworth.training.checkpoints import State


class CosineAdamW:
    """AdamW, with a learning rate that falls along half a cosine over `steps`."""

    def __init__(
        self, model: nn.Module, steps: int, lr: float, final_lr: float, weight_decay: float
    ) -> None:
        self.model = self.result = model
        self.adamw = torch.optim.AdamW(
            model.parameters(), lr, weight_decay=weight_decay, fused=True
        )
        self.schedule = torch.optim.lr_scheduler.CosineAnnealingLR(self.adamw, steps, final_lr)

    def step(self) -> None:
        self.adamw.step()
        self.adamw.zero_grad(set_to_none=False)
        self.schedule.step()

    def state_dict(self) -> State:
        return {name: getattr(self, name).state_dict() for name in ("model", "adamw", "schedule")}

    def load_state_dict(self, state: State) -> None:
        self.model.load_state_dict(state["model"])
        _resume(self.adamw, state["adamw"])
        self.schedule.load_state_dict(state["schedule"])


class YoloSGD:
    """SGD as YOLOv5 runs it: warm-up, linear decay, accumulated batches and averaged weights."""

    NOMINAL_BATCH = 64
    WARMUP_EPOCHS = 3
    MOMENTUM = (0.8, 0.937)  # before and after the warm-up
    FIRST_BIAS_LR = 0.1
    FINAL_LR_SHARE = 0.01
    WEIGHT_DECAY = 5e-4
    MAX_GRADIENT_NORM = 10.0

    def __init__(self, model: nn.Module, epochs: int, batches: int, batch: int, lr: float) -> None:
        self.model, self.epochs, self.batches, self.lr = model, epochs, batches, lr
        self.accumulate = max(round(self.NOMINAL_BATCH / batch), 1)
        self.taken = self.pending = self.updates = 0
        self.result = deepcopy(model)
        self.followed = _floats(self.result), _floats(model)

        named = [(name, p) for name, p in model.named_parameters() if p.requires_grad]
        biases = [p for name, p in named if name.endswith("bias")]
        others = [p for name, p in named if not name.endswith("bias")]
        decay = self.WEIGHT_DECAY * batch * self.accumulate / self.NOMINAL_BATCH
        groups = [
            {"params": biases, "first_lr": self.FIRST_BIAS_LR},
            {"params": [p for p in others if p.ndim == 1], "first_lr": 0.0},
            {"params": [p for p in others if p.ndim > 1], "first_lr": 0.0, "weight_decay": decay},
        ]
        self.sgd = torch.optim.SGD(groups, lr, self.MOMENTUM[1], nesterov=True, fused=True)

    def step(self) -> None:
        warmup = min(self.WARMUP_EPOCHS, self.epochs - 1) * self.batches
        warm = min(self.taken / warmup, 1) if warmup else 1
        lr = self.lr * _between(1, self.FINAL_LR_SHARE, self.taken // self.batches / self.epochs)
        self.taken += 1
        self.pending += 1
        last = self.taken == self.epochs * self.batches
        if self.pending < round(_between(1, self.accumulate, warm)) and not last:
            return
        for group in self.sgd.param_groups:
            group["lr"] = _between(group["first_lr"], lr, warm)
            group["momentum"] = _between(*self.MOMENTUM, warm)
        nn.utils.clip_grad_norm_(self.model.parameters(), self.MAX_GRADIENT_NORM)
        self.sgd.step()
        self.sgd.zero_grad(set_to_none=False)
        self.pending, self.updates = 0, self.updates + 1
        # The average's memory grows from nothing, so that short runs lose nothing.
        torch._foreach_lerp_(*self.followed, 1 - 0.9999 * (1 - math.exp(-self.updates / 2000)))

    def state_dict(self) -> State:
        state = {name: getattr(self, name).state_dict() for name in ("model", "result", "sgd")}
        gradients = [p.grad for p in self.model.parameters()]  # an epoch can end between updates
        return state | {"steps": [self.taken, self.pending, self.updates], "gradients": gradients}

    def load_state_dict(self, state: State) -> None:
        self.model.load_state_dict(state["model"])
        self.result.load_state_dict(state["result"])
        _resume(self.sgd, state["sgd"])
        self.taken, self.pending, self.updates = state["steps"]
        for p, gradient in zip(self.model.parameters(), state["gradients"], strict=True):
            p.grad = None if gradient is None else torch.empty_like(p).copy_(gradient)


def _resume(optimiser: torch.optim.Optimizer, state: State) -> None:
    """Load `state`, with each moment laid out in memory as its parameter is."""
    optimiser.load_state_dict(state)
    for parameter, moments in optimiser.state.items():
        for name in moments.keys() - {"step"}:
            moments[name] = torch.empty_like(parameter).copy_(moments[name])


def _between(start: float, end: float, share: float) -> float:
    return float(np.interp(share, [0, 1], [start, end]))


def _floats(model: nn.Module) -> list[Tensor]:
    return [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
