"""What a YOLO set says beside its boxes: the names of the classes and the images of each split."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

from labelworth.formats.names import suffix
from labelworth.formats.reading import Reading
from labelworth.formats.split_names import SPLITS
from labelworth.formats.text import read_text

YAML_SUFFIXES = (".yaml", ".yml")
_LIST_SUFFIXES = (".names", ".labels")
_LIST_NAMES = ("classes.txt", "labels.txt")


@dataclass(frozen=True)
class Config:
    names: dict[int, str]
    splits: dict[str, str] = field(default_factory=dict)
    """The split of each folder, or text file that lists images."""
    keypoints: bool = False


def is_config(name: str) -> bool:
    listed = posixpath.basename(name).lower() in _LIST_NAMES
    return listed or suffix(name) in (*YAML_SUFFIXES, *_LIST_SUFFIXES)


def load(path: Path) -> Config | None:
    """None for a YAML file without `names`."""
    if path.suffix.lower() not in YAML_SUFFIXES:
        return Config(dict(enumerate(map(str.strip, read_text(path).rstrip().splitlines()))))
    # The base loader leaves every value as text, so a class may be called `001` or `null`.
    document = YAML(typ="base").load(read_text(path))
    if not isinstance(document, dict) or "names" not in document:
        return None
    names = document["names"]
    if not isinstance(names, dict | list):
        raise ValueError("'names' is neither a list nor a mapping from ids to names")
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names))
    if not all(str(key).isdecimal() and isinstance(name, str) for key, name in pairs):
        raise ValueError("'names' must give one name for each whole-number id")
    splits: dict[str, str] = {}
    for key in ("train", "val", "valid", "test"):
        value = document.get(key, [])
        for entry in value if isinstance(value, list) else [value]:
            steps = (document.get("path", ""), entry)
            if not all(isinstance(step, str) for step in steps):
                raise ValueError(f"'path' and '{key}' must be paths")
            if entry not in ("", "~", "null"):
                # A folder that both trains and validates is no split of its own.
                splits.setdefault(posixpath.join(*steps).replace("\\", "/"), SPLITS[key])
    return Config({int(key): name.strip() for key, name in pairs}, splits, "kpt_shape" in document)


def images_in_splits(reading: Reading, name: str, splits: dict[str, str]) -> set[str]:
    """The images that the configuration file `name` puts in any split."""
    tree = reading.tree
    files = set(tree.files)
    images: set[str] = set()
    for split, role in splits.items():
        for place in _places(name, split):
            if place in files and suffix(place) == ".txt":
                inside = _listed(reading, place)
            elif not (
                inside := {i for i in tree.images if place == "." or i.startswith(f"{place}/")}
            ):
                continue
            images |= inside
            for image in inside:
                reading.put_in_split(image, role)
            break
        else:
            short = "/".join(split.rstrip("/").split("/")[-2:]).lstrip("/")
            reading.note(f"Splits of {name} skipped because they are not found", short)
    return images


def _places(name: str, split: str) -> list[str]:
    """Where a split may be. Its path often starts with the folders of another machine."""
    parts = posixpath.normpath(split).split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    bases = (posixpath.dirname(name), "")
    return [posixpath.normpath(posixpath.join(base, tail)) for tail in tails for base in bases]


def _listed(reading: Reading, name: str) -> set[str]:
    reading.used.add(name)
    lines = enumerate((reading.parse(name, read_text) or "").splitlines(), start=1)
    found = (
        reading.find_image(x.strip(), name, f"{name}, line {n}") for n, x in lines if x.strip()
    )
    images = set(filter(None, found))
    reading.used.update(images)  # labelled or not, a copy of the list needs them all
    return images
