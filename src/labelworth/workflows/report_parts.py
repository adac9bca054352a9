"""From a study's outputs to its part of the report."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from labelworth.active import summary as active_summary
from labelworth.dataset.splits import TEST_PART
from labelworth.dataset.tables import read_table
from labelworth.explain.explanation import Explanation
from labelworth.noise import summary as noise_summary
from labelworth.noise.sensitivity import froc_table, image_table
from labelworth.report.parts import ActivePart, Example, NoisePart
from labelworth.runs.run import Run
from labelworth.study import CLASSIFICATION, DETECTION, Study
from labelworth.workflows.corrupt import SUMMARY
from labelworth.workflows.explanations import read_index, stage_folder
from labelworth.workflows.raw import Raw
from labelworth.workflows.score import load_details
from labelworth.workflows.split import load_parts, rare_classes


def noise_part(
    study: Study, runs: pd.DataFrame, planned: list[Run], measured: dict[str, float]
) -> NoisePart:
    """`runs` has a row of scores for each of `planned`."""
    params, details = study.params, load_details(study, planned)
    shared = _shared(study, DETECTION, planned)
    resampled = {name: np.array(own) for name, own in details.items() if name.endswith("map50")}
    table = noise_summary.summarise(runs, resampled, shared["test_groups"], params.report.tolerance)
    counts = read_table(study.output(DETECTION, "noisy", SUMMARY))
    names = shared["data"].images["image"].groupby(shared["part"])
    return NoisePart(
        table=table.merge(counts[["kind", "level", "clipped", "vanished"]]),
        runs=runs,
        settings=params.noise,
        explain=params.explain,
        tolerance=noise_summary.limit_tolerance(table, params.report.tolerance),
        requested_tolerance=params.report.tolerance,
        froc=froc_table(runs, details["froc"]),
        images=image_table(runs, details["images"], dict(iter(names))),
        measured=measured,
        examples=_examples(study),
        **shared,
    )


def active_part(study: Study, runs: pd.DataFrame, planned: list[Run]) -> ActivePart:
    details = {name: np.array(own) for name, own in load_details(study, planned).items()}
    shared = _shared(study, CLASSIFICATION, planned)
    return ActivePart(
        table=active_summary.summarise(runs, details, shared["test_groups"]),
        has_learned=active_summary.has_learned(runs, details, shared["test_groups"]),
        runs=runs,
        settings=study.params.active,
        confusion=active_summary.final_confusion(
            runs, details["confusion"], shared["data"].classes
        ),
        **shared,
    )


def _shared(study: Study, task: str, planned: list[Run]) -> dict[str, Any]:
    raw, parts = Raw.load(study, task), load_parts(study, task)
    data = raw.data.only(parts["image"])
    tested = parts["part"].isin({run.factors.get("fold", TEST_PART) for run in planned})
    return {
        "test_groups": data.images["group"][tested].nunique(),
        "spec": planned[0].inputs["model"],
        "data": data,
        "part": parts["part"].to_numpy(),
        "notes": raw.notes + rare_classes(task, raw.data, parts),
        "synthetic": raw.synthetic,
    }


def _examples(study: Study) -> list[Example]:
    examples = []
    for image, entries in groupby(read_index(study), lambda entry: entry.image):
        explanations = {
            entry.level: Explanation.load(stage_folder(study, entry.folder))
            if entry.folder
            else None
            for entry in entries
        }
        examples.append(Example(image, study.image_folder(DETECTION) / image, explanations))
    return examples
