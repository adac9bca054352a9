"""The whole audit of a set of boxes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labelworth.audit.annotators import annotator_table, image_spread
from labelworth.audit.drawn import Drawn
from labelworth.audit.evidence import BoxEvidence, measure_box_recall
from labelworth.audit.findings import box_findings
from labelworth.audit.repair import without_annotator_bias, without_set_bias
from labelworth.audit.whole_set import SetBias, corrections, set_bias
from labelworth.dataset.boxes import Boxes
from labelworth.dataset.tables import CORNERS

OutOfFold = Callable[[str, pd.DataFrame], Boxes]
"""From a name and training labels, detections on each image by a model that never saw it."""
AS_DRAWN = "as-drawn"


@dataclass(frozen=True)
class Examination:
    annotators: pd.DataFrame
    image_spread: float
    biases: list[SetBias]
    findings: pd.DataFrame
    steps: dict[str, pd.DataFrame]
    """The labels after each correction that needs no consent, row for row."""
    evidence: BoxEvidence


def examine(drawn: Drawn, out_of_fold: OutOfFold, trusted: Boxes | None = None) -> Examination:
    """Detections of a class that the model has not learned are dropped, and support nothing."""
    found, evidence = _detect(AS_DRAWN, drawn, out_of_fold)
    annotators = annotator_table(drawn, found)
    even = without_annotator_bias(drawn, annotators)
    if not even.data.labels.equals(drawn.data.labels):
        # A model that learned from annotators who disagree is itself unsure of sizes.
        found, evidence = _detect("evened", even, out_of_fold)
        annotators = annotator_table(drawn, found)
        even = without_annotator_bias(drawn, annotators)
    biases = set_bias(even, trusted) if trusted is not None else []
    final = without_set_bias(even, corrections(biases))
    if corrections(biases):  # so that the suggested boxes are of the trusted size
        found, evidence = _detect("rescaled", final, out_of_fold)
    findings = box_findings(final, found, evidence.unlearned)
    # A finding names its label as the user has it.
    present = findings["label"] >= 0
    findings.loc[present, CORNERS] = drawn.data.labels[CORNERS].to_numpy()[
        findings["label"][present]
    ]
    steps = {"annotator": even.data.labels, "whole set": final.data.labels}
    return Examination(annotators, image_spread(even, found), biases, findings, steps, evidence)


def _detect(name: str, drawn: Drawn, out_of_fold: OutOfFold) -> tuple[Boxes, BoxEvidence]:
    detections = out_of_fold(name, drawn.for_training())
    evidence = measure_box_recall(
        drawn.boxes[drawn.used & drawn.sound], detections, drawn.data.sizes
    )
    return detections[~np.isin(detections.label, evidence.unlearned)], evidence
