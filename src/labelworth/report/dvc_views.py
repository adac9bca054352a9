"""The files behind `dvc metrics` and `dvc plots`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from labelworth.active.methods import ABLATIONS, METHODS
from labelworth.dataset.tables import write_table
from labelworth.noise.summary import TEST_LABELS, curve

HEADLINES: dict[str, tuple[str, float]] = {
    "base": ("consistent", 1),
    "half_area": ("consistent", 0.5),
}
HEADLINES |= {"twice_area": ("consistent", 2), "delta_half": ("inconsistent", 0.5)}


def write_dvc_views(
    noise: pd.DataFrame, active: pd.DataFrame, campaign: pd.DataFrame, folder: Path
) -> None:
    for kind in sorted({"consistent", "inconsistent", *noise["kind"]}):
        wide = _wide(curve(noise, kind), "level", "test_labels", "mean", list(TEST_LABELS))
        if kind == "consistent":
            wide["log10_level"] = np.log10(wide["level"].astype(float))
        write_table(wide.round(4), folder / "plots" / f"{kind}.csv")
    wide = _wide(active, "labels", "method", "accuracy", list(METHODS))
    write_table(wide.round(4), folder / "plots" / "active.csv")

    # Few enough to fit as columns of `dvc exp show`.
    accurate = noise[noise["test_labels"] == "accurate"].set_index(["kind", "level"])["mean"]
    last = active[active["labels"] == active["labels"].max()].set_index("method")["accuracy"]
    metrics = {
        "map50": {name: round(accurate[at], 4) for name, at in HEADLINES.items() if at in accurate},
        "accuracy": {
            method: round(value, 4) for method, value in last.items() if method not in ABLATIONS
        },
    }
    if len(campaign):
        metrics["accuracy"]["campaign"] = round(campaign["accuracy"].iloc[-1], 4)
    text = json.dumps({name: values for name, values in metrics.items() if values}, indent=2)
    (folder / "metrics.json").write_bytes(f"{text}\n".encode())


def _wide(table: pd.DataFrame, x: str, line: str, y: str, lines: list[str]) -> pd.DataFrame:
    return table.pivot(index=x, columns=line, values=y).reindex(columns=lines).reset_index()
