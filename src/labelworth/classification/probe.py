"""The probe: a linear layer on frozen features, which all runs share."""

from functools import cache, cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labelworth.classification.classifier import Classifier, Embedder
from labelworth.classification.linear_head import LinearHead
from labelworth.classification.self_training import (
    CALIBRATED_ON,
    Space,
    sample_unlabeled,
    self_train,
)
from labelworth.classification.settings import ClassifierSpec
from labelworth.training.backbones import Backbone, frozen
from labelworth.training.device import to_input, using_threads
from labelworth.training.loop import Fit, OnEpoch, Weights
from labelworth.training.store import ImageStore, Preparation


class Probe(Classifier):
    threads = 1  # its steps are too small to share out, so cores are better spent on more runs

    @cached_property
    def initial_file(self) -> None:
        return None

    @cached_property
    def preparation(self) -> Preparation:
        spec, recipe = self.spec, self.recipe

        @cache
        def backbone() -> Backbone:
            source = (spec.backbone, recipe.weights, spec.initial_weights)
            return frozen(*source, recipe.image_size, num_classes=0)

        def extract(pixels: NDArray) -> NDArray:
            return backbone().pooled(to_input(pixels)).cpu().numpy()

        return Preparation(self.sizes, 1, extract, [spec.backbone, spec.initial_weights])

    def seen(self, rows: NDArray, views: int) -> NDArray:
        """(rows, 1 + views, channels): the features of each image as it is, and then turned."""
        if not views:
            return self.inputs[rows, None]
        with using_threads(self.threads):
            turned = self.store.views(self.preparation, rows, views)
        return np.hstack([self.inputs[rows, None], turned])

    def self_train(
        self,
        rows: NDArray,
        seen: NDArray,
        labels: NDArray,
        pool: NDArray,
        *,
        classes: int,
        seed: int,
        on_epoch: OnEpoch,
    ) -> Fit:
        """Fit to what is `seen` of the images `rows`, and to the rest of the `pool`."""
        others = self.inputs[sample_unlabeled(pool, rows, seed)]
        return self_train(self.space(pool), seen, labels, classes, others, on_epoch)

    def space(self, pool: NDArray) -> Space:
        if (key := pool.tobytes()) not in self._spaces:
            features = self.inputs
            with using_threads(self.threads):  # its last digits depend on their number
                self._spaces[key] = Space.of(features, pool)
        return self._spaces[key]

    def embedder(self, weights: Weights | None, pool: NDArray, seed: int) -> Embedder:
        return lambda rows: self.space(pool)(self.inputs[rows]).numpy()

    def restore(self, weights: Weights) -> nn.Module:
        head = LinearHead(*weights["weight"].shape[::-1])
        head.load_state_dict(weights)
        return head.eval()

    @cached_property
    def _spaces(self) -> dict[bytes, Space]:
        return {}

    @property
    def _batch_limit(self) -> int:
        return 512  # they stay in the processor's cache

    def _batch(self, rows: NDArray) -> Tensor:
        return self._tensor(self.inputs[rows])

    def _tensor(self, inputs: NDArray) -> Tensor:
        return torch.from_numpy(inputs)

    def _untrained(self, pool: NDArray) -> nn.Module:
        head = LinearHead(self.inputs.shape[1], len(self.spec.classes))
        head.calibrate(self._batch(pool[:: len(pool) // CALIBRATED_ON + 1]))
        return head


def create_classifier(spec: ClassifierSpec, store: ImageStore, fast: bool = False) -> Classifier:
    return (Probe if spec.frozen else Classifier)(spec, store, fast)
