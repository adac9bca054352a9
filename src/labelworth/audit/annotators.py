"""How each annotator's boxes differ from the median annotator's.

A model that never saw an image says how large its objects are, whoever drew them. So the log size
of a label is its annotator's effect, plus that of its class and fold, plus a slope times the
predicted log size. An object that two people drew gives their difference directly.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from labelworth.audit.comparisons import Comparisons, compare
from labelworth.audit.drawn import Drawn
from labelworth.audit.matching import log_sides, shifts
from labelworth.audit.regression import against_median, margins, robust_fit, spread
from labelworth.dataset.boxes import Boxes

FACTORS = {"area": (1, 1), "width": (1, 0), "height": (0, 1), "aspect": (1, -1)}
"""Each as a sum of the log width and the log height."""
OFFSETS = ("x_offset", "y_offset")
COLUMNS = ["annotator", "area_factor", "low", "high", "boxes", "matched"]
COLUMNS += [f"{n}_{end}" for n in [*FACTORS][1:] for end in ("factor", "low", "high")]
COLUMNS += [f"{name}{end}" for name in OFFSETS for end in ("", "_low", "_high")]
FEWEST_GROUPS = 5


def annotator_table(drawn: Drawn, found: Boxes) -> pd.DataFrame:
    """A row for each named annotator. Those who cannot be compared have no factor."""
    seen = compare(drawn, found)
    named = np.flatnonzero(drawn.people != "")
    table = pd.DataFrame({"annotator": drawn.people, "boxes": np.bincount(drawn.person)})
    table["matched"] = np.bincount(seen.person, minlength=len(table))
    people = _comparable(seen, named)
    if len(people) > 1:
        seen = seen[np.isin(seen.person, people) & np.isin(seen.other_person, [*people, -1])]
        table = table.join(_effects(seen, people).set_axis(people))
    table = table.rename(columns={"area_low": "low", "area_high": "high"})
    return table.reindex(index=named, columns=COLUMNS).reset_index(drop=True)


def image_spread(drawn: Drawn, found: Boxes) -> float:
    """An upper 95% bound of the SD of log area that an image's boxes share.

    The model's own errors are in it too. NaN if too few images have several matched boxes.
    """
    seen = compare(drawn, found)
    seen = seen[seen.other_person < 0]
    drawn_area, predicted = (
        _centred(log_sides(b).sum(axis=1), seen.stratum) for b in (seen.own, seen.other)
    )
    residuals = drawn_area - _slopes(drawn_area, predicted)[0] * predicted
    limit = 3 * spread(residuals) if len(residuals) else 0
    by_image = pd.Series(residuals.clip(-limit, limit)).groupby(seen.own.image)
    pair_counts = by_image.size() * (by_image.size() - 1)
    if (image_count := (pair_counts > 0).sum()) < FEWEST_GROUPS:
        return np.nan
    # The mean product of two residuals of one image is the variance that they share.
    products = by_image.sum() ** 2 - (by_image.obj**2).groupby(seen.own.image).sum()
    variance = products.sum() / pair_counts.sum()
    error = np.linalg.norm(products - variance * pair_counts) / pair_counts.sum()
    return float(np.sqrt(max(variance, 0) + stats.t.ppf(0.95, image_count - 1) * error))


def _comparable(seen: Comparisons, named: NDArray) -> NDArray:
    """The most annotators who have groups enough, and are linked by strata or by shared images."""
    people = named[_group_counts(seen, named) >= FEWEST_GROUPS]
    seen = seen[np.isin(seen.person, people) & np.isin(seen.other_person, [*people, -1])]
    if not len(seen.person):
        return people[:0]
    partner = np.where(seen.other_person < 0, people.max() + 1 + seen.stratum, seen.other_person)
    nodes = max(partner.max(), people.max()) + 1
    links = sparse.coo_array((np.ones(len(partner)), (seen.person, partner)), (nodes, nodes))
    part = connected_components(links, directed=False)[1][people]
    return people[part == np.bincount(part).argmax()]


def _group_counts(seen: Comparisons, people: NDArray) -> NDArray:
    theirs = ((seen.person == person) | (seen.other_person == person) for person in people)
    return np.array([len(np.unique(seen.group[own])) for own in theirs], dtype=int)


def _effects(seen: Comparisons, people: NDArray) -> pd.DataFrame:
    count, direct, rows = len(people), seen.other_person >= 0, np.arange(len(seen.person))
    columns = [np.searchsorted(people, seen.person)]
    columns += [np.where(direct, np.searchsorted(people, seen.other_person), count + seen.stratum)]
    entries = np.append(np.ones(len(rows)), np.where(direct, -1, 1))
    shape = (len(rows), count + seen.stratum.max() + 1)
    design = sparse.csr_array((entries, (np.tile(rows, 2), np.concatenate(columns))), shape)
    kinds, clusters = np.where(direct, -1, seen.own.label), _group_counts(seen, people)
    # A class with few boxes has no scale of its own.
    kinds = np.where(pd.Series(kinds).groupby(kinds).transform("size") < 30, -2 - direct, kinds)

    def fit(y: NDArray) -> tuple[NDArray, NDArray]:
        estimate = robust_fit(design, y, kinds, seen.group)
        return estimate.differences(count)[0], margins(estimate, clusters)

    found = {}
    for name, mix in FACTORS.items():
        own, other = log_sides(seen.own) @ mix, log_sides(seen.other) @ mix
        cells = (seen.person * shape[1] + seen.stratum)[~direct]
        slopes = _slopes(_centred(own[~direct], cells), _centred(other[~direct], cells))
        fits = [fit(own - np.where(direct, 1, slope) * other) for slope in slopes]
        # Where two annotators' objects truly differ in size, the slope's doubt counts in full.
        gap, chance = fit(np.where(direct, 0, other))
        (middle, margin), unlike = fits[1], np.abs(gap) > chance
        low = np.where(unlike, np.min([d - m for d, m in fits], axis=0), middle - margin)
        high = np.where(unlike, np.max([d + m for d, m in fits], axis=0), middle + margin)
        for end, values in {"factor": middle, "low": low, "high": high}.items():
            found[f"{name}_{end}"] = np.exp(against_median(values).clip(-9, 9))
    for name, (middle, margin) in zip(
        OFFSETS, map(fit, shifts(seen.own, seen.other).T), strict=True
    ):
        for end, values in {"": middle, "_low": middle - margin, "_high": middle + margin}.items():
            found[name + end] = against_median(values)
    return pd.DataFrame(found).round(4)


def _centred(values: NDArray, cells: NDArray) -> NDArray:
    values = values - pd.Series(values).groupby(cells).transform("median").to_numpy()
    return values.clip(-4 * spread(values), 4 * spread(values)) if len(values) else values


def _slopes(drawn: NDArray, predicted: NDArray) -> tuple[float, float, float]:
    """The least, a likely and the largest slope of true size on predicted size.

    A model pulls its sizes towards the mean, so without a slope large objects look overdrawn.
    Labels and predictions both have noise, so it lies between the two regressions' slopes.
    """
    if len(drawn) < 3 or not drawn.std() or not predicted.std():
        return 1, 1, 1
    ratio, agreement = drawn.std() / predicted.std(), max(np.corrcoef(drawn, predicted)[0, 1], 0.1)
    return ratio * agreement, ratio, ratio / agreement
