"""A bias that all boxes share. The model learns it too, so only trusted boxes can show it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from labelworth.audit.drawn import Drawn
from labelworth.audit.matching import log_sides, same_objects
from labelworth.audit.regression import spread
from labelworth.dataset.boxes import Boxes
from labelworth.errors import LabelworthError

FEWEST_IMAGES = 3
REDRAWN = 20


@dataclass(frozen=True)
class SetBias:
    """The area of the set's boxes as a multiple of the trusted ones', with its 95% interval."""

    factor: float
    low: float
    high: float
    boxes: int
    images: int
    classes: list[str]
    """Those that it holds for."""

    @property
    def is_sure(self) -> bool:
        return not self.low <= 1 <= self.high


def set_bias(drawn: Drawn, trusted: Boxes) -> list[SetBias]:
    """One for all classes if several were redrawn and agree. Else one for each that was."""
    labels = drawn.boxes[drawn.used & drawn.sound]
    pairs = same_objects(labels, trusted)
    own = labels[pairs.first]
    ratios = (log_sides(own) - log_sides(trusted[pairs.second])).sum(axis=1)
    if (images := len(np.unique(own.image))) < FEWEST_IMAGES:
        raise LabelworthError(
            f"The trusted boxes match {len(own)} labels of their class, on {images} images. "
            f"It takes {FEWEST_IMAGES} images at least, and a few dozen boxes to be of use."
        )
    names, by_class = drawn.data.classes, {k: own.label == k for k in np.unique(own.label)}
    enough = {k: rows for k, rows in by_class.items() if len(set(own.image[rows])) >= FEWEST_IMAGES}
    if len(enough) > 1:
        means = [
            pd.Series(ratios[rows]).groupby(own.image[rows]).mean() for rows in enough.values()
        ]
        unlike = np.ptp([mean.mean() for mean in means]) > 0.05
        apart = unlike and not stats.f_oneway(*means).pvalue > 0.01  # NaN if all are exact
    else:
        apart = len(by_class) == 1
    if apart:
        return [_estimate(ratios[rows], own.image[rows], [names[k]]) for k, rows in enough.items()]
    return [_estimate(ratios, own.image, names)]


def _estimate(ratios: NDArray, image: NDArray, classes: list[str]) -> SetBias:
    images = len(np.unique(image))
    middle, limit = np.median(ratios), 3 * spread(ratios)
    ratios = ratios.clip(middle - limit, middle + limit)
    totals = pd.Series(ratios - ratios.mean()).groupby(image).sum()
    error = np.sqrt((totals**2).sum() * images / (images - 1)) / len(ratios)
    ends = ratios.mean() + np.array([0, -1, 1]) * stats.t.ppf(0.975, images - 1) * error
    factor, low, high = np.exp(ends).round(4).tolist()
    return SetBias(factor, low, high, len(ratios), images, classes)


def corrections(biases: list[SetBias]) -> dict[str, float]:
    """By class, the factor that areas are divided by."""
    return {name: bias.factor for bias in biases if bias.is_sure for name in bias.classes}


def to_redraw(drawn: Drawn) -> pd.DataFrame:
    """Images whose redrawing would show the bias: from each annotator and class in turn.

    Within those they are random. Suspect images would overstate it.
    """
    labels = drawn.data.labels[drawn.used & drawn.sound]
    shuffled = labels.drop_duplicates(["image", "class"]).sample(frac=1, random_state=0)
    turn = shuffled.groupby(["annotator", "class"]).cumcount().to_numpy()
    chosen = shuffled.iloc[np.argsort(turn, kind="stable")].drop_duplicates("image")[:REDRAWN]
    return chosen[["image", "annotator"]].assign(
        boxes=chosen["image"].map(labels["image"].value_counts())
    )
