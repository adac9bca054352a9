"""A record's model, ready to run on any images."""

from typing import Any

import numpy as np
from torch import nn

from labelworth.classification.classifier import Classifier
from labelworth.classification.probe import create_classifier
from labelworth.classification.settings import ClassifierSpec
from labelworth.dataset.boxes import Boxes
from labelworth.detection.catalogue import create_detector, initial_digest
from labelworth.detection.detector import Detector
from labelworth.detection.settings import DetectorSpec
from labelworth.runs.outcome import weights_of
from labelworth.runs.records import Record
from labelworth.training.store import ImageStore
from labelworth.training.weights import timm_file, weights_digest


def load_detector(record: Record, store: ImageStore) -> tuple[Detector, nn.Module]:
    detector = create_detector(DetectorSpec.model_validate(record.facts["inputs"]["model"]), store)
    return detector, detector.restore(weights_of(record))


def load_classifier(record: Record, store: ImageStore) -> tuple[Classifier, nn.Module]:
    spec = ClassifierSpec.model_validate(record.facts["inputs"]["model"])
    classifier = create_classifier(spec, store)
    return classifier, classifier.restore(weights_of(record))


def confident_boxes(record: Record, store: ImageStore) -> Boxes:
    detector, model = load_detector(record, store)
    detector.trains = False
    return record.confident(detector.detect(model, np.arange(len(store.paths))))


def initial_weights(inputs: dict[str, Any]) -> str:
    """The digest of the file that a run with these inputs would start from on this machine."""
    if inputs["task"] == "detection":
        detector = DetectorSpec.model_validate(inputs["model"])
        return initial_digest(detector.name, detector.recipe)
    spec = ClassifierSpec.model_validate(inputs["model"])
    return weights_digest(timm_file(spec.backbone, spec.recipe.weights))
