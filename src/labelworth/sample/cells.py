"""Synthetic cervical cells in the colours of a Papanicolaou stain.

Stains absorb light, so the picture is built as (3, H, W) optical density, in which translucent
layers add up. Lengths are in pixels.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from labelworth.sample.drawing import bump, ramp, stream, texture, to_bytes
from labelworth.sample.outlines import SHAPE, Outline, line

# The difficulty. A cell lies up to CLASS_OVERLAP of the way from its class to a look-alike, and
# the log of each trait then varies with an SD of TRAIT_SPREAD.
CLASS_OVERLAP = 0.25
TRAIT_SPREAD = 0.12

CELLS_PER_PATIENT = 20


class Traits(NamedTuple):
    """What tells the classes apart."""

    cell_radius: float
    nucleus_radius: float
    darkness: float  # optical density of the nucleus
    clumping: float  # of the chromatin, as a share of the darkness
    raggedness: float  # of the nucleus, as a share of its radius
    elongation: float  # length over width, less 1
    flatness: float  # 1 for a thin, folded polygon; 0 for a dense oval
    halo: float  # share of the stain that is cleared round the nucleus
    keratin: float  # chance of pink or orange cytoplasm, and not blue-green


CLASSES = {
    "superficial": Traits(38, 3.4, 1.5, 0.05, 0.04, 0.15, 1.0, 0.08, 0.85),
    "intermediate": Traits(36, 6.0, 0.75, 0.12, 0.03, 0.2, 0.9, 0.05, 0.15),
    "parabasal": Traits(21, 7.5, 0.8, 0.12, 0.03, 0.15, 0.1, 0.0, 0.1),
    "LSIL": Traits(34, 9.0, 1.1, 0.18, 0.08, 0.2, 0.7, 0.7, 0.45),
    "HSIL": Traits(17, 11.0, 1.25, 0.22, 0.11, 0.2, 0.25, 0.0, 0.15),
    "SCC": Traits(21, 11.5, 1.45, 0.36, 0.17, 0.8, 0.45, 0.0, 0.6),
}
LOOK_ALIKES = {
    "superficial": ["intermediate"],
    "intermediate": ["superficial", "parabasal", "LSIL"],
    "parabasal": ["intermediate", "HSIL"],
    "LSIL": ["intermediate", "HSIL"],
    "HSIL": ["parabasal", "SCC"],
    "SCC": ["HSIL"],
}
# Classes are dealt from shuffled copies of this deck, so that any small sample has them all.
DECK = np.repeat(list(CLASSES), [14, 13, 8, 7, 5, 3])

# Optical density in red, green and blue.
PINK, ORANGE, BLUE_GREEN, BLUE, PURPLE = np.array(
    [[0.12, 0.8, 0.48], [0.06, 0.62, 1.0], [0.95, 0.36, 0.38], [0.85, 0.5, 0.2], [0.85, 1.15, 0.5]],
    dtype=np.float32,
)[:, :, None, None]


def draw_cell(seed: int, index: int) -> tuple[np.ndarray, str]:
    """A (96, 96, 3) uint8 image, and the class of the cell at its centre."""
    deal, card = divmod(index, len(DECK))
    label = str(stream(seed, "deck", deal).permutation(DECK)[card])
    rng = stream(seed, "cell", index)

    density = _cell(rng, _vary(rng, label), SHAPE[0] / 2 + rng.normal(0, 2.5, 2))
    for _ in range(rng.integers(3)):
        neighbour = CLASSES[rng.choice(["superficial", "intermediate", "parabasal"])]
        density += 0.7 * _cell(rng, neighbour, _off_centre(rng, 50, 68))
    for _ in range(rng.poisson(1)):
        density += _leukocyte(rng, _off_centre(rng, 26, 52))
    density += _debris(rng, amount=rng.uniform(0, 1) + (0.6 if label == "SCC" else 0))
    return _photograph(rng, density, stream(seed, "stain", index // CELLS_PER_PATIENT)), label


def _vary(rng: Generator, label: str) -> Traits:
    """The traits of one cell of the class."""
    own, other = np.array([CLASSES[label], CLASSES[rng.choice(LOOK_ALIKES[label])]])
    mixed = own + rng.uniform(0, CLASS_OVERLAP) * (other - own)
    return Traits(*(mixed * rng.lognormal(0, TRAIT_SPREAD, mixed.shape)).tolist())


def _off_centre(rng: Generator, near: float, far: float) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi)
    return SHAPE[0] / 2 + rng.uniform(near, far) * np.array([np.cos(angle), np.sin(angle)])


def _cell(rng: Generator, traits: Traits, centre: np.ndarray) -> np.ndarray:
    """Optical density of one cell: its cytoplasm, any halo, and its nucleus."""
    heading = rng.uniform(0, np.pi)
    radius = max(traits.cell_radius, traits.nucleus_radius + 3)
    body = Outline(radius, traits.elongation, 0.03 + 0.05 * traits.flatness, traits.flatness)
    in_body = body.inside(rng, centre, heading)
    nucleus = Outline(traits.nucleus_radius, 0.15 + 0.5 * traits.elongation, traits.raggedness)
    shift = rng.normal(0, 0.08 * (radius - traits.nucleus_radius), 2)
    in_nucleus = nucleus.inside(rng, centre + shift, heading + rng.normal(0, 0.3))

    grain = texture(rng, SHAPE, 1.6)
    cytoplasm = _cytoplasm(rng, traits, in_body, centre) * (1 + 0.06 * grain)
    from_halo = in_nucleus + traits.nucleus_radius * rng.uniform(0.6, 1)
    cytoplasm *= 1 + min(traits.halo, 0.9) * (0.6 * bump(from_halo + 3, 4) - ramp(from_halo, 3))

    clumps = texture(rng, SHAPE, 1.5 + 5 * traits.clumping) + 0.5 * grain
    membrane = 0.25 * bump(in_nucleus - 0.8, 1)
    chromatin = traits.darkness * np.maximum(1 + traits.clumping * clumps + membrane, 0.2)
    cover = ramp(in_nucleus)
    return _dye(rng, traits) * (cytoplasm * (1 - 0.6 * cover)) + PURPLE * (chromatin * cover)


def _cytoplasm(
    rng: Generator, traits: Traits, inside: np.ndarray, centre: np.ndarray
) -> np.ndarray:
    """(H, W) thickness: flat cells are pale, with creases and an edge that is folded over."""
    thickness = 1 + 0.12 * texture(rng, SHAPE, 9) + 0.25 * bump(inside - 1, 1.5)
    wobble = texture(rng, SHAPE, 20)
    for _ in range(rng.poisson(2.5 * traits.flatness)):
        crease = line(rng, centre, rng.uniform(0.25, 0.8) * traits.cell_radius) + 1.5 * wobble
        thickness += rng.uniform(0.2, 0.6) * bump(crease, rng.uniform(0.8, 2)) * ramp(wobble, 2)
        wobble = wobble.T[::-1]
    if rng.random() < 0.6 * traits.flatness:
        thickness += 0.6 * ramp(line(rng, centre, 0.7 * traits.cell_radius) + wobble)
    return thickness * ramp(inside) * (rng.uniform(0.8, 1.2) * (0.75 - 0.33 * traits.flatness))


def _dye(rng: Generator, traits: Traits) -> np.ndarray:
    """(3, 1, 1) optical density of a unit of cytoplasm."""
    first, second = (PINK, ORANGE) if rng.random() < traits.keratin else (BLUE_GREEN, BLUE)
    return first + rng.random() ** 1.5 * (second - first)


def _leukocyte(rng: Generator, centre: np.ndarray) -> np.ndarray:
    """Optical density of a neutrophil: a small, pale disc with a lobed nucleus."""
    inside = Outline(rng.uniform(5, 6.5), 0.1, 0.04).inside(rng, centre, 0)
    lobes = ramp(inside - 1.8) * ramp(texture(rng, SHAPE, 2.6) + 0.4, 0.8)
    return BLUE * (0.25 * ramp(inside)) + PURPLE * (1.3 * lobes)


def _debris(rng: Generator, amount: float) -> np.ndarray:
    """Optical density of a film of mucus with specks in it."""
    film = np.maximum(texture(rng, SHAPE, 22), 0)
    specks = ramp(texture(rng, SHAPE, 2) + 0.6 * film - 3, 1)
    return (BLUE + PINK) * (amount * (0.04 * film + 0.25 * specks))


def _photograph(rng: Generator, density: np.ndarray, slide: Generator) -> np.ndarray:
    """Transmitted light as (H, W, 3) uint8. `slide` gives the stain cast of one patient."""
    strength = slide.uniform(0.8, 1.2) * slide.lognormal(0, 0.08, (3, 1, 1))
    lamp = slide.uniform(0.88, 0.95) + slide.normal(0, 0.012, (3, 1, 1))
    light = lamp.astype(np.float32) * np.exp(-strength.astype(np.float32) * density)
    defocus = 0.4 + rng.exponential(0.25)
    light = ndimage.gaussian_filter(light, defocus, axes=(1, 2), truncate=3)
    return to_bytes(light + 0.008 * rng.standard_normal(SHAPE, dtype=np.float32)).transpose(1, 2, 0)
