"""Finished runs' answers on one image, explained."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelworth.dataset.boxes import Boxes
from labelworth.explain.explanation import Explanation
from labelworth.explain.games import Detection, Game, class_game, detection_game
from labelworth.explain.scene import Scene
from labelworth.explain.settings import Sampling
from labelworth.explain.shapley import shapley_values
from labelworth.explain.superpixels import SUPERPIXELS
from labelworth.runs.models import load_classifier, load_detector
from labelworth.runs.outcome import weights_of
from labelworth.runs.records import Record
from labelworth.training.store import ImageStore, Preparation


def explain_detections(
    records: Sequence[Record], found: Boxes, store: ImageStore, sampling: Sampling
) -> list[Explanation]:
    """Box i of `found` under run i, on the one image of `store`. The runs share a detector."""
    game, cells = detection_setup(records, found, store, sampling)
    classes = records[0].classes
    facts = [
        {"class_name": classes[label], "found": xyxy.round(3).tolist()}
        for label, xyxy in zip(found.label, found.xyxy, strict=True)
    ]
    return _explain(game, cells, store, sampling, facts)


def detection_setup(
    records: Sequence[Record], found: Boxes, store: ImageStore, sampling: Sampling
) -> tuple[Game, NDArray]:
    """The game that `explain_detections` solves, and the cells of the whole image."""
    detector = load_detector(records[0], store)[0]
    scene, cells = _scene(store, detector.preparation, sampling)
    detections = [
        Detection(detector.restore(weights_of(record)), label, xyxy * np.tile(detector.zoom[0], 2))
        for record, label, xyxy in zip(records, found.label, found.xyxy, strict=True)
    ]
    return detection_game(detector, scene, detections), cells


def explain_class(record: Record, store: ImageStore, sampling: Sampling) -> Explanation:
    """The class that the run gives the one image of `store`."""
    classifier, model = load_classifier(record, store)
    label = int(classifier.probabilities(model)[0].argmax())
    scene, cells = _scene(store, classifier.preparation, sampling)
    game = class_game(classifier, model, scene, label)
    return _explain(game, cells, store, sampling, [{"class_name": record.classes[label]}])[0]


def _scene(store: ImageStore, prepared: Preparation, sampling: Sampling) -> tuple[Scene, NDArray]:
    (canvas,) = store.array(Preparation(prepared.sizes, prepared.step))
    ((width, height),) = prepared.sizes
    cells = SUPERPIXELS[sampling.superpixels](canvas[:height, :width], sampling.side)
    return Scene.of(canvas, cells), cells


def _explain(
    game: Game, cells: NDArray, store: ImageStore, sampling: Sampling, facts: list[dict[str, Any]]
) -> list[Explanation]:
    players, size = game.scene.players, store.sizes[0].tolist()
    values = np.zeros((len(facts), sampling.repeats, cells.max() + 1))
    estimates = shapley_values(game, len(players), sampling.repeats, sampling.seed)
    values[..., players] = estimates.transpose(2, 0, 1)
    ends = game(np.tile([[True], [False]], len(players))).round(6).T.tolist()
    return [
        Explanation(cells, own, size=size, score=score, hidden_score=hidden, **fact)
        for own, (score, hidden), fact in zip(values, ends, facts, strict=True)
    ]
