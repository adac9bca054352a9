from dataclasses import replace

import numpy as np
import pytest
from coco_reference import coco_map
from hypothesis import given
from hypothesis import strategies as st

from labelworth.dataset.boxes import Boxes
from labelworth.detection.metrics import match
from labelworth.detection.resampling import resampled_map50
from labelworth.detection.sensitivity import by_image, froc, image_scores


def scattered(rng, count, images, classes):
    """Crowded boxes on a coarse grid with coarse scores, so that overlaps and ties abound."""
    corner = rng.integers(4, size=(count, 2))
    xyxy = np.hstack([corner, corner + rng.integers(4, 8, size=(count, 2))]).astype(float)
    image, label = (rng.integers(limit, size=count) for limit in (images, classes))
    return Boxes(image, label, xyxy, rng.integers(1, 20, size=count) / 20)


@given(
    st.integers(0, 999),
    st.integers(0, 260),
    st.integers(1, 30),
    st.integers(1, 3),
    st.integers(1, 3),
)
def test_map_is_pycocotools(seed, detections, boxes, images, classes):
    rng = np.random.default_rng(seed)
    found, truth = (scattered(rng, count, images, classes) for count in (detections, boxes))
    assert match(found, truth).mean_ap() == pytest.approx(coco_map(found, truth))


def test_a_perfect_detector_scores_one(squares):
    assert match(squares.boxes, squares.boxes).mean_ap() == {"map50": 1, "map50_95": 1}


def test_precision_and_recall_at_a_confidence():
    places = np.array([[x, 0, x + 5, 5] for x in range(0, 80, 10)], dtype=float)
    zeros = np.zeros(5, dtype=int)
    truth = Boxes(zeros[:4], zeros[:4], places[:4], np.ones(4))
    found = Boxes(zeros, zeros, places[[0, 7, 1, 6, 5]], np.array([0.9, 0.8, 0.7, 0.6, 0.5]))
    matches = match(found, truth)
    assert matches.best_confidence() == 0.7
    assert matches.at_confidence(0.7) == pytest.approx({"precision": 2 / 3, "recall": 0.5})
    assert matches.at_confidence(0.95) == {"precision": 0, "recall": 0}


@given(st.integers(0, 999), st.integers(0, 60), st.integers(1, 20))
def test_a_resample_scores_as_a_test_set_with_those_copies(seed, detections, boxes):
    rng = np.random.default_rng(seed)
    found, truth = (scattered(rng, count, 4, 3) for count in (detections, boxes))
    found, counts = replace(found, score=rng.random(detections)), rng.integers(3, size=4)

    def copies(own):
        parts = [own[counts[own.image] > copy] for copy in range(2)]
        return Boxes.join([replace(part, image=part.image + 4 * n) for n, part in enumerate(parts)])

    some = len(copies(truth))
    expected = match(copies(found), copies(truth)).mean_ap()["map50"] if some else np.nan
    (score,) = resampled_map50(match(found, truth), np.arange(4), counts[None])
    assert score == pytest.approx(expected, nan_ok=True)


def test_froc_and_sensitivity_by_image_by_hand():
    places = np.array([[x, 0, x + 5, 5] for x in range(0, 80, 10)], dtype=float)
    truth = Boxes(np.array([2, 2, 5, 7]), np.zeros(4, dtype=int), places[:4], np.ones(4))
    images, scores = np.array([2, 9, 2, 5, 5]), np.array([0.9, 0.8, 0.7, 0.6, 0.5])
    matches = match(Boxes(images, np.zeros(5, dtype=int), places[[0, 7, 1, 6, 2]], scores), truth)
    assert froc(matches, images=4).tolist() == [0.25, 0.25, 0.5] + [0.75] * 5
    counts = by_image(matches, np.array([2, 5, 7, 9]), confidence=0.6)
    assert counts.tolist() == [[2, 2, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1]]
    assert image_scores(counts) == {"image_sensitivity": 1 / 3, "false_positives": 0.5}
