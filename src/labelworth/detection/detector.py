"""What every detector does."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labelworth.dataset.boxes import Boxes, clip
from labelworth.detection.metrics import match
from labelworth.detection.settings import DetectorSpec
from labelworth.training.loop import Fit, Metrics, OnEpoch, Weights
from labelworth.training.store import ImageStore, Preparation
from labelworth.training.trainable import Trainable

SELECT_BY = "val_map50_95"
LARGEST_STRIDE = 32


@dataclass(frozen=True)
class Labeled:
    """Rows of the image store, and the boxes on them in the pixels of the files."""

    rows: NDArray
    boxes: Boxes


class Proposals(NamedTuple):
    """A model's boxes before any threshold or suppression, in the pixels of its input."""

    xyxy: Tensor  # (B, K, 4)
    scores: Tensor  # (B, K, classes)


class Detector(Trainable):
    spec: DetectorSpec
    trains = True
    """If not, `inputs` leaves out what only `fit` reads."""

    def __init__(self, spec: DetectorSpec, store: ImageStore, fast: bool = False) -> None:
        super().__init__(spec, store, fast)
        self.sizes = store.fitted(spec.image_size)
        self.zoom = self.sizes / store.sizes

    @staticmethod
    @abstractmethod
    def weights_file(name: str, recipe: Any) -> Path | None:
        """The weights that training starts from, downloaded if need be."""

    @cached_property
    def preparation(self) -> Preparation:
        return Preparation(self.sizes, LARGEST_STRIDE)

    @abstractmethod
    def fit(
        self,
        train: Labeled,
        validation: Labeled,
        seed: int,
        on_epoch: OnEpoch,
        checkpoint: Path | None = None,
    ) -> Fit:
        """Train, and keep the epoch that does best on `validation`.

        A training that was cut short goes on from the file `checkpoint`.
        """

    @abstractmethod
    def epoch_work(self, train: Labeled) -> int:
        """The work of an epoch on `train`, in any unit."""

    @abstractmethod
    def restore(self, weights: Weights) -> nn.Module:
        """The trained model, ready to `detect`."""

    @abstractmethod
    def see(self, pixels: NDArray) -> Tensor:
        """What the trained part reads, for (B, H, W, 3) bytes that are not in the store."""

    @abstractmethod
    def propose(self, model: Any, seen: Tensor, centre: NDArray | None = None) -> Proposals:
        """All proposals, or at least those that can stand for an object at `centre` (x, y)."""

    def window(self, centre: NDArray, canvas: NDArray) -> NDArray:
        """The corners of the part of a `canvas` (width, height) that decides those proposals."""
        return np.array([0, 0, *canvas])

    @abstractmethod
    def _find(self, model: Any, rows: NDArray) -> Iterator[Boxes]:
        """Detections batch by batch, in the pixels of the model's input."""

    @torch.no_grad()
    def detect(self, model: nn.Module, rows: NDArray) -> Boxes:
        """Scored boxes on the images `rows`, in the pixels of the files."""
        found = Boxes.join(list(self._find(model, rows))).resized(1 / self.zoom)
        return replace(found, xyxy=clip(found.xyxy, self.store.sizes[found.image]))

    def validate(self, model: nn.Module, validation: Labeled) -> Metrics:
        matches = match(self.detect(model, validation.rows), validation.boxes)
        metrics = matches.mean_ap() | {"confidence": matches.best_confidence()}
        return {f"val_{name}": value for name, value in metrics.items()}
