"""An audit's tables, and their folder."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from labelworth.atomic import write_bytes
from labelworth.audit.faults import NEW
from labelworth.audit.findings import COLUMNS
from labelworth.dataset.sheets import read_sheet, write_sheet
from labelworth.dataset.tables import CORNERS, write_table

SUMMARY = "summary.json"
ORIGIN = "origin.json"
"""Outside a study, it says where the images are."""
SUSPECT = 0.5
"""Findings from this score up are counted."""


@dataclass(frozen=True)
class Audit:
    findings: pd.DataFrame
    annotators: pd.DataFrame
    repaired: pd.DataFrame
    changes: pd.DataFrame
    redraw: pd.DataFrame | None
    """None for the classes of whole images."""
    facts: dict[str, Any]

    def renamed(self, rename: Callable[[str], str]) -> Self:
        """With other names for the images."""
        tables = {
            n: t for n, t in vars(self).items() if isinstance(t, pd.DataFrame) and "image" in t
        }
        return replace(
            self, **{n: t.assign(image=t["image"].map(rename)) for n, t in tables.items()}
        )

    def save(self, folder: Path) -> None:
        """`repaired.csv` is a label version, and the others are for spreadsheets."""
        write_table(self.repaired, folder / "repaired.csv")
        sheets = {"findings": self.findings[COLUMNS], "annotators": self.annotators}
        for name, table in (sheets | {"changes": self.changes, "redraw": self.redraw}).items():
            if table is not None:
                write_sheet(table, folder / f"{name}.csv")
        plain = json.loads(json.dumps(self.facts), parse_constant=lambda _: None)
        write_bytes(folder / SUMMARY, json.dumps(plain, indent=1).encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        tables = {file.stem: file for file in folder.glob("*.csv")}
        findings, annotators, repaired, changes = (
            read_sheet(tables[name]) for name in ("findings", "annotators", "repaired", "changes")
        )
        for table, numbers in (
            (findings, [*CORNERS, *NEW[1:], "score"]),
            (annotators, annotators.columns[1:]),
        ):
            table[numbers] = table[numbers].replace("", "nan").astype(float)
        redraw = read_sheet(tables["redraw"]) if "redraw" in tables else None
        facts = json.loads((folder / SUMMARY).read_bytes())
        return cls(findings, annotators, repaired, changes, redraw, facts)
