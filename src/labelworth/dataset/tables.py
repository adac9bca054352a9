"""CSV tables, and the canonical form that gives a label version its digest."""

from pathlib import Path

import pandas as pd

from labelworth.atomic import whole_file
from labelworth.digests import digest_bytes

CORNERS = ["xmin", "ymin", "xmax", "ymax"]
DECIMALS = 3  # of a pixel
_TEXT = [
    "image",
    "class",
    "annotator",
    "group",
    "digest",
    "split",
    "run",
    "labels_digest",
    "model_digest",
]


def read_table(path: Path) -> pd.DataFrame:
    """Read a table that `write_table` wrote. Names such as `NA` and `001` stay text."""
    return pd.read_csv(path, dtype=dict.fromkeys(_TEXT, str), keep_default_na=False)


def write_table(table: pd.DataFrame, path: Path) -> None:
    with whole_file(path) as stream:
        stream.write(_csv(table))


def table_digest(table: pd.DataFrame) -> str:
    """The digest of the file that `write_table` writes."""
    return digest_bytes(_csv(table))


def canonical(labels: pd.DataFrame) -> pd.DataFrame:
    """Labels in the one form that is stored: equal labels give equal bytes, in any row order."""
    corners = [name for name in CORNERS if name in labels]
    columns = ["image", "class", *corners, "annotator"]
    # Adding zero turns -0.0 into 0.0.
    rounded = {name: labels[name].astype(float).round(DECIMALS) + 0.0 for name in corners}
    return labels.assign(**rounded)[columns].sort_values(columns, ignore_index=True)


def _csv(table: pd.DataFrame) -> bytes:
    return table.to_csv(index=False, lineterminator="\n").encode()
