"""Which images belong together, and so must stay on one side of every split."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from labelworth.dataset.patient_identifiers import normalize_identifier
from labelworth.dataset.sheets import column_key
from labelworth.errors import LabelworthError, refuse

REQUIRED_COLUMNS = {"group", "patient", "patientid", "slide", "slideid"}
"""Columns that are grouped by without a setting, as `column_key` spells them."""
PATIENT_COLUMNS = {"patient", "patientid", "patientno", "patientnumber", "mrn"}
PATIENT_COLUMNS |= {"subject", "subjectid", "participant", "participantid"}
FALLBACK_COLUMNS = {"caseid", "lesionid", "specimenid", "slidename", "wsiid"}
FALLBACK_COLUMNS |= {"patientname", "studyinstanceuid"}
"""These count where the patient is not known. Elsewhere they can be numbered within a patient."""


def find_default_groups(images: pd.DataFrame, has_patient: NDArray) -> dict[str, pd.Series]:
    """Return each image's group by each column that counts when the user names none.

    Outside `REQUIRED_COLUMNS`, an image whose value is empty or a placeholder is its own group.

    Args:
        has_patient: For each image, whether its DICOM header identifies its patient.
    """
    groups: dict[str, pd.Series | None] = {}
    for column in sorted(images, key=lambda name: column_key(name) in FALLBACK_COLUMNS):
        if (key := column_key(column)) not in REQUIRED_COLUMNS | PATIENT_COLUMNS | FALLBACK_COLUMNS:
            continue
        values = images[column].fillna("")
        is_serial = values.str.fullmatch(r"\d+|\w")  # in a table, `0` and `X` are real ids
        is_known = (is_serial | values.map(normalize_identifier).notna()).to_numpy()
        if key in FALLBACK_COLUMNS:
            is_known = is_known & ~has_patient
        elif key in PATIENT_COLUMNS:
            has_patient = has_patient | is_known
        if key in REQUIRED_COLUMNS:
            groups[column] = named_groups(images, column)
        elif is_known.any():
            groups[column] = values.where(is_known, images["image"])
    return {column: values for column, values in groups.items() if values is not None}


def normalize_group_names(groups: pd.Series) -> pd.Series:
    """Return a key that `P01`, `p01` and ` P01` share."""
    return groups.str.normalize("NFKC").str.strip().str.casefold()


def find_regrouped_images(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """Return the images of both tables whose group has other members now. Names do not matter."""
    both = old[["image", "group"]].merge(new[["image", "group"]], on="image", suffixes=("", "_new"))
    sizes = [
        both.groupby(columns)["image"].transform("size")
        for columns in (["group"], ["group_new"], ["group", "group_new"])
    ]
    return both["image"][(sizes[0] != sizes[2]) | (sizes[1] != sizes[2])].tolist()


def named_groups(images: pd.DataFrame, group_by: str) -> pd.Series | None:
    """Each image's group, from a column or else from a pattern in its path.

    A pattern's first parentheses name the group, or without any its whole match.
    Returns None if `group_by` says nothing about any of these images.
    """
    column = next((c for c in images if c.casefold() == group_by.casefold()), None)
    if column:
        groups = images[column].fillna("")
    else:
        try:
            pattern = re.compile(group_by)
        except re.error as error:
            raise LabelworthError(
                f"data.group_by: '{group_by}' is neither a column nor a valid pattern ({error})."
            ) from error
        matches = (pattern.search(name) for name in images["image"])
        part = min(pattern.groups, 1)
        groups = pd.Series([match and match[part] for match in matches], index=images.index)
        groups = groups.fillna("")
    if (groups == "").all():
        return None
    refuse(
        f"data.group_by: '{group_by}' gives no group for:", images["image"][groups == ""].tolist()
    )
    return groups


def join_groups(groups: pd.Series, keys: pd.Series) -> pd.Series:
    """Merge groups whose images share a key, under the first of their names."""
    group, names = pd.factorize(groups, sort=True)
    content = pd.factorize(keys)[0] + len(names)
    nodes = content.max() + 1
    links = coo_array((np.ones(len(group)), (group, content)), shape=(nodes, nodes))
    component = connected_components(links, directed=False)[1][group]
    first = pd.Series(group).groupby(component).transform("min")
    return pd.Series(names[first], index=groups.index)
