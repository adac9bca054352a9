"""YOLO's loss: Ultralytics' own, or the same in shapes that a CUDA graph can capture."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from labelworth.dataset.boxes import Boxes, centres, sides
from labelworth.detection.static_loss import Rules, static_loss
from labelworth.training.device import upload
from labelworth.training.engine import compiled

Head = tuple[Tensor, Tensor]
"""The logits of the boxes (B, 4 * bins, anchors), and of the classes (B, classes, anchors)."""
FEWEST_SLOTS = 32
"""An image's boxes are padded to this times a power of four, so that few shapes are compiled."""


def heads(model: Any, images: Tensor) -> list[Head]:
    """Some models have a second head, which learns to give each object one box alone."""
    outputs = model(images)
    both = [outputs["one2many"], outputs["one2one"]] if "one2one" in outputs else [outputs]
    return [(head["boxes"].float(), head["scores"].float()) for head in both]


class YoloLoss:
    def __init__(self, model: Any, side: int, batch: int, static: bool) -> None:
        self.criterion, self.side, self.batch = model.init_criterion(), side, batch
        self.full = compiled(static_loss) if static else None
        two = hasattr(self.criterion, "one2one")
        self.parts = [self.criterion.one2many, self.criterion.one2one] if two else [self.criterion]
        self.rules = [*map(Rules.of, self.parts)]
        self.grids = [int(side // stride) for stride in self.rules[0].strides]

    def __call__(self, outputs: list[Head], boxes: Boxes, epoch: int) -> Tensor:
        """`boxes` are in pixels, and numbered by position in the batch."""
        boxes = boxes[np.argsort(boxes.image, kind="stable")]
        first = self.criterion.decay(epoch) if len(self.parts) == 2 else 1
        losses = self._static(outputs, boxes) if self.full else self._stock(outputs, boxes)
        pairs = zip(losses, (first, 1 - first), strict=False)
        return torch.stack([share * loss for loss, share in pairs]).sum()

    def _stock(self, outputs: list[Head], boxes: Boxes) -> list[Tensor]:
        cxcywh = np.hstack([centres(boxes.xyxy), sides(boxes.xyxy)]) / self.side
        columns = {"batch_idx": boxes.image, "cls": boxes.label, "bboxes": cxcywh}
        targets = {name: torch.from_numpy(values).float() for name, values in columns.items()}
        shapes = [outputs[0][0].new_empty(0, 0, grid, grid) for grid in self.grids]
        return [
            part.loss({"boxes": box, "scores": scores, "feats": shapes}, targets)[0].sum()
            for part, (box, scores) in zip(self.parts, outputs, strict=True)
        ]

    def _static(self, outputs: list[Head], boxes: Boxes) -> list[Tensor]:
        count, slots = len(outputs[0][0]), FEWEST_SLOTS
        slot = np.arange(len(boxes)) - np.searchsorted(boxes.image, boxes.image)
        while slots <= slot.max(initial=0):
            slots *= 4
        truth = np.full((count, slots, 5), -1, dtype=np.float32)
        truth[boxes.image, slot] = np.column_stack([boxes.xyxy, boxes.label])
        loss = self.full if self.full and count == self.batch else static_loss
        scored = partial(loss, truth=upload(truth), side=self.side)
        return [scored(*head, rules) for head, rules in zip(outputs, self.rules, strict=True)]
