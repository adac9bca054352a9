"""The kinds of noise. Each takes accurate boxes, a level and a seed, and returns a label table.

A kind need not keep its boxes inside the image: `corrupt` clips them, and counts what that did.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from labelworth.dataset.boxes import scale_area, sides
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.tables import CORNERS
from labelworth.errors import LabelworthError

ANNOTATORS = np.array(["simulated-accurate", "simulated-large", "simulated-small"])


def consistent(data: Dataset, alpha: float, seed: int) -> pd.DataFrame:
    """Every box at `alpha` times its area (section 2.3.1 of the first paper)."""
    return _scaled(data, alpha)


def inconsistent(data: Dataset, delta: float, seed: int) -> pd.DataFrame:
    """Three annotators, at 1, 1 + `delta` and 1 - `delta` times the area (section 2.3.2).

    Each has a third of the images, and the same third at every `delta`.
    """
    third = np.random.default_rng(seed).permutation(len(data.images))[data.label_rows] % 3
    alphas = np.array([1, 1 + delta, 1 - delta])
    return _scaled(data, alphas[third]).assign(annotator=ANNOTATORS[third])


def missing(data: Dataset, share: float, seed: int) -> pd.DataFrame:
    """That share of the boxes is left out."""
    return data.labels[~_chosen(data, share, np.random.default_rng(seed))]


def spurious(data: Dataset, share: float, seed: int) -> pd.DataFrame:
    """That share of the boxes gets a twin at a random place on its image."""
    rng = np.random.default_rng(seed)
    chosen, side = _chosen(data, share, rng), sides(data.boxes.xyxy)
    start = rng.random(side.shape) * (data.sizes[data.label_rows] - side)
    return pd.concat([data.labels, _with_corners(data, np.hstack([start, start + side]))[chosen]])


def shifted(data: Dataset, share: float, seed: int) -> pd.DataFrame:
    """Every box is moved by that share of its sides, in a random direction."""
    angle, xyxy = (
        np.random.default_rng(seed).uniform(0, 2 * np.pi, len(data.labels)),
        data.boxes.xyxy,
    )
    shift = share * sides(xyxy) * np.column_stack([np.cos(angle), np.sin(angle)])
    return _with_corners(data, xyxy + np.tile(shift, 2))


def jittered(data: Dataset, share: float, seed: int) -> pd.DataFrame:
    """Each edge of every box is moved by itself, with an SD of that share of the box's side."""
    xyxy = data.boxes.xyxy
    moved = xyxy + np.random.default_rng(seed).normal(0, share, xyxy.shape) * np.tile(
        sides(xyxy), 2
    )
    return _with_corners(data, np.sort(moved.reshape(-1, 2, 2), axis=1).reshape(-1, 4))


def swapped(data: Dataset, share: float, seed: int) -> pd.DataFrame:
    """That share of the boxes gets another class, at random."""
    rng, count = np.random.default_rng(seed), len(data.classes)
    if count < 2:
        raise LabelworthError("noise.swapped needs boxes of two classes or more.")
    steps = _chosen(data, share, rng) * rng.integers(1, count, len(data.labels))
    return data.labels.assign(
        **{"class": np.array(data.classes)[(data.label_classes + steps) % count]}
    )


def _chosen(data: Dataset, share: float, rng: np.random.Generator) -> NDArray:
    """A larger share holds the boxes of every smaller one."""
    return rng.permutation(len(data.labels)) < round(share * len(data.labels))


def _with_corners(data: Dataset, xyxy: NDArray) -> pd.DataFrame:
    return data.labels.assign(**dict(zip(CORNERS, xyxy.T, strict=True)))


def _scaled(data: Dataset, alpha: ArrayLike) -> pd.DataFrame:
    return _with_corners(data, scale_area(data.boxes.xyxy, alpha))


KINDS: dict[str, Callable[[Dataset, float, int], pd.DataFrame]] = {
    "consistent": consistent,
    "inconsistent": inconsistent,
    "missing": missing,
    "spurious": spurious,
    "shifted": shifted,
    "jittered": jittered,
    "swapped": swapped,
}
