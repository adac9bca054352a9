"""Images that are the same, or made from the same, and so would leak across a split."""

import re

import pandas as pd

from labelworth.dataset.tables import canonical

ROBOFLOW = r"([^/]+)\.rf\.[0-9A-Za-z]{20,}\.\w+$"
"""Roboflow names each augmented copy after its source, with a hash of its own."""
AUGMENTATION_SUFFIX = re.compile(
    r"""[-_. ]
    (?: rot(?:ated?|ation)? [-_]? (?:-?\d{1,3})? (?:deg|cc?w)?
      | [hv]?(?:flip(?:ped)?|mirror(?:ed)?) [-_]? (?:[hvxy01]|lr|ud|horizontal|vertical)?
      | aug(?:ment(?:ed|ation)?)? [-_]? \d{0,3}
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
GROUPING_REMARK = "and kept on its side of every split"


def roboflow_sources(names: pd.Series) -> pd.Series:
    """What the copies of one source share. Any other image has its own name."""
    return names.str.extract(ROBOFLOW)[0].fillna(names)


def find_augmentation_sources(names: pd.Series) -> pd.Series:
    """Map x_rot90.png or x_aug3_flipped.png to an image x in its directory, if `names` has one.

    Any other name maps to itself.
    """
    names_by_stem = {name.rpartition(".")[0]: name for name in sorted(names, reverse=True)}

    def find_source(name: str) -> str:
        stem = name.rpartition(".")[0]
        while match := AUGMENTATION_SUFFIX.search(stem):
            stem = stem[: match.start()]
            name = names_by_stem.get(stem, name)
        return name

    return names.map(find_source)


def format_near_duplicate_notes(contents: pd.Series, clusters: pd.Series) -> list[str]:
    """Both series are indexed by image name. Identical images count once."""
    distinct_names = contents.sort_index().drop_duplicates().index
    description = "Images that are a rotated, mirrored, resized or recompressed copy of another"
    return _format_group_notes(description, clusters[distinct_names])


def copy_notes(contents: pd.Series, labels: pd.DataFrame) -> list[str]:
    """`contents` has, by the name of each image, a value that identical images share."""
    notes, kept = [], GROUPING_REMARK
    if copies := contents.duplicated().sum():
        notes.append(f"Images identical to another, {kept}: {copies:,}.")
    if disputed := _disputed(contents[contents.duplicated(keep=False)], labels):
        first = " and ".join(disputed[0])
        notes.append(
            f"Sets of identical images with different labels: {len(disputed):,} ({first})."
        )
    if copies := roboflow_sources(contents.index.to_series()).duplicated().sum():
        notes.append(f"Images that Roboflow made from another's source, {kept}: {copies:,}.")
    sources = find_augmentation_sources(contents.index.to_series())
    return notes + _format_group_notes("Images named as an augmented copy of another", sources)


def _format_group_notes(description: str, keys: pd.Series) -> list[str]:
    """Count the images whose key repeats, and name the first pair in the order of the names."""
    repeated = keys[keys.duplicated(keep=False)].sort_index()
    if repeated.empty:
        return []
    first_pair = " and ".join(repeated.index[repeated == repeated.iloc[0]][:2])
    return [f"{description}, {GROUPING_REMARK}: {repeated.duplicated().sum():,} ({first_pair})."]


def _disputed(twins: pd.Series, labels: pd.DataFrame) -> list[list[str]]:
    """For each set of identical images whose labels differ, two that do."""
    own = canonical(labels[labels["image"].isin(twins.index)]).drop(columns="annotator")
    drawn: dict[str, set[tuple]] = {}
    for image, *label in own.to_numpy().tolist():
        drawn.setdefault(image, set()).add(tuple(label))
    versions: dict[str, dict[frozenset, str]] = {}
    for image, content in twins.items():
        versions.setdefault(content, {}).setdefault(frozenset(drawn.get(image, ())), image)
    return [list(own.values())[:2] for own in versions.values() if len(own) > 1]
