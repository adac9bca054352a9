"""What is explained: a score of the image, as a function of the cells that are shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torchvision.ops import box_iou

from labelworth.classification.classifier import Classifier
from labelworth.dataset.boxes import centres
from labelworth.detection.detector import Detector, Proposals
from labelworth.explain.scene import Scene


@dataclass(frozen=True)
class Game:
    scene: Scene
    """The part of the image that can affect the scores."""
    judge: Callable[[NDArray], NDArray]
    """From (B, H, W, 3) bytes to (B, outputs) scores."""

    def __call__(self, shown: NDArray) -> NDArray:
        """(N, outputs) for `shown` (N, players)."""
        with torch.no_grad():
            return np.concatenate([*map(self.judge, self.scene.showing(shown))], dtype=float)


@dataclass(frozen=True)
class Detection:
    """A box that a model finds, in the pixels of its input."""

    model: nn.Module
    label: int
    xyxy: NDArray


def class_game(classifier: Classifier, model: nn.Module, scene: Scene, label: int) -> Game:
    """The probability of the class `label`."""
    return Game(scene, lambda pixels: classifier.classify(model, pixels)[:, [label]])


def detection_game(detector: Detector, scene: Scene, detections: Sequence[Detection]) -> Game:
    """For each detection, the confidence times the IoU of the box that matches it best.

    The models see the same images, so a frozen backbone runs once for all of them.
    """
    canvas, size = np.array(scene.cells.shape[::-1]), detector.sizes[0]
    whole = detector.see(scene.pixels[None].copy())
    points = []
    for found in detections:  # the centre of the box before it was cut to the image
        with torch.no_grad():
            proposals = detector.propose(found.model, whole)
        best = _agreement(proposals, found, np.zeros(2), size)[0].argmax()
        points.append(centres(proposals.xyxy[0].numpy())[best])
    windows = np.array([detector.window(point, canvas) for point in points])
    origin, end = windows[:, :2].min(axis=0), windows[:, 2:].max(axis=0)

    def judge(pixels: NDArray) -> NDArray:
        seen = detector.see(pixels)
        scores = [
            _agreement(detector.propose(found.model, seen, point - origin), found, origin, size)
            for found, point in zip(detections, points, strict=True)
        ]
        return np.column_stack([score.amax(dim=1).numpy() for score in scores])

    return Game(scene.within(np.append(origin, end)), judge)


def _agreement(proposals: Proposals, found: Detection, origin: NDArray, size: NDArray) -> Tensor:
    """(B, K): confidence times IoU, of proposals made in a window that starts at `origin`."""
    shift, limit, box = map(proposals.xyxy.new_tensor, ([*origin] * 2, [*size] * 2, found.xyxy))
    xyxy = (proposals.xyxy + shift).clamp(min=0).minimum(limit)
    iou = box_iou(xyxy.flatten(0, 1), box[None]).view(xyxy.shape[:2])
    return proposals.scores[..., found.label] * iou
