"""The files of a folder, and which image a label file means by a name."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

from labelworth.dataset.dicom import is_dicom
from labelworth.dataset.images import IMAGE_SUFFIXES
from labelworth.dataset.limits import MAX_DEPTH
from labelworth.errors import LabelworthError
from labelworth.formats.names import GENERIC_FOLDERS, Parts, parts_of, prefix_of, stem, suffix

_SPELLINGS = 8  # more namesakes than this differ in their folder, not just in case
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")


class Tree:
    """The visible files under `root`, as sorted POSIX paths, indexed for constant-time look-up."""

    def __init__(self, root: Path, files: list[str], images: list[str]) -> None:
        self.root, self.files, self.images = root, files, images
        self._suffixes = [*map(suffix, files)]
        self._by_tail: dict[Parts, list[str]] = defaultdict(list)
        self._by_path: dict[Parts, list[str]] = defaultdict(list)
        self._by_place: dict[tuple[Parts, str], list[str]] = defaultdict(list)
        self._folder_names: set[str] = set()
        for image in self.images:
            *folders, name = parts_of(image)
            self._folder_names.update(folders)
            place = tuple(folder for folder in folders if folder not in GENERIC_FOLDERS)
            for key in {name, stem(name)}:
                self._by_path[(*folders, key)].append(image)
                self._by_place[place, key].append(image)
                for start in range(len(folders) + 1):
                    self._by_tail[(*folders[start:], key)].append(image)
        self._places = {place for place, _ in self._by_place}

    @classmethod
    def of(cls, *folders: Path) -> Self:
        """The files of `folders`, under the folder that these share."""
        root, files = Path(os.path.commonpath(folders)), set[str]()
        for folder in folders:
            files.update(_walk(folder, prefix_of(folder, root), frozenset()))
        names = sorted(files)
        return cls(root, names, [name for name in names if _is_image(root, name)])

    def with_suffix(self, suffixes: Collection[str]) -> list[str]:
        return [
            name for name, own in zip(self.files, self._suffixes, strict=True) if own in suffixes
        ]

    def uploaded_as(self, reference: str) -> list[str]:
        """The images that have this name but for the hash that Label Studio puts before one."""
        hashed, name = _upload(parts_of(reference.replace("\\", "/"))[-1])
        return self._by_upload.get((not hashed, name), [])

    @cached_property
    def _by_upload(self) -> dict[tuple[bool, str], list[str]]:
        found = defaultdict(list)
        for image in self.images:
            name = parts_of(image)[-1]
            for key in {name, stem(name)}:
                found[_upload(key)].append(image)
        return found

    def has_image_named(self, name: str) -> bool:
        return parts_of(name) in self._by_tail

    def candidates(self, reference: str, label_file: str) -> list[str]:
        """The images that `reference` in `label_file` can mean: none, one, or an ambiguous few.

        The reference may lack its extension, differ in case, or start with another machine's
        folders.
        """
        reference = reference.replace("\\", "/")
        beside = posixpath.join(posixpath.dirname(label_file), reference)
        found = self._by_path.get(parts_of(beside))
        if not found and "/" in reference:
            found = self._by_path.get(parts_of(reference))
        found = found or self._search(parts_of(reference), label_file)
        if 1 < len(found) <= _SPELLINGS:
            name = posixpath.basename(reference)
            return [one for one in found if name in (posixpath.basename(one), stem(one))] or found
        return found

    def _search(self, parts: Parts, label_file: str) -> list[str]:
        start = next((i for i in range(len(parts)) if parts[i:] in self._by_tail), None)
        if start is None:
            return []
        found = self._by_tail[parts[start:]]
        if len(found) > 1:
            for place in _places_meant_by(label_file):
                nearby = self._by_place.get((place, parts[-1]), [])
                if nearby := [one for one in nearby if _ends_with(one, parts[start:-1])]:
                    return nearby
            return found
        # A lone namesake in `train` must not stand in for an image that is missing from `val`.
        stated, place = parts[start - 1] if start else "", _place(label_file)
        if stated in self._folder_names and stated not in {*parts_of(found[0]), *GENERIC_FOLDERS}:
            return []
        if len(parts) == 1 and place in self._places and _place(found[0])[: len(place)] != place:
            return []
        return found


def _is_image(root: Path, name: str) -> bool:
    own = suffix(name)
    return own in IMAGE_SUFFIXES or (not own[1:2].isalpha() and is_dicom(root / name))


def _upload(name: str) -> tuple[bool, str]:
    """Whether the name starts with such a hash, and the rest as Label Studio spells it."""
    rest = _UPLOAD_PREFIX.sub("", name)
    return rest != name, re.sub(r"[^-\w.]", "", rest.replace(" ", "_"))


def _ends_with(image: str, folders: Parts) -> bool:
    return not folders or parts_of(image)[-1 - len(folders) : -1] == folders


def _place(path: str) -> Parts:
    """What `labels/val/1.txt` and `images/val/1.jpg` share: `("val",)`."""
    return tuple(folder for folder in parts_of(path)[:-1] if folder not in GENERIC_FOLDERS)


def _places_meant_by(label_file: str) -> list[Parts]:
    """`annotations/instances_val.json` speaks of `val/`, or else of the images beside it."""
    place, words = _place(label_file), stem(label_file).lower().replace("-", "_").split("_")
    splits = [*("_".join(words[start:]) for start in range(len(words))), words[0]]
    return [*((*place, split) for split in splits), place, *((split,) for split in splits)]


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    """Follows links to folders, except those that lead back up."""
    real = folder.resolve()
    if real in above:
        return
    if len(above) > MAX_DEPTH:
        raise LabelworthError(f"{folder} lies more than {MAX_DEPTH} folders deep. Move it up.")
    with os.scandir(folder) as entries:  # Excel keeps a file ~$name beside each that is open
        visible = [e for e in entries if not e.name.startswith((".", "~$", "__MACOSX"))]
    for entry in visible:
        if entry.is_dir():
            yield from _walk(Path(entry.path), f"{prefix}{entry.name}/", above | {real})
        elif entry.is_file() or entry.is_symlink():
            yield prefix + entry.name
