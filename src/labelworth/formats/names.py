"""Paths as label files give them: from any system, and in any case."""

import posixpath
import re
import unicodedata
from pathlib import Path

GENERIC_FOLDERS = frozenset(
    {"ann", "annotation", "annotations", "label", "labels", "xml", "xmls"}
    | {"image", "images", "img", "imgs", "jpegimages"}
)
"""Folder names that say what kind of file is inside, and nothing of which images."""

Parts = tuple[str, ...]


def suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def stem(name: str) -> str:
    return posixpath.splitext(name.rpartition("/")[2])[0]


def prefix_of(path: Path, root: Path) -> str:
    """What the names of the files in `path` start with under `root`: "a/b/", or "" for itself."""
    return "".join(f"{part}/" for part in path.relative_to(root).parts)


def as_seen(text: str) -> str:
    """One spelling for what looks the same: macOS's accents, and a web page's spaces."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def parts_of(path: str) -> Parts:
    """Path components, blind to case and to how macOS spells accents."""
    return tuple(as_seen(posixpath.normpath(path)).lower().split("/"))


def presumed_path(reference: str, label_file: str) -> str:
    """A name for an image that is not there: relative, and apart from other folders' namesakes."""
    steps = re.split(r"[\\/]", re.sub(r"^\w+:", "", reference))
    own = [step for step in steps if step.strip(". ")]
    above = [name for name in label_file.split("/")[:-1] if name.lower() not in GENERIC_FOLDERS]
    return "/".join(above + own if len(own) == 1 else own)
