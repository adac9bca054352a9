"""Random outlines for synthetic cells, as (96, 96) maps of signed distance in pixels."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

SHAPE = (96, 96)

_Y, _X = np.arange(SHAPE[0], dtype=np.float32)[:, None], np.arange(SHAPE[1], dtype=np.float32)
_ANGLES = np.linspace(-np.pi, np.pi, 361)
_ORDERS = np.arange(2, 10)[:, None]
_WAVES = np.concatenate([np.cos(_ORDERS * _ANGLES), np.sin(_ORDERS * _ANGLES)]) / np.tile(
    _ORDERS, (2, 1)
)


@dataclass(frozen=True)
class Outline:
    """A family of closed curves, from an oval to a polygon."""

    radius: float  # px
    elongation: float  # length over width, less 1
    raggedness: float  # as a share of the radius
    corners: float = 0  # 0 is round, 1 has straight sides

    def inside(self, rng: Generator, centre: np.ndarray, heading: float) -> np.ndarray:
        """Roughly the distance from one such curve, positive inside it.

        `centre` is (x, y), and `heading` is the direction of the long axis in radians.
        """
        stretch = math.sqrt(1 + self.elongation)
        length = _project(centre, heading) / stretch
        width = _project(centre, heading + math.pi / 2) * stretch
        degree = (np.arctan2(width, length) * (180 / math.pi) + 180.5).astype(np.intp)
        return self._radii(rng)[degree] - np.sqrt(length**2 + width**2)

    def _radii(self, rng: Generator) -> np.ndarray:
        """The radius at each degree from -180 to 180, px."""
        waves = (rng.standard_normal((len(_WAVES), 1)) * _WAVES).sum(axis=0)
        radii = np.exp(self.raggedness * waves)
        if self.corners:
            sides = rng.integers(5, 8)
            normals = (np.arange(sides) + rng.uniform(-0.25, 0.25, sides)) * 2 * np.pi / sides
            facing = np.cos(_ANGLES - normals[:, None]) / rng.uniform(0.85, 1, (sides, 1))
            radii *= facing.max(axis=0) ** -self.corners
        return (self.radius * radii).astype(np.float32)


def line(rng: Generator, centre: np.ndarray, distance: float) -> np.ndarray:
    """Distance beyond a line of random direction that passes `distance` px from `centre`."""
    return _project(centre, rng.uniform(0, 2 * math.pi)) - distance


def _project(centre: np.ndarray, heading: float) -> np.ndarray:
    """How far each pixel lies from `centre` in the direction `heading`."""
    x, y = centre.tolist()
    return (_X - x) * math.cos(heading) + (_Y - y) * math.sin(heading)
