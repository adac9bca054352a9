"""What a worker is: a process that keeps one shared model, and trains one run after another."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from numpy.typing import NDArray

from labelworth.runs.job import Lesson
from labelworth.runs.records import Outcome
from labelworth.training.loop import OnEpoch
from labelworth.training.store import ImageStore
from labelworth.training.trainable import Trainable


class WorkerLostError(Exception):
    """Its process or its machine is gone. Another can take its run."""


class Worker(Protocol):
    def wait(self) -> None:
        """Until it can train."""

    def is_alive(self) -> bool: ...

    def train(self, lesson: Lesson, on_epoch: OnEpoch, checkpoint: Path) -> Outcome:
        """`on_epoch` is called here, and `checkpoint` is a file of this machine."""

    def stop(self) -> None: ...


Post = Callable[[], Worker]
"""Starts a worker on its share of the hardware, and again if that one is lost."""


@dataclass(frozen=True)
class Blueprint:
    """A shared model without its files."""

    kind: type[Trainable]
    spec: Any
    sizes: NDArray
    fast: bool

    @classmethod
    def of(cls, model: Trainable) -> Self:
        return cls(type(model), model.spec, model.store.sizes, model.fast)

    def build(self, inputs: NDArray, initial_file: Path | None) -> Trainable:
        model = self.kind(self.spec, ImageStore([], self.sizes), self.fast)
        model.inputs, model.initial_file = inputs, initial_file
        return model
