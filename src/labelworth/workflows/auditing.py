"""One set's audit, for the stage and the command alike."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from labelworth.audit.accepted import Change, with_accepted
from labelworth.audit.annotators import COLUMNS
from labelworth.audit.drawn import Drawn
from labelworth.audit.error_rate import estimate_error_rate
from labelworth.audit.evidence import measure_class_recall
from labelworth.audit.examination import AS_DRAWN, examine
from labelworth.audit.findings import COLUMNS as FINDING_COLUMNS
from labelworth.audit.findings import class_findings
from labelworth.audit.repair import change_list
from labelworth.audit.result import Audit
from labelworth.audit.whole_set import corrections, to_redraw
from labelworth.dataset.boxes import Boxes
from labelworth.dataset.tables import canonical
from labelworth.detection.metrics import match
from labelworth.detection.resampling import resampled_map50
from labelworth.stats import Scores, resample
from labelworth.workflows.audit_models import Folds
from labelworth.workflows.trusted import trusted_boxes

REVIEWED, REPAIRED = "review", "repaired"


def audit_set(folds: Folds, accepted: list[Change], trusted: Path | None) -> Audit:
    raw = folds.raw
    spec = folds.model.spec.model_dump()
    backbone = spec.get("backbone") or spec["recipe"]["backbone"]
    facts = {"model": f"probe on {backbone}", "folds": folds.count, "synthetic": raw.synthetic}
    if raw.drawn is None:
        return _classes(folds, accepted, facts)
    drawn = Drawn.of(raw.data, raw.drawn, folds.part)
    original = drawn.data.labels
    partial = bool(folds.study.params.data.only_classes)
    careful = trusted_boxes(trusted, raw.data, partial) if trusted else None
    found = examine(drawn, folds.detections, careful)
    facts["corrections"] = scales = corrections(found.biases)
    corrected = [*found.steps.values()][-1]
    steps = found.steps | {
        REVIEWED: with_accepted(corrected, original, drawn.used, accepted, scales)
    }
    changes, repaired = change_list(original, steps), steps[REVIEWED]
    facts |= {"biases": [*map(asdict, found.biases)], "image_spread": found.image_spread}
    by_class = {drawn.data.classes[k]: asdict(v) for k, v in found.evidence.by_class.items()}
    facts |= {"recall": asdict(found.evidence.overall), "recall_by_class": by_class}
    if len(changes) and len(found.evidence.unlearned) < len(by_class):
        used = pd.Series(drawn.used).reindex(repaired.index, fill_value=True).to_numpy()
        after = Drawn(drawn.data.with_labels(repaired.reset_index(drop=True)), used, folds.part)
        facts |= _gain(folds, after.for_training(), changes)
    return Audit(
        found.findings, found.annotators, canonical(repaired), changes, to_redraw(drawn), facts
    )


def _classes(folds: Folds, accepted: list[Change], facts: dict[str, Any]) -> Audit:
    data = folds.raw.data
    probabilities = folds.probabilities()[data.label_rows]
    recall = measure_class_recall(data.label_classes, probabilities)
    facts["recall"], findings = asdict(recall), pd.DataFrame(columns=FINDING_COLUMNS)
    if recall.is_sufficient:
        errors = estimate_error_rate(data.label_classes, probabilities)
        findings = class_findings(data.labels, data.label_classes, errors.posteriors, data.classes)
        counts = {end: round(getattr(errors, end) * len(data.labels)) for end in ("low", "high")}
        facts["wrong_labels"] = {"count": round(errors.rate * len(data.labels))} | counts
    repaired = with_accepted(
        data.labels, data.labels, np.ones(len(data.labels), bool), accepted, {}
    )
    changes = change_list(data.labels, {REVIEWED: repaired})
    facts["agreement"] = float(np.mean(probabilities.argmax(axis=1) == data.label_classes))
    return Audit(findings, pd.DataFrame(columns=COLUMNS), canonical(repaired), changes, None, facts)


def _gain(folds: Folds, repaired: pd.DataFrame, changes: pd.DataFrame) -> dict[str, Any]:
    """Train on the repaired labels, and test only on images whose labels the repair left alone."""
    data = folds.raw.data
    untouched = ~data.images["image"].isin(changes["image"]).to_numpy()
    truth = data.with_labels(data.labels[untouched[data.label_rows]])
    folds.detections(REPAIRED, repaired, changes["reason"].value_counts().to_dict(), truth.labels)
    tested = np.unique(folds.part[truth.label_rows])
    if len(tested) < 2:
        return {"gain": None}
    scores, by_run = {}, {}
    for name in (AS_DRAWN, REPAIRED):
        observed, resampled = [], []
        for fold in tested:
            run, record = folds.finished[name][fold]
            rows = np.flatnonzero(untouched & (folds.part == fold))
            matches = match(Boxes(**record.predictions()).on(rows), truth.boxes.on(rows))
            observed.append(matches.mean_ap()["map50"])
            counts = resample(data.images["group"].iloc[rows], seed=fold)
            resampled.append(resampled_map50(matches, rows, counts))
            by_run[run.identity] = {"untouched_map50": observed[-1]}
        scores[name] = Scores(np.array(observed), np.array(resampled))
    groups = data.images["group"][untouched].nunique()
    gain = (scores[REPAIRED] - scores[AS_DRAWN]).estimate("diff", groups)
    gain |= {"before": scores[AS_DRAWN].observed.mean(), "images": int(untouched.sum())}
    return {"gain": gain, "scores": by_run}
