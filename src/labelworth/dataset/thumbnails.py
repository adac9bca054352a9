"""Square grayscale thumbnails, in which a copy differs from its source by a rotation or mirror."""

from collections.abc import Iterable
from threading import Lock
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE = 48
"""Width and height of a thumbnail, in pixels."""
MIN_IMAGE_SIDE = 16
"""Smaller images have too few pixels to distinguish a copy from a similar image."""
MAX_DRAWING_LEVELS = 12
"""Images with so few gray levels are masks or drawings: distinct ones share all their detail."""
FILL_TOLERANCE = 12
"""Largest difference, in 8-bit levels, between the fill color and a JPEG-compressed fill pixel."""
_MASK_SIDE = 256
_ANGLES = np.radians(np.arange(0, 180, 0.5))
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class ThumbnailStore:
    """Thumbnails in a binary `file`, so that memory use does not grow with their count."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock, self._count = file, Lock(), 0

    def append(self, thumbnails: list[Image.Image]) -> range:
        """Write `thumbnails` and return their indices. Thread-safe."""
        with self._lock:
            start = self._count
            self._count += len(thumbnails)
            self._file.seek(start * SIDE**2)
            self._file.write(b"".join(thumbnail.tobytes() for thumbnail in thumbnails))
            return range(start, self._count)

    def read(self, indices: Iterable[int]) -> NDArray:
        """Return a uint8 array of shape (len(indices), SIDE, SIDE)."""
        buffer = bytearray()
        with self._lock:
            for index in indices:
                self._file.seek(index * SIDE**2)
                buffer += self._file.read(SIDE**2)
        return np.frombuffer(buffer, np.uint8).reshape(-1, SIDE, SIDE)


def create_thumbnails(image: Image.Image) -> list[Image.Image]:
    """Return up to three thumbnails of an RGB `image`.

    The whole image, stretched, is invariant to a change of aspect ratio. The central square
    of a non-square image is what a rotation on the same canvas preserves. The content of an
    expanded canvas matches the whole of its source.
    """
    gray = image.convert("L")
    if min(gray.size) < MIN_IMAGE_SIDE or gray.getcolors(MAX_DRAWING_LEVELS):
        return []
    (width, height), side = gray.size, min(gray.size)
    boxes = [(0.0, 0.0, float(width), float(height))]
    if abs(width - height) > 0.02 * side:
        left, top = (width - side) / 2, (height - side) / 2
        boxes.append((left, top, left + side, top + side))
    thumbnails = [_resize_region(gray, box) for box in boxes]
    if (corners := _find_rotated_content(image)) is not None:
        size = (min(side, 8 * SIDE),) * 2
        content = gray.transform(
            size, Image.Transform.QUAD, corners.ravel().tolist(), Image.Resampling.BILINEAR
        )
        thumbnails.append(_resize_region(content, None))
    return thumbnails


def _resize_region(gray: Image.Image, box: tuple[float, float, float, float] | None) -> Image.Image:
    return gray.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box, reducing_gap=3)


def _find_rotated_content(image: Image.Image) -> NDArray | None:
    """Return the (4, 2) corners of a rotated rectangle inscribed in a canvas of one fill color."""
    width, height = image.size
    colors = np.array([image.getpixel((x, y)) for x in (0, width - 1) for y in (0, height - 1)])
    if (colors.max(axis=0) - colors.min(axis=0)).max() > 2 * FILL_TOLERANCE:
        return None
    if max(image.size) > _MASK_SIDE:
        size = (min(width, _MASK_SIDE), min(height, _MASK_SIDE))
        image = image.resize(size, Image.Resampling.NEAREST)
    fill = colors.sum(axis=0) // 4
    levels = np.abs(np.arange(256) - fill[:, None]).ravel().tolist()
    difference = np.asarray(image.point(levels).convert("L"))
    mask = difference > FILL_TOLERANCE / 2
    if not _is_inscribed(mask):
        return None
    # Blur and JPEG ringing extend into the fill in proportion to the contrast of the edge.
    mask = difference > max(FILL_TOLERANCE / 2, np.quantile(difference[mask][::7], 0.25) / 2)
    return _fit_rectangle(mask, np.array([width, height]))


def _is_inscribed(mask: NDArray) -> bool:
    """Whether `mask` reaches each side of its canvas and covers less than half of the border."""
    margin = max(2, min(mask.shape) // 20)
    sides = [mask[:margin], mask[-margin:], mask.T[:margin], mask.T[-margin:]]
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return all(side.any() for side in sides) and bool(border.mean() < 0.5)


def _fit_rectangle(mask: NDArray, canvas_size: NDArray) -> NDArray | None:
    """Return the corners of the smallest centered rectangle around `mask`, if `mask` fills it."""
    rows = np.flatnonzero(mask.any(axis=1))
    first, last = mask[rows].argmax(axis=1), mask.shape[1] - 1 - mask[rows, ::-1].argmax(axis=1)
    pixel_size = canvas_size / mask.shape[::-1]
    outline = np.column_stack([np.concatenate([first, last]), np.tile(rows, 2)])
    points = (outline + 0.5) * pixel_size - canvas_size / 2
    outlier_count = len(points) // 25
    distances = np.abs(_DIRECTIONS.T @ points.T)
    extents = np.partition(distances, -outlier_count - 1)[:, -outlier_count - 1].reshape(2, -1)
    best = extents.prod(axis=0).argmin()
    mask_area = (last - first + 1).sum() * pixel_size.prod()
    if not 0.9 < mask_area / (4 * extents[:, best].prod() + 1) < 1.1:
        return None
    axes = _DIRECTIONS.T.reshape(2, -1, 2)[:, best] * extents[:, best, None]
    return canvas_size / 2 + np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) @ axes
