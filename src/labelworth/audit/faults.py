"""A score for each way in which a box can be wrong.

All kinds are scored by one question, so that they can share a list: what share of sound labels
looks as bad as this one? A score ranks, and is no probability.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, stats

from labelworth.audit.matching import REACH, Pairs, log_sides, same_objects, shifts
from labelworth.audit.regression import spread
from labelworth.dataset.boxes import Boxes, centres, clip, paired_iou, sides
from labelworth.dataset.tables import CORNERS, DECIMALS

NEW = ["new_class", *(f"new_{corner}" for corner in CORNERS)]
TOO_LARGE, TOO_SMALL, SHIFTED, WRONG_CLASS = "too large", "too small", "shifted", "wrong class"
MISSING, SPURIOUS, DUPLICATE, DEGENERATE = "missing", "spurious", "duplicate", "degenerate"
FAULTS = 0.005
"""A label scores a half if this share of sound ones looks as bad."""
TAILS = 6
"""Degrees of freedom of the model's errors."""
DOUBT = 0.7
"""They grow as its confidence falls, by this power."""
SHARED = 0.2
"""The part of their variance that the boxes of one image share."""
RANKED = 5
"""Without a model of the errors, a rank stands for that share: one in so many is sound."""
SAME_BOX = 0.8
LEAST_TRUST = 0.1


def box_faults(labels: Boxes, found: Boxes, sizes: NDArray, strata: NDArray) -> list[pd.DataFrame]:
    """A table for each kind. A label can be in several."""
    pairs = same_objects(labels, found)
    trust = _precision(found, pairs)
    return [
        *_geometry(labels, found, pairs, sizes, strata),
        *_presence(labels, found, trust),
        _missing(labels, found, trust, pairs),
        _duplicates(labels),
    ]


def fault_table(
    kind: str | NDArray, label: NDArray, score: NDArray | float, new: Boxes | None = None
) -> pd.DataFrame:
    """Without a `new` box, the repair is to remove the label."""
    table = pd.DataFrame({"label": label, "kind": kind, "score": score, "new_class": -1})
    if new is None:
        return table.assign(**dict.fromkeys(NEW[1:], np.nan))
    corners = dict(zip(NEW[1:], new.xyxy.astype(float).round(DECIMALS).T, strict=True))
    return table.assign(new_class=new.label, row=new.image, **corners)


def _suspicion(tail: NDArray) -> NDArray:
    return FAULTS / (FAULTS + tail)


def _precision(found: Boxes, pairs: Pairs) -> NDArray:
    """For each prediction, the share of those as confident in its class that have a label."""
    hit, trust = np.isin(np.arange(len(found)), pairs.second), np.zeros(len(found))
    for label in np.unique(found.label):
        own = np.flatnonzero(found.label == label)
        own = own[np.argsort(found.score[own])]
        trust[own] = optimize.isotonic_regression(hit[own].astype(float)).x
    return 0.8 * trust + 0.2 * found.score  # which also ranks those that the steps make equal


def _geometry(
    labels: Boxes, found: Boxes, pairs: Pairs, sizes: NDArray, strata: NDArray
) -> list[pd.DataFrame]:
    """Size and place against the prediction, in units of the model's usual error in that class."""
    own, other = labels[pairs.first], found[pairs.second]
    drawn, expected = log_sides(own), log_sides(other)
    alike = strata[pairs.first]
    alike = np.where(np.bincount(alike)[alike] >= 10, alike, -1 - own.label)
    expected += pd.DataFrame(drawn - expected).groupby(alike).transform("median").to_numpy()
    misfit, errors = (
        np.column_stack([(drawn - expected).sum(axis=1), shifts(own, other)]),
        np.ones((len(own), 3)),
    )
    for rows in (own.label == label for label in np.unique(own.label)):
        errors[rows] = [
            max(spread(e), 0.02) for e in (misfit[rows] if rows.sum() >= 10 else misfit).T
        ]
        errors[rows] *= (np.median(other.score[rows]) / other.score[rows, None]).clip(
            0.7, 9
        ) ** DOUBT
    size, shift = (
        _with_its_image(misfit[:, 0] / errors[:, 0], own.image),
        misfit[:, 1:] / errors[:, 1:],
    )

    def repaired(centre: NDArray, side: NDArray) -> Boxes:
        xyxy = clip(np.hstack([centre - side / 2, centre + side / 2]), sizes[own.image])
        return Boxes(own.image, own.label, xyxy, own.score)

    # A box of the wrong size keeps its centre, and a shifted one its size.
    resized, moved = (
        repaired(centres(own.xyxy), np.exp(expected)),
        repaired(centres(other.xyxy), sides(own.xyxy)),
    )
    kinds = np.where(misfit[:, 0] > 0, TOO_LARGE, TOO_SMALL)
    return [
        fault_table(kinds, pairs.first, _suspicion(2 * stats.t.sf(size, TAILS)), resized),
        fault_table(
            SHIFTED, pairs.first, _suspicion(stats.f.sf((shift**2).mean(axis=1), 2, TAILS)), moved
        ),
    ]


def _with_its_image(z: NDArray, image: NDArray) -> NDArray:
    """How far a size is off, by itself or as one of an image whose boxes are all off that way."""
    by_image = pd.Series(z.clip(-3, 3)).groupby(image)
    shared = (
        by_image.transform("mean") / np.sqrt(SHARED + (1 - SHARED) / by_image.transform("size"))
    ).to_numpy()
    return np.maximum(np.abs(z), shared * np.tanh(z))


def _presence(labels: Boxes, found: Boxes, trust: NDArray) -> list[pd.DataFrame]:
    """What the model sees at each label: its class, another, or nothing."""
    pairs, rows = Pairs.near(labels, found, 1.5 * REACH), np.arange(len(labels))
    overlap = paired_iou(labels.xyxy[pairs.first], found.xyxy[pairs.second])
    # Another class counts only where its box fits this label, and is not a neighbour's.
    seen = np.zeros((len(labels), max(labels.label.max(initial=0), found.label.max(initial=0)) + 1))
    fitting = trust[pairs.second] * (2 * overlap).clip(max=1)
    np.maximum.at(seen, (pairs.first, found.label[pairs.second]), fitting)
    own, seen[rows, labels.label] = seen[rows, labels.label], 0
    other = Boxes(labels.image, seen.argmax(axis=1), labels.xyxy, labels.score)

    # Any object counts by its centre, since the label's size may be wrong.
    anything, nearness = np.zeros(len(labels)), np.exp(-((pairs.distance / REACH) ** 2))
    np.maximum.at(anything, pairs.first, found.score[pairs.second] * nearness)
    by_class = pd.Series(anything).groupby(labels.label)
    usual = by_class.transform("median").to_numpy()
    unseen = (usual - anything).clip(min=0) / usual.clip(min=1e-6)
    return [
        fault_table(
            SPURIOUS, rows, unseen**2 * _suspicion(by_class.rank(pct=True).to_numpy() / RANKED)
        ),
        fault_table(WRONG_CLASS, rows, seen.max(axis=1, initial=0) * (1 - own), other),
    ]


def _missing(labels: Boxes, found: Boxes, trust: NDArray, pairs: Pairs) -> pd.DataFrame:
    """Confident predictions that no label, of any class, accounts for."""
    near, covered = Pairs.near(labels, found, 2 * REACH), np.zeros(len(found))
    np.maximum.at(
        covered, near.second, paired_iou(labels.xyxy[near.first], found.xyxy[near.second])
    )
    covered[pairs.second] = 1
    score = trust * (1 - (2 * covered) ** 2).clip(min=0)
    rows = np.flatnonzero(score >= LEAST_TRUST)
    twins = Pairs.near(found[rows], found[rows])
    first, second = rows[twins.first], rows[twins.second]
    same = paired_iou(found.xyxy[first], found.xyxy[second]) > 0.4
    rows = np.setdiff1d(rows, second[same & (score[first] > score[second])])
    rank = pd.Series(-score[rows]).groupby(found.label[rows]).rank().to_numpy()
    labeled = np.bincount(labels.label, minlength=found.label.max(initial=0) + 1)[found.label[rows]]
    suspicion = score[rows] * _suspicion(rank / labeled.clip(min=1) / RANKED)
    return fault_table(MISSING, np.full(len(rows), -1), suspicion, found[rows])


def _duplicates(labels: Boxes) -> pd.DataFrame:
    """The second of two boxes of one class that nearly coincide."""
    pairs = Pairs.near(labels, labels)
    alike = labels.label[pairs.first] == labels.label[pairs.second]
    pairs = pairs[alike & (pairs.first < pairs.second)]
    overlap = paired_iou(labels.xyxy[pairs.first], labels.xyxy[pairs.second])
    return fault_table(DUPLICATE, pairs.second[overlap > SAME_BOX], overlap[overlap > SAME_BOX])
