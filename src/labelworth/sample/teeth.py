"""The teeth of a synthetic bitewing: where they stand, their outlines and their tissues.

Lengths are in pixels, about ten to the millimetre. Opacity runs from 0 (air) to 1 (metal).
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator

from labelworth.sample.drawing import blend, bump, ramp, texture

# From front to back: a canine, two premolars and three molars.
WIDTHS = (68, 68, 72, 106, 100, 94)
FIRST_MOLAR = 3


@dataclass(frozen=True)
class Anatomy:
    """What the bitewings of one synthetic patient share."""

    size: float  # factor on all lengths
    neck_width: float  # as a share of the crown's width
    pulp_width: float  # likewise
    bone_loss: float  # from the neck down to the crest of the bone, px
    bone_opacity: float
    filling_rate: float  # share of the teeth

    @classmethod
    def random(cls, rng: Generator) -> Anatomy:
        return cls(
            size=rng.uniform(0.92, 1.08),
            neck_width=rng.uniform(0.68, 0.76),
            pulp_width=rng.uniform(0.26, 0.4),
            bone_loss=rng.uniform(17, 34),
            bone_opacity=rng.uniform(0.3, 0.42),
            filling_rate=rng.uniform(0, 0.35),
        )


@dataclass(frozen=True)
class Tooth:
    """One tooth, as maps of its own coordinates over the part of the image that it can reach."""

    window: tuple[slice, slice]
    across: np.ndarray  # from the long axis, px, signed
    depth: np.ndarray  # from the cusps towards the root, px
    half_width: np.ndarray  # of the outline at that depth, px
    inside: np.ndarray  # from the outline, px, negative outside
    width: float  # of the crown, px
    neck: float  # the depth at which the enamel ends, px
    molar: bool

    def beyond(self, side: int) -> np.ndarray:
        """Distance out from the proximal surface on `side` (-1 or 1), px."""
        return side * self.across - self.half_width


def row_of_teeth(
    rng: Generator, anatomy: Anatomy, along: np.ndarray, depth: np.ndarray, front: float
) -> list[Tooth]:
    """The teeth of one jaw that are in view, side by side from `along == front` backwards.

    `along` and `depth` are (H, W) maps: position along the bite line, and distance from it.
    """
    teeth = []
    for position, usual_width in enumerate(WIDTHS):
        width = usual_width * anatomy.size * rng.uniform(0.94, 1.06)
        from_axis = along - (front + width / 2)
        front += width + rng.uniform(-2.5, 1)
        reach = (np.abs(from_axis) < width / 2 + 14) & (depth > -8)
        if reach.any():
            rows, columns = np.flatnonzero(reach.any(axis=1)), np.flatnonzero(reach.any(axis=0))
            window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            molar = position >= FIRST_MOLAR
            teeth.append(_shape(rng, anatomy, window, from_axis, depth, width, molar))
    return teeth


def _shape(
    rng: Generator,
    anatomy: Anatomy,
    window: tuple[slice, slice],
    from_axis: np.ndarray,
    from_bite: np.ndarray,
    width: float,
    molar: bool,
) -> Tooth:
    """A bulging crown with cusps, a narrower neck, and one tapering root or two."""
    neck = anatomy.size * rng.uniform(58, 66)
    depth = from_bite[window] - rng.uniform(-2, 2)
    across = from_axis[window] - rng.normal(0, 0.04) * (depth - 0.4 * neck)

    waist = anatomy.neck_width + (0.06 if molar else -0.04)
    root = (waist - 0.01, waist - 0.1) if molar else (waist - 0.13, 0.25)
    profile = PchipInterpolator(
        neck * np.array([-0.3, 0.1, 0.4, 0.75, 1.05, 1.8, 3.2]),
        width / 2 * np.array([0.5, 0.9, 1, 0.92, waist, *root]),
    )
    steps = np.arange(-20, 200, 2)
    half_width = np.interp(depth, steps, profile(steps)).astype(np.float32)

    cusps = rng.uniform(1.75, 2.05) if molar else rng.uniform(0.8, 1.1)
    phase = np.pi * (cusps * across / width + (0 if molar else 0.5) + rng.normal(0, 0.05))
    biting_surface = (rng.uniform(6, 10) if molar else 14) * (1 - np.abs(np.sin(phase)))
    inside = _round_corner(half_width - np.abs(across), depth - biting_surface, 4)
    if molar:
        below_fork = depth - neck * rng.uniform(1.5, 1.65)
        gap = 2 * np.sqrt(np.maximum(below_fork, 0)) + np.minimum(below_fork, 0) - 2
        inside = np.minimum(inside, np.abs(across) - gap)
    return Tooth(window, across, depth, half_width, inside, width, neck, molar)


def _round_corner(first: np.ndarray, second: np.ndarray, radius: float) -> np.ndarray:
    """Distance inside two edges at once, with the corner between them rounded."""
    overlap = np.maximum(1 - np.abs(first - second) / (4 * radius), 0)
    return np.minimum(first, second) - radius * overlap**2


def tissues(rng: Generator, anatomy: Anatomy, tooth: Tooth) -> np.ndarray:
    """Opacity over the tooth's window: dentine, an enamel cap, pulp and cervical burn-out."""
    thickness = 1 - np.exp(-np.maximum(tooth.inside, 0) / 9)
    dentine = 0.42 + rng.uniform(0.15, 0.2) * thickness
    to_neck = (1 - tooth.depth / tooth.neck).clip(0, 1)
    cap = ramp(17 * to_neck**0.7 - 1.5 - tooth.inside, 5)
    enamel = cap * np.sqrt(to_neck).clip(0, 0.7) * (0.19 + 0.12 * thickness) + 0.14 * to_neck
    burn_out = bump(tooth.depth - tooth.neck - 6, 9) * bump(tooth.inside, 10)
    pulp = _pulp(rng, anatomy, tooth)
    return dentine + enamel - rng.uniform(0, 0.1) * burn_out - rng.uniform(0.14, 0.2) * pulp


def _pulp(rng: Generator, anatomy: Anatomy, tooth: Tooth) -> np.ndarray:
    """Cover, 0 to 1, of the pulp chamber and of a canal down each root."""
    level = tooth.depth / tooth.neck
    radius = anatomy.pulp_width * tooth.width / 2
    off_axis = np.abs(tooth.across + 1.2 * np.sin(3 * level + rng.uniform(0, 6)))
    if not tooth.molar:
        canal = 0.55 * radius * np.interp(level, [0.5, 0.65, 1, 1.6, 3], [-0.8, 0.5, 1, 0.6, 0.2])
        return ramp(canal - off_axis, 5)
    roof = tooth.depth - 0.66 * tooth.neck - 7 * bump(off_axis, 0.6 * radius)
    floor = 1.22 * tooth.neck - tooth.depth - 4 * bump(off_axis, 0.6 * radius)
    chamber = _round_corner(1.15 * radius - off_axis, np.minimum(roof, floor), 3.5)
    course = np.interp(level, [0.9, 1.7, 3], [0.7 * radius, 0.23 * tooth.width, 0.26 * tooth.width])
    canals = 0.75 * bump(off_axis - course, 3) * ramp(level - 1.05, 0.2)
    return np.maximum(ramp(chamber, 8), canals)


def add_filling(rng: Generator, tooth: Tooth, opacity: np.ndarray) -> None:
    """Paint a filling into the (H, W) `opacity`.

    Some run down a proximal surface and overhang it: a look-alike of calculus that gets no box.
    """
    rough = 1.2 * texture(rng, tooth.depth.shape, 10)
    floor = tooth.neck * rng.uniform(0.34, 0.48) - tooth.depth
    side = int(rng.choice([-1, 1]))
    walls = tooth.width * rng.uniform(0.18, 0.28) - np.abs(tooth.across)
    cavity = _round_corner(walls, floor, 4)
    outline = tooth.inside
    if rng.random() < 0.6:
        step = tooth.neck * rng.uniform(0.7, 0.95) - tooth.depth
        proximal = _round_corner(tooth.beyond(side) + rng.uniform(12, 18), step, 2)
        cavity = np.maximum(np.maximum(cavity, proximal), np.minimum(floor, side * tooth.across))
        outline = outline + rng.uniform(0, 10) * bump(step - 3, 6)
    cover = ramp(np.minimum(cavity + rough, outline))
    opacity[tooth.window] = blend(opacity[tooth.window], rng.uniform(0.88, 1), cover)
