"""A run's training, in a form that can be sent to another process or machine."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labelworth.dataset.dataset import Dataset
from labelworth.runs.records import Outcome
from labelworth.training.device import using_threads
from labelworth.training.loop import OnEpoch
from labelworth.training.trainable import Trainable

Lesson = Callable[[Any, OnEpoch, Path | None], Outcome]
"""Trains the shared model that it is given, with a file for its checkpoints. It can be pickled,
and holds numbers alone: no image, and no name of one."""


@dataclass(frozen=True)
class Job(ABC):
    model: Trainable
    data: Dataset

    @property
    @abstractmethod
    def planned_epochs(self) -> int: ...

    @abstractmethod
    def inputs(self) -> dict[str, Any]:
        """Everything that decides the trained model, and nothing else."""

    @abstractmethod
    def lesson(self) -> Lesson: ...

    def train(self, on_epoch: OnEpoch, checkpoint: Path | None = None) -> Outcome:
        """In this process."""
        return teach(self.model, self.lesson(), on_epoch, checkpoint)


def teach(model: Trainable, lesson: Lesson, on_epoch: OnEpoch, checkpoint: Path | None) -> Outcome:
    _ = model.inputs  # made with all threads
    with using_threads(model.threads):
        return lesson(model, on_epoch, checkpoint)
