"""Ways to cut an image (H, W, 3) into cells. Each gives (H, W) cell numbers, counted from 0."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray


def grid(pixels: NDArray, side: int) -> NDArray:
    """`side` rows and `side` columns, as in the first paper."""
    rows, columns = (np.arange(length) * side // length for length in pixels.shape[:2])
    return rows[:, None] * side + columns


def slic(pixels: NDArray, side: int) -> NDArray:
    """About `side` squared cells that follow the image's edges."""
    from skimage.segmentation import slic

    return slic(pixels, n_segments=side**2, sigma=1, start_label=0)


SUPERPIXELS: dict[str, Callable[[NDArray, int], NDArray]] = {"grid": grid, "slic": slic}
