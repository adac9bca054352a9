"""Random streams, textures and soft edges that both kinds of synthetic image are drawn with."""

import zlib

import numpy as np
from numpy.random import Generator
from PIL import Image


def stream(seed: int, purpose: str, index: int) -> Generator:
    """Random numbers that depend on these three values and on nothing drawn before."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), index])


def texture(rng: Generator, shape: tuple[int, ...], size: float, stretch: float = 1) -> np.ndarray:
    """Smooth (H, W) noise of mean 0 and SD near 1, in patches `size` px high.

    The patches are `stretch` times as wide as they are high.
    """
    height, width = shape
    knots = (int(height / size) + 2, int(width / (size * stretch)) + 2)
    coarse = Image.fromarray(1.2 * rng.standard_normal(knots, dtype=np.float32))
    return np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))


def ramp(distance: np.ndarray, width: float = 1.5) -> np.ndarray:
    """A soft edge: rises from 0 to 1 over `width`, and is 0.5 where `distance` is 0."""
    return (distance / width + 0.5).clip(0, 1)


def bump(distance: np.ndarray, width: float) -> np.ndarray:
    """A soft line or spot: 1 where `distance` is 0, and 1/e at `width` to either side."""
    return np.exp(-np.minimum(np.square(distance / width), 30))


def blend(below: np.ndarray, above: np.ndarray | float, cover: np.ndarray) -> np.ndarray:
    """`above` where `cover` is 1, and `below` where it is 0."""
    return below + (above - below) * cover


def to_bytes(brightness: np.ndarray) -> np.ndarray:
    """Brightness from 0 to 1 as uint8."""
    return (255 * brightness + 0.5).clip(0, 255).astype(np.uint8)
