"""How each detector is trained."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from labelworth.dataset.boxes import areas
from labelworth.dataset.dataset import Dataset
from labelworth.settings import Count, Positive, Section
from labelworth.training.settings import Precision
from labelworth.training.weights import PRETRAINED, RESNET18, TimmName

PROBE = "probe"
YOLO_SIZES = {
    "yolov5": "nsmlx",
    "yolov8": "nsmlx",
    "yolov9": "tsmce",
    "yolov10": "nsmblx",
    "yolo11": "nsmlx",
    "yolo12": "nsmlx",
    "yolo26": "nsmlx",
}
SMALL_BOX = 20
"""Pixels that the probe's input gives to the side of a small box: two and a half cells."""
STRAY = 9

ImageSize = Annotated[int, Field(ge=64, multiple_of=32)]


def _known_detector(name: str) -> str:
    if name != PROBE and not (name and name[-1] in YOLO_SIZES.get(name[:-1], "")):
        families = ", ".join(f"{family}[{sizes}]" for family, sizes in YOLO_SIZES.items())
        raise ValueError(f"choose {PROBE} or one of {families}")
    return name


DetectorName = Annotated[str, AfterValidator(_known_detector)]


class ProbeRecipe(Section):
    backbone: TimmName = RESNET18
    weights: str = PRETRAINED
    image_size: Literal["auto"] | ImageSize = "auto"
    epochs: Count = 5
    steps: Literal["auto"] | Count = "auto"
    lr: Positive = 0.002


class YoloRecipe(Section):
    """The first paper's recipe. What it leaves open is YOLOv5's default."""

    weights: str = PRETRAINED
    image_size: ImageSize = 640
    epochs: Count = 300
    patience: Count = 100
    batch: Count = 16
    lr: Positive = 0.01
    mosaic: bool = True
    mirror: bool = True
    zoom: Annotated[float, Field(ge=0, lt=1)] = 0.5
    shift: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    colour: bool = True
    precision: Precision = "float32"


class DetectorSpec(Section):
    """All that it takes to build a detector again."""

    name: str
    classes: list[str]
    image_size: int
    initial_weights: str
    recipe: ProbeRecipe | YoloRecipe


def probe_image_size(data: Dataset) -> int:
    """The longer side at which nine tenths of every class's boxes keep `SMALL_BOX` pixels.

    Each class counts by itself, since a rare class of small objects is often the one that matters.
    A class of a few stray boxes does not. The size is at most that of the largest image, and is
    rounded up to a multiple of 32.
    """
    boxes, long_sides = data.boxes, data.sizes.max(axis=1)
    shares = np.sqrt(areas(boxes.xyxy)) / long_sides[boxes.image]
    classes = [shares[boxes.label == label] for label in np.unique(boxes.label)]
    small = min(np.quantile(own, 0.1) for own in [shares, *(c for c in classes if len(c) > STRAY)])
    return max(math.ceil(min(SMALL_BOX / small, long_sides.max()) / 32) * 32, 64)
