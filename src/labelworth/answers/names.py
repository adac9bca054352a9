"""The names that people type, of classes and of themselves."""

import re
import unicodedata
from collections.abc import Iterable

from labelworth.errors import LabelworthError

LONGEST = 200


def tidy(name: str) -> str:
    """On one line, with single spaces, and its accents composed."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if len(name) > LONGEST or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise LabelworthError(f"A name has at most {LONGEST} characters, and all are printable.")
    return name


def known_class(name: str, classes: Iterable[str]) -> str | None:
    """The class that `name` spells, in any case or as any form of a number, if there is one."""
    alike = [known for known in classes if _meaning(known) == _meaning(name)]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def _meaning(name: str) -> str | float:
    """A spreadsheet makes 2 of 02."""
    return float(name) if re.fullmatch(r"\d+(\.0+)?", name) else name.casefold()
