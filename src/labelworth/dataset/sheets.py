"""CSV files that people open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

from labelworth.dataset.tables import write_table

_FORMULA = r"('*[=+\-@\t\r])"


def write_sheet(table: pd.DataFrame, path: Path) -> None:
    """Write `table`, with an apostrophe before each text that would be taken for a formula."""
    write_table(table.replace(f"^{_FORMULA}", r"'\1", regex=True), path)


def read_sheet(path: Path) -> pd.DataFrame:
    """What `write_sheet` wrote, all as text."""
    return pd.read_csv(path, dtype=str, keep_default_na=False).map(as_typed)


def as_cell(text: str) -> str:
    """The same for one text."""
    return f"'{text}" if re.match(_FORMULA, text) else text


def as_typed(cell: str) -> str:
    """A cell without that apostrophe."""
    return cell[1:] if cell[:1] == "'" and re.match(_FORMULA, cell[1:]) else cell


def column_key(name: str) -> str:
    """What all spellings of a header share: `File name` and `filename` are one."""
    return re.sub(r"[\W_]", "", name).lower()
