"""One reading of a folder: readers add images, labels, notes and problems to it."""

import csv
import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from ruamel.yaml import YAMLError

from labelworth.dataset.images import IMAGE_SUFFIXES, image_size
from labelworth.dataset.splits import ROLES
from labelworth.formats.names import presumed_path, stem, suffix
from labelworth.formats.notes import Notes
from labelworth.formats.options import Options
from labelworth.formats.split_names import SPLIT_COLUMNS, split_in
from labelworth.formats.text import number
from labelworth.formats.tree import Tree

Label = tuple[Any, ...]
"""A row of `Export.labels` without its image: the class first, and the annotator last."""


@dataclass
class Entry:
    where: str
    columns: dict[str, str]
    readings: dict[str, list[Label]]
    """The labels, by the person who labeled the whole image, or by ""."""


class Reading:
    """Problems are gathered, not raised, so that one error can list them all."""

    def __init__(self, tree: Tree, scope: str, options: Options) -> None:
        """Labels are sought in `scope`: one file, a folder with its slash, or "" for all."""
        self.tree, self.scope, self.options = tree, scope, options
        self.entries: dict[str, Entry] = {}
        self.used: set[str] = set()
        self.problems: list[str] = []
        self.unreadable: dict[str, str] = {}
        self.sizes: dict[str, tuple[int, int]] = {}
        self.splits: dict[str, str] = {}
        self.absent: set[str] = set()
        self.unlabeled: set[str] = set()
        self.note = Notes()
        self._pattern = options.annotator_pattern
        self._parsed: dict[tuple[str, object], Any] = {}

    @property
    def one_file(self) -> bool:
        return bool(self.scope) and not self.scope.endswith("/")

    def label_files(self, suffixes: Collection[str]) -> list[str]:
        if self.one_file:
            return [self.scope] if suffix(self.scope) in suffixes else []
        names = [name for name in self.tree.with_suffix(suffixes) if name.startswith(self.scope)]
        if not self.options.side_table:
            return names
        side = self.options.side_table.resolve()
        return [name for name in names if (self.tree.root / name).resolve() != side]

    def parse(self, name: str, parser: Callable[[Path], Any]) -> Any:
        """As `parse_once`, with the result kept for the next call."""
        if (name, parser) not in self._parsed:
            self._parsed[name, parser] = self.parse_once(name, parser)
        return self._parsed[name, parser]

    def parse_once(self, name: str, parser: Callable[[Path], Any]) -> Any:
        """`parser`'s result for a file. None, and an entry in `unreadable`, if it is broken."""
        try:
            return parser(self.tree.root / name)
        except RecursionError:
            self.unreadable[name] = f"{name}: is nested hundreds of levels deep"
        except (OSError, ValueError, ParseError, YAMLError, csv.Error) as error:
            self.unreadable[name] = f"{name}: cannot be read: {' '.join(str(error).split())}"
        return None

    def find_image(self, reference: str, label_file: str, where: str) -> str | None:
        """The one image that `reference` means. None, and a problem, if there is not just one."""
        found = self.tree.candidates(reference, label_file) if reference else []
        if not found and (found := self.tree.uploaded_as(reference)):
            self.note("Images matched but for the hash that Label Studio gives uploads", where)
        if len(found) == 1:
            return found[0]
        presumed = presumed_path(reference, "" if self._pattern else label_file)
        if found:
            problem = f"'{reference}' could be {found[0]} or {found[1]}; give its folder too"
        elif not presumed:
            problem = "names no image"
        elif suffix(reference) in {".gif", ".heic", ".nii", ".svs"}:
            problem = f"'{reference}' is not one of {', '.join(sorted(IMAGE_SUFFIXES))}"
        else:
            self.absent.add(presumed)
            if not self.options.need_images:
                return presumed
            problem = f"the image '{reference}' is missing; add it, or give its folder as --images"
        self.problems.append(f"{where}: {problem}")
        return None

    def size(
        self, image: str, where: str, stated: Sequence[Any] = (0, 0), needed: bool = False
    ) -> tuple[int, int] | None:
        """The image's size. Boxes drawn at another that is `stated` would land in the wrong place.

        Tools state 0 for unknown.
        """
        try:
            width, height = number(stated[0] or 0, "width"), number(stated[1] or 0, "height")
        except ValueError as error:
            self.problems.append(f"{where}: {error}")
            return None
        known = width > 0 and height > 0
        if image not in self.sizes and (known or needed):
            self._measure(image, where, (round(width), round(height)) if known else None)
        actual = self.sizes.get(image)
        if known and actual and actual != (width, height):
            cause = "turned (see its EXIF orientation)" if actual == (height, width) else "resized"
            self.problems.append(
                f"{where}: states {width:g}x{height:g}, but {image} is {actual[0]}x{actual[1]};"
                f" it may have been {cause} since it was labelled"
            )
        return actual

    def _measure(self, image: str, where: str, stated: tuple[int, int] | None) -> None:
        if image not in self.absent:
            try:
                self.sizes[image] = image_size(self.tree.root / image)
            except (OSError, ValueError) as error:
                self.problems.append(f"{image}: {getattr(error, 'strerror', None) or error}")
        elif stated:
            self.sizes[image] = stated
        else:
            self.problems.append(
                f"{where}: the image '{image}' is missing, and its boxes are fractions of its size;"
                " add it, or give its folder as --images"
            )

    def add(
        self,
        image: str,
        labels: list[Label],
        file: str,
        where: str = "",
        columns: dict[str, str] | None = None,
        annotator: str = "",
    ) -> None:
        """Record one person's labels for an image. A second record of theirs must agree."""
        where = where or file
        if self._pattern and (match := self._pattern.search(file) or self._pattern.search(image)):
            annotator = match[1] or annotator
        if not annotator and len(people := {label[-1] for label in labels}) == 1:
            annotator = people.pop()
        elif annotator:
            labels = [(*label[:-1], label[-1] or annotator) for label in labels]
        entry = self.entries.setdefault(image, Entry(where, columns or {}, {}))
        others = entry.readings
        if not others or (annotator and annotator not in others and "" not in others):
            others[annotator] = labels
        elif any(Counter(earlier) == Counter(labels) for earlier in others.values()):
            self.note("Repeated entries read once because their labels are the same", where)
        else:
            self.problems.append(
                f"{where}: {image} has different labels in {entry.where}; keep one, or if they are"
                " two people's, tell them apart with --annotator-by"
            )
        own = [value for key, value in entry.columns.items() if key.lower() in SPLIT_COLUMNS]
        # A file's name tells a split only beside other files, and if it is not just its image's.
        speaks = len(self.used) > 1 and stem(file) not in (stem(image), image.rpartition("/")[2])
        named = posixpath.splitext(file)[0] if speaks else file.rpartition("/")[0]
        for place in (*own, named, image.rpartition("/")[0]):
            if split := split_in(place):
                self.put_in_split(image, split)
                break

    def put_in_split(self, image: str, split: str) -> None:
        """An image that is listed in two splits is not trained on."""
        self.splits[image] = min(split, self.splits.get(image, split), key=ROLES.index)

    def add_images_without_label_file(self, images: Sequence[str]) -> None:
        """Tools that write a file per image often write none for an image with no boxes."""
        folders = {posixpath.dirname(image) for image in self.entries}
        for image in images:
            if image not in self.entries and posixpath.dirname(image) in folders:
                self.add(image, [], image)
                self.note("Images read as having no boxes because they have no label file", image)
