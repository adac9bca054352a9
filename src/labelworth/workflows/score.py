"""Stage `score`: each run's stored predictions against the test labels. Nothing is trained."""

import json
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from labelworth.active.learning_curve import learning_curve
from labelworth.classification.metrics import class_scores, confusion, resampled_scores
from labelworth.dataset.boxes import Boxes, move_to_other_images
from labelworth.dataset.splits import TEST_PART
from labelworth.detection.metrics import match
from labelworth.detection.resampling import resampled_map50
from labelworth.detection.sensitivity import by_image, froc, image_scores
from labelworth.noise.collapse import collapsed
from labelworth.noise.variants import BASE
from labelworth.runs.records import Arrays, serialise
from labelworth.runs.run import Run, published
from labelworth.stats import resample
from labelworth.study import AUDIT, CLASSIFICATION, DETECTION, SCORES, UNLABELED, Study
from labelworth.workflows.audit import load_audits
from labelworth.workflows.campaign_results import Tested
from labelworth.workflows.corrupt import load_variants
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import load_parts

DETAILS = "details.safetensors"
PERMUTATIONS = 3
Results = Iterator[tuple[Run, dict[str, float], Arrays]]
"""Each run with its scores, which MLflow shows, and with the arrays that only the report needs."""


def run(study: Study) -> None:
    scorers = {DETECTION: _detectors, CLASSIFICATION: _classifiers, UNLABELED: _campaign}
    scores: dict[str, dict[str, dict[str, float]]] = {task: {} for task in study.sets}
    details: Arrays = {}
    for task in study.sets:
        for run, numbers, arrays in scorers[task](study):
            scores[task][run.identity] = numbers
            details |= {f"{name} {run.identity}": a.astype("f4") for name, a in arrays.items()}
    scores[AUDIT] = _audits(study)
    study.output(SCORES).write_bytes(json.dumps(scores, indent=1).encode())
    study.output(DETAILS).write_bytes(serialise(details))


def load_details(study: Study, runs: list[Run]) -> dict[str, list[NDArray]]:
    """Each kind of array, in the order of `runs`, which are of one task."""
    stored = load_file(study.output(DETAILS))
    names = [key.split()[0] for key in stored if key.endswith(runs[0].identity)]
    return {
        name: [stored[f"{name} {run.identity}"].astype(float) for run in runs] for name in names
    }


def _detectors(study: Study) -> Results:
    parts = load_parts(study, DETECTION)
    data = Raw.load(study, DETECTION).data.only(parts["image"])
    boxes = {(v.kind, v.level): data.with_labels(v.labels).boxes for v in load_variants(study)}

    @cache
    def test_set(fold: int) -> tuple[NDArray, NDArray]:
        """All runs of a fold are scored on the same resamples, which pairs them."""
        rows = np.flatnonzero(parts["part"] == fold)
        return rows, resample(data.images["group"].iloc[rows], seed=fold)

    for run, record in published(study.output(DETECTION, "runs")):
        test, counts = test_set(run.factors["fold"])
        found, confidence = Boxes(**record.predictions()), record.best["val_confidence"]
        failed = collapsed(record.facts["history"], record.facts["best_epoch"])
        scores, arrays = {"collapsed": float(failed)}, {}
        versions = {"noisy": (run.factors["kind"], run.factors["level"]), "accurate": BASE}
        for test_labels, version in versions.items():
            matches = match(found, boxes[version].on(test))
            images = by_image(matches, test, confidence)
            metrics = matches.mean_ap() | matches.at_confidence(confidence) | image_scores(images)
            scores |= {f"{test_labels}_{name}": value for name, value in metrics.items()}
            arrays[f"{test_labels}_map50"] = resampled_map50(matches, test, counts)
        if versions["noisy"] == BASE:
            scores["chance_map50"] = _score_chance(found, boxes[BASE].on(test), test, data.sizes)
        yield run, scores, arrays | {"froc": froc(matches, len(test)), "images": images}


def _score_chance(detections: Boxes, labels: Boxes, rows: NDArray, sizes: NDArray) -> float:
    """Return the mAP50 of `detections` against the labels of other test images."""
    permuted = (move_to_other_images(labels, rows, sizes, seed) for seed in range(PERMUTATIONS))
    return float(np.mean([match(detections, other).mean_ap()["map50"] for other in permuted]))


def _classifiers(study: Study) -> Results:
    test = np.flatnonzero(load_parts(study, CLASSIFICATION)["part"] == TEST_PART)
    data = Raw.load(study, CLASSIFICATION).data
    truth, counts = data.label_classes[test], resample(data.images["group"].iloc[test], seed=0)
    finished = published(study.output(CLASSIFICATION, "runs"))
    guesses = np.array([r.predictions()["probabilities"][test].argmax(axis=1) for _, r in finished])
    resampled = resampled_scores(guesses, truth, counts)
    for position, ((run, _), predicted) in enumerate(zip(finished, guesses, strict=True)):
        matrix = confusion(predicted, truth, len(data.classes))
        one_answer = run.factors["labels"] > 0 and len(set(predicted)) == 1 < len(set(truth))
        arrays = {name: values[position] for name, values in resampled.items()}
        scores = class_scores(matrix) | {"collapsed": float(one_answer)}
        yield run, scores, arrays | {"confusion": matrix}


def _campaign(study: Study) -> Results:
    tested = Tested.load(study)
    for run, record in published(study.output(UNLABELED, "runs")):
        curve = learning_curve({0: tested.guesses(record)}, tested.truth, tested.groups)
        scores = curve[["accuracy", "balanced_accuracy"]].to_dict("records")
        yield run, scores[0] if scores else {}, {}


def _audits(study: Study) -> dict[str, dict[str, float]]:
    """Its runs have a score only where test labels are left that the repair did not make."""
    scored: dict[str, dict[str, float]] = {
        run.identity: {} for run, _ in published(study.output(AUDIT, "runs"))
    }
    for audit in load_audits(study).values():
        scored |= audit.facts.get("scores", {})
    return scored
