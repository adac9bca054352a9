"""Box geometry. Every box is (xmin, ymin, xmax, ymax) in pixels, in arrays of shape (N, 4)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MIN_SIDE = 1.0
"""A box with a side below this many pixels has vanished."""


@dataclass(frozen=True)
class Boxes:
    """Boxes on many images. Labels have a score of 1."""

    image: NDArray  # (N,) rows of the image table
    label: NDArray  # (N,) positions in the class list
    xyxy: NDArray  # (N, 4)
    score: NDArray  # (N,)

    def __len__(self) -> int:
        return len(self.image)

    def __getitem__(self, rows: NDArray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def on(self, images: NDArray) -> Self:
        return self[np.isin(self.image, images)]

    def resized(self, factors: NDArray) -> Self:
        """The boxes after each image is resized by its row of `factors` (images, 2)."""
        xyxy = self.xyxy * np.tile(factors[self.image], 2)
        return type(self)(self.image, self.label, xyxy, self.score)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def sides(xyxy: NDArray) -> NDArray:
    return xyxy[:, 2:] - xyxy[:, :2]


def centres(xyxy: NDArray) -> NDArray:
    return (xyxy[:, :2] + xyxy[:, 2:]) / 2


def areas(xyxy: NDArray) -> NDArray:
    return sides(xyxy).prod(axis=1)


def vanished(xyxy: NDArray) -> NDArray:
    return sides(xyxy).min(axis=1) < MIN_SIDE


def scale_area(xyxy: NDArray, alpha: ArrayLike) -> NDArray:
    """Multiply each area by `alpha` about the centre: both sides grow by its square root."""
    growth = sides(xyxy) * (np.sqrt(np.reshape(alpha, (-1, 1))) - 1) / 2
    return xyxy + np.hstack([-growth, growth])


def clip(xyxy: NDArray, sizes: ArrayLike) -> NDArray:
    """Cut boxes to images of `sizes`: one (width, height), or one for each box."""
    return np.clip(xyxy, 0, np.tile(sizes, 2))


def paired_iou(first: NDArray, second: NDArray) -> NDArray:
    """Intersection over union of row i of `first` with row i of `second`."""
    extent = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    overlap = extent.clip(min=0).prod(axis=1)
    return overlap / (areas(first) + areas(second) - overlap)


def move_to_other_images(boxes: Boxes, rows: NDArray, sizes: NDArray, seed: int) -> Boxes:
    """Return `boxes` with each image's moved to another of `rows`, at the same relative position.

    A score against these is the chance level: what a model gets for knowing where boxes usually
    are, without looking at the image.

    Args:
        rows: The images to permute, in one random cycle. They include those of all `boxes`.
        sizes: (images, 2), the width and height of every image.
    """
    cycle, targets = np.random.default_rng(seed).permutation(rows), np.arange(len(sizes))
    targets[cycle] = np.roll(cycle, 1)
    return replace(boxes.resized(sizes[targets] / sizes), image=targets[boxes.image])
