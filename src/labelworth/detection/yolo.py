"""YOLO: Ultralytics' model and loss in our loop, so that runs share their decoded images."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torchvision.ops import box_convert

from labelworth.dataset.boxes import Boxes
from labelworth.detection import ultralytics_models
from labelworth.detection.detector import SELECT_BY, Detector, Labeled, Proposals
from labelworth.detection.settings import YoloRecipe
from labelworth.detection.suppression import suppress
from labelworth.detection.yolo_loss import YoloLoss, heads
from labelworth.training.augment import Augmentation
from labelworth.training.checkpoints import Checkpoint
from labelworth.training.device import seeded, to_input
from labelworth.training.engine import Engine, placed
from labelworth.training.loop import Fit, OnEpoch, Weights, fit
from labelworth.training.optimisers import YoloSGD

PLAIN_EPOCHS = 10
"""The last epochs go without mosaic, if there are more than these."""
MIN_CONFIDENCE = 0.001
MAX_CANDIDATES = 3000
NMS_IOU = 0.7


class Yolo(Detector):
    @property
    def recipe(self) -> YoloRecipe:
        assert isinstance(self.spec.recipe, YoloRecipe)
        return self.spec.recipe

    @staticmethod
    def weights_file(name: str, recipe: YoloRecipe) -> Path | None:
        return ultralytics_models.checkpoint_file(name, recipe.weights)

    @cached_property
    def initial_file(self) -> Path | None:
        return self.weights_file(self.spec.name, self.recipe)

    @cached_property
    def engine(self) -> Engine:
        return Engine(heads, self.recipe.batch, self.recipe.precision, self.fast)

    def epoch_work(self, train: Labeled) -> int:
        """Images."""
        return len(train.rows)

    def fit(
        self,
        train: Labeled,
        validation: Labeled,
        seed: int,
        on_epoch: OnEpoch,
        checkpoint: Path | None = None,
    ) -> Fit:
        recipe, rng = self.recipe, np.random.default_rng(seed)
        with seeded(seed):
            model = self._build()
        if self.initial_file:
            ultralytics_models.start_from(model, self.spec.name, self.initial_file)
        model, side = self.engine.model(model), self.spec.image_size
        loss = YoloLoss(model, side, recipe.batch, static=self.fast)
        boxes = train.boxes[np.argsort(train.boxes.image, kind="stable")].resized(self.zoom)
        batches = math.ceil(len(train.rows) / recipe.batch)
        kinds = recipe.mosaic, recipe.mirror, recipe.zoom, recipe.shift, recipe.colour
        full = Augmentation(side, *kinds, recipe.batch if self.fast else None)

        def losses(epoch: int) -> Iterator[Tensor]:
            closing = 0 < recipe.epochs - PLAIN_EPOCHS <= epoch
            augment = replace(full, mosaic=False) if closing else full
            partners = rng.choice(train.rows, (len(train.rows), 3))
            tiles = np.column_stack([rng.permutation(train.rows), partners])
            for start in range(0, len(tiles), recipe.batch):
                batch = tiles[start : start + recipe.batch]
                images, shown = augment(self.pixels, self.sizes, boxes, batch, rng)
                yield loss(self.engine(model, images), shown, epoch)

        return fit(
            YoloSGD(model, recipe.epochs, batches, recipe.batch, recipe.lr),
            losses,
            lambda averaged: self.validate(averaged, validation),
            recipe.epochs,
            on_epoch,
            SELECT_BY,
            recipe.patience,
            Checkpoint(checkpoint, rng, {}),
        )

    def restore(self, weights: Weights) -> nn.Module:
        model = self._build()
        model.load_state_dict(weights)
        return model.eval()

    def _build(self) -> Any:
        spec = self.spec
        return placed(ultralytics_models.build(spec.name, len(spec.classes), self.recipe.epochs))

    def see(self, pixels: NDArray) -> Tensor:
        return to_input(pixels)

    def propose(self, model: nn.Module, seen: Tensor, centre: NDArray | None = None) -> Proposals:
        return Proposals(*(values.cpu() for values in _proposals(model, seen)))

    def _find(self, model: nn.Module, rows: NDArray) -> Iterator[Boxes]:
        for start in range(0, len(rows), self.recipe.batch):
            batch = rows[start : start + self.recipe.batch]
            xyxy, by_class = _proposals(model, self.pixels[batch])
            best, places = by_class.mT.flatten(1).topk(min(MAX_CANDIDATES, by_class[0].numel()))
            index, rank = (best > MIN_CONFIDENCE).nonzero().T
            place = places[index, rank]
            labels, anchors = place // xyxy.shape[1], place % xyxy.shape[1]
            yield suppress(batch, index, labels, xyxy[index, anchors], best[index, rank], NMS_IOU)


def _proposals(model: nn.Module, images: Tensor) -> Proposals:
    """Always in float32: bfloat16 would place the edges of a box only to about 2 px."""
    outputs = model(images)[0].mT  # (B, anchors, 4 + classes)
    return Proposals(box_convert(outputs[..., :4], "cxcywh", "xyxy"), outputs[..., 4:])
