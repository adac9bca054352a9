"""Which of a source's images belong together, by all that the source says of them."""

from functools import reduce

import numpy as np
import pandas as pd

from labelworth.dataset.dicom import first_of_patient
from labelworth.dataset.groups import (
    find_default_groups,
    join_groups,
    named_groups,
    normalize_group_names,
)
from labelworth.formats import Export


def group_images(
    sides: list[Export], joined: Export, group_by: str | None
) -> tuple[pd.Series, str]:
    """By `group_by` where it fits. Else images that share any usual column or a DICOM patient."""
    names = joined.images["image"]
    named = [named_groups(side.images, group_by) if group_by else None for side in sides]
    by_default = np.repeat([groups is None for groups in named], [len(s.images) for s in sides])
    # A group keeps the name that it has, since even a hash of a patient's number gives it away.
    files = [joined.root / n if usual else None for n, usual in zip(names, by_default, strict=True)]
    patients = pd.Series(first_of_patient(files))
    has_patient = patients.duplicated(keep=False).to_numpy()
    side_groups: list[pd.Series] = []
    reasons = []
    for side, groups in zip(sides, named, strict=True):
        rows = slice(start := sum(map(len, side_groups)), start + len(side.images))
        groupings = {str(group_by): groups}
        if groups is None:
            groupings = find_default_groups(side.images, has_patient[rows])
        reasons += [f"'{column}'" for column in groupings]
        first_grouping = next(iter(groupings.values()), names[rows])
        side_groups.append(reduce(_join_spellings, groupings.values(), first_grouping))
    groups = pd.concat(side_groups, ignore_index=True)
    if reasons:  # also across the two sides
        groups = _join_spellings(groups, groups)
    if has_patient.any():
        groups = join_groups(groups, patients)
        reasons.append("the patients that the DICOM files name")
    if not reasons:
        return groups, "Not grouped: if images share a patient or slide, set data.group_by."
    return groups, f"Grouped by {' and '.join(dict.fromkeys(reasons))}."


def _join_spellings(groups: pd.Series, keys: pd.Series) -> pd.Series:
    return join_groups(groups, normalize_group_names(keys))
