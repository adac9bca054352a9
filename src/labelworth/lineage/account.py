"""A run's lineage as plain values, and as files for an auditor."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from labelworth.atomic import create_directory
from labelworth.dataset.sheets import write_sheet
from labelworth.dataset.tables import table_digest
from labelworth.lineage.trace import Trace
from labelworth.runs.records import FORMAT
from labelworth.study import DETECTION


def account(trace: Trace) -> dict[str, Any]:
    entry, facts, images = trace.entry, trace.facts, trace.images
    inputs = dict(facts["inputs"])
    model = dict(inputs.pop("model"))
    named = ("task", "images", "split", "pool", "train_labels", "validation_labels", "code", "seed")
    others = {name: value for name, value in inputs.items() if name not in named}
    places = [
        other.place.describe()
        for other in trace.archive.of_run(entry.identity)
        if other.entry.model_digest == entry.model_digest
    ]
    return {
        "format": FORMAT,
        "run": entry.key,
        "name": entry.name,
        "study": entry.study,
        "task": entry.task,
        "model_digest": entry.model_digest,
        "described_from": trace.place.describe(),
        "found_in": places,
        "labels": {side: _summary(rows) for side, rows in trace.rows.items()},
        "label_versions": entry.labels,
        "chain": _chain(trace),
        "split": entry.sources["split"] | {"roles": _counts(images["role"])},
        "factors": entry.factors,
        "seed": inputs["seed"],
        "initial_weights": model.pop("initial_weights"),
        "settings": model.pop("recipe") | model | others,
        "code": inputs["code"],
        "libraries": facts["libraries"],
        "device": facts["device"],
        "images_digest": inputs["images"],
        "images": images[["image", "digest", "role"]].to_dict("records"),
    }


def export(trace: Trace, folder: Path) -> None:
    tables = trace.rows | {"images": trace.images}
    if trace.entry.task != DETECTION:
        tables["rounds"] = trace.rounds()
    with create_directory(folder) as draft:
        for name, table in tables.items():
            write_sheet(table, draft / f"{name}.csv")
        (draft / "lineage.json").write_bytes(json.dumps(account(trace), indent=1).encode())


def _chain(trace: Trace) -> list[dict[str, Any]]:
    entry = trace.entry
    raw = {"step": "raw", **_summary(trace.table("raw")), **entry.sources["raw"]}
    steps: list[dict[str, Any]] = [raw | {"notes": trace.notes}]
    if entry.study in ("noise", "audit"):
        noisy = _summary(trace.table("training")) | dict(entry.labels["training"])
        return [*steps, {"step": entry.study, **entry.derivation, **noisy}]
    rounds = trace.rounds()
    for step in trace.chain:
        new, own = rounds[rounds["run"] == step.entry.key], step.entry
        who = new["annotator"].mask(new["raw_annotator"] != "", new["raw_annotator"])
        steps.append(
            {"step": "round", **own.derivation, "run": own.key, "model_digest": own.model_digest}
            | {"count": len(step.table("training")), "added": _counts(who)}
            | dict(own.labels["training"])
        )
    return steps


def _summary(labels: pd.DataFrame) -> dict[str, Any]:
    return {
        "count": len(labels),
        "images": labels["image"].nunique(),
        "digest": table_digest(labels),
        "annotators": _counts(labels["annotator"]),
    }


def _counts(values: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in values.value_counts().sort_index().items()}
