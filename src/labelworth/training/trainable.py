"""What detectors and classifiers have in common."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from labelworth.training.device import CPU, device
from labelworth.training.pixels import Pixels
from labelworth.training.store import ImageStore, Preparation


class Trainable(ABC):
    """One model on one set of images. It holds what runs share, and no trained weights."""

    threads: int | None = None
    """The CPU threads that one run uses. None stands for all, and for the GPU if there is one."""

    def __init__(self, spec: Any, store: ImageStore, fast: bool = False) -> None:
        """With `fast`, a network keeps its images on the GPU and compiles its steps."""
        self.spec, self.store, self.fast = spec, store, fast

    @property
    def device(self) -> torch.device:
        """Where the trained part is."""
        return CPU if self.threads else device()

    @cached_property
    @abstractmethod
    def preparation(self) -> Preparation: ...

    @cached_property
    def initial_file(self) -> Path | None:
        """The weights that the trained part starts from, downloaded if need be."""
        return None

    @cached_property
    def inputs(self) -> NDArray:
        """What the trained part reads, one row for each image. Made on first use."""
        return self.store.array(self.preparation)

    @cached_property
    def pixels(self) -> Pixels:
        """The `inputs` of a whole network."""
        return Pixels(self.inputs, self.fast)
