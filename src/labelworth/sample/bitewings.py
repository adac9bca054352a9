"""Synthetic bitewing radiographs, with calculus on the proximal surfaces of the teeth.

Lengths are in pixels, about ten to the millimetre. Opacity runs from 0 (air) to 1 (metal).
"""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from labelworth.sample.drawing import blend, bump, ramp, stream, texture, to_bytes
from labelworth.sample.teeth import Anatomy, Tooth, add_filling, row_of_teeth, tissues

# The difficulty: the opacity that the faintest and the plainest deposit add to their background.
CALCULUS_CONTRAST = (0.02, 0.16)

BITEWINGS_PER_PATIENT = 2
HEIGHT, WIDTH = SHAPE = (288, 384)
DEPOSIT_COUNT_SHARES = (0.15, 0.13, 0.2, 0.22, 0.17, 0.13)  # of images with 0, 1, ... deposits
BOX_SIDES = (9, 18)

Box = tuple[int, int, int, int]


def draw_bitewing(
    seed: int, index: int, contrast: tuple[float, float] = CALCULUS_CONTRAST
) -> tuple[np.ndarray, list[Box]]:
    """A (288, 384) uint8 image, and a tight pixel xyxy box round each deposit of calculus."""
    patient, view = divmod(index, BITEWINGS_PER_PATIENT)
    anatomy = Anatomy.random(stream(seed, "anatomy", patient))
    rng = stream(seed, "bitewing", index)

    along, below_bite = _bite_coordinates(rng, mirrored=view == 1)
    front = rng.uniform(-105, -55)
    upper = row_of_teeth(rng, anatomy, along, -below_bite, front + rng.uniform(8, 26))
    lower = row_of_teeth(rng, anatomy, along, below_bite, front)

    opacity = _jaws(rng, anatomy, np.abs(below_bite), upper + lower)
    boxes = _add_calculus(rng, upper + lower, opacity, contrast)
    return _expose(rng, opacity), boxes


def _bite_coordinates(rng: Generator, mirrored: bool) -> tuple[np.ndarray, np.ndarray]:
    """(H, W) maps of the distance along a tilted, curved bite line and below it, px."""
    y, x = np.indices(SHAPE, dtype=np.float32)
    x = (WIDTH / 2 - x) if mirrored else (x - WIDTH / 2)
    y = y - HEIGHT / 2 - rng.uniform(-10, 10)
    tilt = rng.uniform(-0.07, 0.07)
    below = y - tilt * x + rng.uniform(1e-4, 4e-4) * x**2 - 4
    roots_lean_back = rng.uniform(2e-4, 9e-4) * below**2
    return x + WIDTH / 2 + tilt * y - roots_lean_back, below


def _jaws(rng: Generator, anatomy: Anatomy, depth: np.ndarray, teeth: list[Tooth]) -> np.ndarray:
    """(H, W) opacity of gums, bone and teeth; `depth` is the distance from the bite line."""
    from_teeth = np.full(SHAPE, 99, dtype=np.float32)
    for tooth in teeth:
        from_teeth[tooth.window] = np.minimum(from_teeth[tooth.window], -tooth.inside)

    crest = 64 * anatomy.size + anatomy.bone_loss + 4 * texture(rng, SHAPE, 60)
    trabeculae = 0.5 - np.abs(texture(rng, SHAPE, 5, stretch=1.4)) + 0.5 * texture(rng, SHAPE, 3)
    bone = anatomy.bone_opacity + 0.04 * trabeculae + 0.025 * texture(rng, SHAPE, 28)
    lamina_dura, ligament = bump(from_teeth - 4, 1.8), bump(from_teeth - 1, 1.4)
    bone += 0.11 * lamina_dura - 0.15 * ligament + 0.05 * ramp(depth - crest - 30, 60)
    gums = 0.07 + 0.07 * ramp(depth - 60, 60)
    opacity = blend(gums, bone, ramp(depth - crest, 13))

    for tooth in teeth:
        behind = opacity[tooth.window]
        # Where two crowns overlap, the beam passes through both.
        own = tissues(rng, anatomy, tooth) + 0.2 * (behind - 0.1)
        opacity[tooth.window] = blend(behind, own, ramp(tooth.inside, 2))
    opacity += 0.01 * texture(rng, SHAPE, 9)
    for tooth in teeth:
        if rng.random() < anatomy.filling_rate:
            add_filling(rng, tooth, opacity)
    return opacity


def _add_calculus(
    rng: Generator, teeth: list[Tooth], opacity: np.ndarray, contrast: tuple[float, float]
) -> list[Box]:
    """Paint deposits into `opacity`, apart from each other and from the border; give the boxes."""
    wanted = rng.choice(len(DEPOSIT_COUNT_SHARES), p=DEPOSIT_COUNT_SHARES)
    surfaces = [(tooth, side) for tooth in teeth for side in (-1, 1)]
    boxes: list[Box] = []
    for choice in rng.permutation(len(surfaces)):
        if len(boxes) == wanted:
            break
        tooth, side = surfaces[choice]
        cover = np.zeros(SHAPE, dtype=np.float32)
        cover[tooth.window] = _spur(rng, tooth, side)
        for found in ndimage.find_objects((cover > 0.3).astype(np.uint8)):
            box = (found[1].start, found[0].start, found[1].stop, found[0].stop)
            if _fits(box, boxes):
                # Dense tissue already stops most of the beam, so a deposit adds less over it.
                opacity += rng.uniform(*contrast) * cover * (1.2 - 1.5 * opacity).clip(0.2, 1)
                boxes.append(box)
    return boxes


def _spur(rng: Generator, tooth: Tooth, side: int) -> np.ndarray:
    """Cover, 0 to 1, of a rough thorn or nodule that stands out from the tooth's neck."""
    half_height, reach = rng.uniform(5.5, 9), rng.uniform(9, 15)
    beyond = tooth.beyond(side)
    offset = tooth.depth - tooth.neck - rng.uniform(-2, 8) - rng.uniform(-0.3, 0.4) * beyond
    taper = 1 - (np.maximum(beyond, 0) / reach) ** rng.uniform(1.3, 3)
    inside = half_height * taper - np.abs(offset) + 0.8 * texture(rng, beyond.shape, 3.5)
    mottling = 1 + 0.08 * texture(rng, beyond.shape, 2.5)
    return ramp(np.minimum(inside, beyond + 1.5)) * mottling


def _fits(box: Box, others: list[Box], margin: int = 4) -> bool:
    """Whether the box has a usual size, and is `margin` px clear of the border and the others."""
    xmin, ymin, xmax, ymax = box
    sized = all(BOX_SIDES[0] <= side <= BOX_SIDES[1] for side in (xmax - xmin, ymax - ymin))
    in_view = min(xmin, ymin, WIDTH - xmax, HEIGHT - ymax) >= margin
    gaps = (max(x0 - xmax, xmin - x1, y0 - ymax, ymin - y1) for x0, y0, x1, y1 in others)
    return sized and in_view and all(gap >= margin for gap in gaps)


def _expose(rng: Generator, opacity: np.ndarray) -> np.ndarray:
    """The radiograph as uint8: blur, an uneven beam, a tone curve and grain."""
    image = ndimage.gaussian_filter(opacity, rng.uniform(0.6, 1.1))
    image *= rng.uniform(0.88, 1.08) + 0.035 * texture(rng, SHAPE, 200)
    image = image.clip(0, None) ** rng.uniform(0.85, 1.25)
    return to_bytes(image + rng.uniform(0.01, 0.022) * texture(rng, SHAPE, 1.3))
