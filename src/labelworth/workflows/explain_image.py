"""Command `explain`: any of the study's models on any image."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from labelworth.atomic import create_directory, require_empty_directory
from labelworth.dataset.boxes import Boxes, centres
from labelworth.digests import digest_file
from labelworth.errors import LabelworthError
from labelworth.explain.explanation import Corners, Explanation
from labelworth.explain.settings import Superpixels
from labelworth.progress import say
from labelworth.runs.explain import explain_class, explain_detections
from labelworth.runs.models import confident_boxes
from labelworth.runs.records import Record
from labelworth.study import DETECTION, Study
from labelworth.tracking.artifacts import log_explanation
from labelworth.tracking.store import Store, StoreError, store_errors
from labelworth.training.store import ImageStore
from labelworth.workflows.explanations import tracked_files, write_explanation
from labelworth.workflows.find_run import find_record
from labelworth.workflows.private_outputs import exclude_from_study
from labelworth.workflows.raw import Raw


def explain_image(
    study: Study,
    run: str,
    image: Path,
    out: Path,
    box: int = 1,
    superpixels: Superpixels | None = None,
    repeats: int | None = None,
) -> Explanation:
    """Explain the class, or the detection that is number `box` by confidence."""
    require_empty_directory(out)
    record, settings = find_record(study, run), study.params.explain
    store, detects = ImageStore.of_files([image]), record.task == DETECTION
    sampling = settings.sampling(
        superpixels=superpixels or settings.superpixels,
        side=settings.side if detects else settings.classifier_side,
        repeats=repeats or settings.repeats,
    )
    out.mkdir(parents=True, exist_ok=True)  # a wrong path must not cost the minutes below
    if detects:
        found = _detection(record, store, box)
        (explanation,) = explain_detections([record], found, store, sampling)
        explanation = replace(explanation, truth=_true_box(study, image, explanation))
    else:
        explanation = explain_class(record, store, sampling)
    with create_directory(out) as staging:
        write_explanation(explanation, image, run, staging)
    exclude_from_study(out)
    try:
        with store_errors():
            tracker = Store(study.root)
            for run_id in tracker.ids_of(record.key):
                log_explanation(tracker, run_id, tracked_files(study, out))
    except StoreError as error:
        say(f"The explanation is not logged. {error}")
    return explanation


def _detection(record: Record, store: ImageStore, number: int) -> Boxes:
    found = confident_boxes(record, store)
    if number > len(found):
        raise LabelworthError(
            f"There is no box {number} to explain: the run finds {len(found)} on this image at or "
            f"above its confidence of {record.best['val_confidence']:.2f}."
        )
    return found[np.argsort(-found.score, stable=True)[[number - 1]]]


def _true_box(study: Study, image: Path, explanation: Explanation) -> Corners | None:
    """If the study has the image: the label of that class nearest to the detection's centre."""
    if not study.output(DETECTION, "raw", "labels.csv").exists():
        return None
    data, found = Raw.load(study, DETECTION).data, np.array([explanation.found])
    own = (data.images["digest"] == digest_file(image)).to_numpy()[data.label_rows]
    xyxy = data.boxes.xyxy[own & (data.labels["class"] == explanation.class_name)]
    overlaps = ((xyxy[:, :2] < found[:, 2:]) & (xyxy[:, 2:] > found[:, :2])).all(axis=1)
    distances = np.linalg.norm(centres(xyxy[overlaps]) - centres(found), axis=1)
    return xyxy[overlaps][distances.argmin()].tolist() if len(distances) else None
