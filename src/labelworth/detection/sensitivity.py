"""Detection as clinicians report it: objects found against false alarms, at IoU 0.5."""

import numpy as np
from numpy.typing import NDArray

from labelworth.detection.metrics import Matches

FALSE_POSITIVE_RATES = 2.0 ** np.arange(-4, 4)
"""For each image. All but the first are the usual points of a FROC curve."""


def froc(matches: Matches, images: int) -> NDArray:
    """The share of all objects that is found, at each of `FALSE_POSITIVE_RATES`."""
    hit = matches.hits[:, 0]
    false_before = (~hit).cumsum()[hit]
    allowed = FALSE_POSITIVE_RATES * images
    return np.searchsorted(false_before, allowed, side="right") / len(matches.truth)


def by_image(matches: Matches, rows: NDArray, confidence: float) -> NDArray:
    """(images, 3): for each of `rows` its true boxes, those found, and its false positives."""
    sure, hit = matches.found.score >= confidence, matches.hits[:, 0]
    images = (matches.truth.image, *(matches.found.image[sure & side] for side in (hit, ~hit)))
    return np.column_stack([np.bincount(own, minlength=rows.max() + 1)[rows] for own in images])


def image_scores(counts: NDArray) -> dict[str, float]:
    """From `by_image`: the share of images with objects on which any is found, and false alarms."""
    boxes, found, false = counts.T
    return {
        "image_sensitivity": float(np.mean(found[boxes > 0] > 0)),
        "false_positives": float(false.mean()),
    }
