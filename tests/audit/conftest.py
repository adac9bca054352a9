"""Synthetic boxes, and a made-up model that sees them with noise and pulls sizes to the mean."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from labelworth.dataset.boxes import Boxes, centres, sides
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.tables import CORNERS, canonical


@pytest.fixture
def truth():
    """150 images with four boxes each. Images differ in the size of their objects."""
    rng, names = np.random.default_rng(0), [f"{number:03d}.png" for number in range(150)]
    centre = np.tile([(100, 100), (300, 100), (100, 300), (300, 300)], (150, 1))
    half = 20 * np.exp(rng.normal(0, 0.12, 150).repeat(4)[:, None] + rng.normal(0, 0.08, (600, 2)))
    labels = pd.DataFrame(np.hstack([centre - half, centre + half]), columns=CORNERS)
    labels = labels.assign(image=np.repeat(names, 4), annotator="", **{"class": ["a", "b"] * 300})
    images = pd.DataFrame({"image": names, "width": 400, "height": 400, "group": names})
    return Dataset(Path(), images, canonical(labels), ["a", "b"])


@pytest.fixture
def found(truth):
    rng, boxes = np.random.default_rng(1), truth.boxes
    half = 20 * (sides(boxes.xyxy) / 40) ** 0.6 * np.exp(rng.normal(0, 0.03, (600, 2)))
    centre = centres(boxes.xyxy) + rng.normal(0, 1, (600, 2))
    xyxy = np.hstack([centre - half, centre + half])
    return Boxes(boxes.image, boxes.label, xyxy, rng.uniform(0.7, 1, 600))
