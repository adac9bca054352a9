"""A whole timm network as a classifier, and what the probe shares with it."""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labelworth.classification.losses import weighted_cross_entropy
from labelworth.classification.settings import ClassifierSpec, Weighting
from labelworth.training.backbones import Backbone
from labelworth.training.checkpoints import Checkpoint
from labelworth.training.device import seeded, to_input
from labelworth.training.engine import Engine, placed
from labelworth.training.loop import Fit, OnEpoch, Weights, fit
from labelworth.training.optimisers import CosineAdamW
from labelworth.training.store import ImageStore, Preparation
from labelworth.training.trainable import Trainable
from labelworth.training.weights import timm_file

Embedder = Callable[[NDArray], NDArray]
_EMBEDDING = threading.Lock()
"""Campaigns pick side by side, on a card that their workers need too."""


class Classifier(Trainable):
    spec: ClassifierSpec

    def __init__(self, spec: ClassifierSpec, store: ImageStore, fast: bool = False) -> None:
        super().__init__(spec, store, fast)
        self.recipe = spec.recipe
        self.sizes = store.squared(self.recipe.image_size)

    @cached_property
    def preparation(self) -> Preparation:
        return Preparation(self.sizes)

    @cached_property
    def initial_file(self) -> Path | None:
        return timm_file(self.spec.backbone, self.recipe.weights)

    @cached_property
    def engine(self) -> Engine:
        fast = self.fast and not self.spec.frozen
        return Engine(_logits, self.recipe.batch, self.recipe.precision, fast)

    def fit(
        self,
        rows: NDArray,
        labels: NDArray,
        pool: NDArray,
        *,
        start: Weights | None,
        epochs: int,
        weighting: Weighting,
        seed: int,
        on_epoch: OnEpoch,
        checkpoint: Path | None = None,
    ) -> Fit:
        """Train on the images `rows`, from `start` or else from the initial weights.

        The last epoch is kept, since labels are too dear to set some aside for validation.
        """
        recipe, rng = self.recipe, np.random.default_rng(seed)
        # Batch norm cannot train on one image, so a last batch of one joins the batch before.
        cuts = range(recipe.batch, len(rows) - 1, recipe.batch)
        right: list[Tensor] = []

        def losses(epoch: int) -> Iterator[Tensor]:
            right.clear()
            order = rng.permutation(len(rows))
            targets = torch.from_numpy(labels[order]).long().to(self.device, non_blocking=True)
            batches = zip(np.split(rows[order], cuts), targets.tensor_split([*cuts]), strict=True)
            for batch, wanted in batches:
                logits = self.engine(model, self._batch(batch))
                right.append(logits.argmax(dim=1) == wanted)
                yield weighted_cross_entropy(logits, wanted, weighting)

        with seeded(seed):
            model = self.engine.model(self.restore(start) if start else self._untrained(pool))
            steps = epochs * (len(cuts) + 1)
            return fit(
                CosineAdamW(model, steps, recipe.lr, recipe.final_lr, recipe.weight_decay),
                losses,
                lambda _: {"train_accuracy": torch.cat(right).float().mean().item()},
                epochs,
                on_epoch,
                checkpoint=Checkpoint(checkpoint, rng, {}),
            )

    def restore(self, weights: Weights) -> nn.Module:
        model = self._build()
        model.load_state_dict(weights)
        return model.eval()

    @torch.no_grad()
    def probabilities(self, model: nn.Module) -> NDArray:
        """(images, classes) for every image of the store."""
        batches = map(self._batch, self._split(np.arange(len(self.sizes))))
        return torch.cat([model(batch).softmax(dim=1) for batch in batches]).cpu().numpy()

    def embedder(self, weights: Weights | None, pool: NDArray, seed: int) -> Embedder:
        """What the last layer reads, under `weights` or else under the initial weights."""
        with seeded(seed):
            model: Any = self.restore(weights) if weights else self._untrained(pool).eval()

        @torch.no_grad()
        def embed(rows: NDArray) -> NDArray:
            with _EMBEDDING:
                batches = (to_input(self.inputs[part]) for part in self._split(rows))
                return torch.cat([*map(model.embedded, batches)]).cpu().numpy()

        return embed

    @torch.no_grad()
    def classify(self, model: nn.Module, pixels: NDArray) -> NDArray:
        """(B, classes) for (B, H, W, 3) bytes that are not in the store."""
        return model(self._tensor(self.preparation.transform(pixels))).softmax(dim=1).cpu().numpy()

    @property
    def _batch_limit(self) -> int:
        return self.recipe.batch

    def _split(self, rows: NDArray) -> list[NDArray]:
        return np.split(rows, range(self._batch_limit, len(rows), self._batch_limit))

    def _batch(self, rows: NDArray) -> Tensor:
        return self.pixels[rows]

    def _tensor(self, inputs: NDArray) -> Tensor:
        return to_input(inputs)

    def _untrained(self, pool: NDArray) -> nn.Module:
        """The model before its first training. It may have seen the `pool`, without labels."""
        return self._build(self.initial_file)

    def _build(self, file: Path | None = None) -> nn.Module:
        spec, recipe = self.spec, self.recipe
        model = Backbone(spec.backbone, file, recipe.image_size, num_classes=len(spec.classes))
        return placed(model)


def _logits(model: nn.Module, batch: Tensor) -> Tensor:
    return model(batch).float()
