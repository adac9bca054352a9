"""The training loop of every model."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn

from labelworth.errors import LabelworthError
from labelworth.training.checkpoints import Checkpoint, State, detached
from labelworth.training.device import reuse_memory

Metrics = dict[str, float]
Weights = dict[str, Tensor]
OnEpoch = Callable[[Metrics], None]


class Optimiser(Protocol):
    model: nn.Module
    """The model that is trained."""
    result: nn.Module
    """The model that is validated and kept: the same one, or its running average."""

    def step(self) -> None:
        """Use the gradients of one batch."""

    def state_dict(self) -> State:
        """All that later steps depend on, the models included."""

    def load_state_dict(self, state: State) -> None: ...


@dataclass(frozen=True)
class Fit:
    weights: Weights
    history: list[Metrics]
    best_epoch: int  # counted from 0


def fit(
    optimiser: Optimiser,
    losses: Callable[[int], Iterator[Tensor]],
    validate: Callable[[nn.Module], Metrics],
    epochs: int,
    on_epoch: OnEpoch,
    select_by: str | None = None,
    patience: float = math.inf,
    checkpoint: Checkpoint | None = None,
) -> Fit:
    """Train, and keep the epoch with the highest metric `select_by`, or else the last one.

    `losses(epoch)` yields the loss of each batch. Of equal epochs the later wins, so a model that
    scores zero early on is not stopped for it. `on_epoch` also hears of the epochs that a
    `checkpoint` has behind it.
    """
    reuse_memory()
    done = Fit({}, [], 0)
    if checkpoint and (state := checkpoint.resume()):
        optimiser.load_state_dict(state["optimiser"])
        done = Fit(**state["done"])
    history = done.history
    for metrics in history:
        on_epoch(metrics)

    def snapshot() -> State:
        return {"optimiser": optimiser.state_dict(), "done": vars(done)}

    try:
        for epoch in range(len(history), epochs):
            loss = _train(optimiser, losses(epoch))
            if not math.isfinite(loss):
                raise LabelworthError(f"The loss diverged in epoch {epoch + 1}. Try a lower lr.")
            with torch.no_grad():
                history.append({"train_loss": loss, **validate(optimiser.result.eval())})
            if select_by is None or history[-1][select_by] >= history[done.best_epoch][select_by]:
                done = Fit(detached(optimiser.result.state_dict()), history, epoch)
            stop = epoch - done.best_epoch >= patience or epoch == epochs - 1
            if checkpoint and not stop:
                checkpoint.save_if_due(snapshot)
            on_epoch(history[-1])
            if stop:
                break
    finally:
        if checkpoint:
            checkpoint.finish()
    # No loss has seen the last step.
    if not all(tensor.isfinite().all() for tensor in done.weights.values()):
        raise LabelworthError("The weights diverged in the last step. Try a lower lr.")
    return done


def _train(optimiser: Optimiser, losses: Iterator[Tensor]) -> float:
    """One epoch, and its mean loss."""
    optimiser.model.train()
    seen = []
    for loss in losses:
        loss.backward()
        optimiser.step()
        seen.append(loss.detach().clone())  # a CUDA graph writes each loss to the same place
    return torch.stack(seen).mean().item()
