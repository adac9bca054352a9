"""A folder per class, with or without train, val and test folders round them."""

import posixpath
from collections import defaultdict

from labelworth.formats.names import GENERIC_FOLDERS, Parts
from labelworth.formats.reading import Reading
from labelworth.formats.rows import SUFFIXES as TABLES
from labelworth.formats.rows import load_tables
from labelworth.formats.split_names import SPLITS

SUFFIXES = ()


def find(reading: Reading) -> list[str]:
    return [] if reading.one_file else [image for image in reading.tree.images if "/" in image]


def read(reading: Reading, names: list[str]) -> None:
    layout = _layout({posixpath.dirname(image) for image in names})
    for image in names:
        split, folders = layout[posixpath.dirname(image)]
        if not folders:
            continue
        columns = {"split": split} if split else {}
        if folders[1:]:
            columns["subfolder"] = "/".join(folders[1:])
            reading.note("Images in a subfolder that take the class of the folder above", image)
        reading.add(image, [(folders[0], "")], image, columns=columns)
    for name in reading.label_files(TABLES):
        if reading.parse(name, load_tables):
            reading.note(
                "Tables of images without a class column, so the folders are the classes", name
            )
    for name in sorted({*reading.tree.files} - {*reading.tree.images}):
        reading.note("Files skipped because they are not images of a type that is read", name)
    reading.problems += _doubts({key: value for key, value in layout.items() if value[1]})


def _layout(paths: set[str]) -> dict[str, tuple[str, Parts]]:
    """For each folder of images: its split, and the folders from its class down."""
    children: dict[Parts, set[str]] = defaultdict(set)
    for path in paths:
        parts = tuple(path.split("/"))
        for depth, part in enumerate(parts):
            children[parts[:depth]].add(part.lower())
    # `valid` beside `invalid` is a class, unless it holds folders itself.
    only_splits = {above for above, names in children.items() if names <= SPLITS.keys()}
    layout = {}
    for path in sorted(paths):
        parts, split, kept = tuple(path.split("/")), "", []
        for depth, part in enumerate(parts):
            structural = parts[:depth] in only_splits or parts[: depth + 1] in children
            if part.lower() in SPLITS and structural:
                split = part
            elif part.lower() not in GENERIC_FOLDERS:
                kept.append(part)
        layout[path] = (split, tuple(kept))
    shared = posixpath.commonpath(["/".join(kept) for _, kept in layout.values() if kept] or [""])
    wrappers = len(shared.split("/")) if shared else 0
    return {path: (split, kept[wrappers:]) for path, (split, kept) in layout.items()}


def _doubts(layout: dict[str, tuple[str, Parts]]) -> list[str]:
    if len({folders[0] for _, folders in layout.values()}) < 2:
        return ["it needs a folder for each of at least two classes, or a labels.csv"]
    doubts = []
    if any(split for split, _ in layout.values()):
        outside = [path for path, (split, _) in layout.items() if not split]
        doubts += [f"{path}: is outside the split folders, so may be no class" for path in outside]
    parents: dict[str, str] = {}
    for path, (_, (top, *below)) in layout.items():
        if below and (other := parents.setdefault(below[-1], top)) != top:
            doubts.append(
                f"{path}: '{below[-1]}' is also in '{other}', so either level could be the class;"
                " add a labels.csv"
            )
    return doubts
