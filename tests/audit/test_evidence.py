from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from labelworth.audit.drawn import Drawn
from labelworth.audit.error_rate import estimate_error_rate
from labelworth.audit.evidence import measure_box_recall, measure_class_recall
from labelworth.audit.examination import examine
from labelworth.dataset.boxes import Boxes, move_to_other_images
from labelworth.noise.variants import corrupt

SIZES = np.full((200, 2), 1000)


def draw_boxes(seed):
    corners = np.random.default_rng(seed).uniform(0, 980, (200, 2))
    xyxy = np.hstack([corners, corners + 20])
    return Boxes(np.arange(200), np.zeros(200, int), xyxy, np.ones(200))


@pytest.mark.parametrize(("hit_count", "expected"), [(20, False), (140, True)])
def test_the_skill_on_sparse_objects_is_the_recall(hit_count, expected):
    labels = draw_boxes(0)
    detections = Boxes.join(
        [labels[np.arange(hit_count)], draw_boxes(1)[np.arange(hit_count, 200)]]
    )
    recall = measure_box_recall(labels, detections, SIZES).overall
    assert [recall.recall, recall.skill] == pytest.approx([hit_count / 200] * 2, abs=0.02)
    assert recall.is_sufficient is expected


def test_finding_objects_in_a_fixed_position_is_no_evidence(truth, found):
    permuted = move_to_other_images(found, np.arange(150), truth.sizes, seed=9)
    own, other = (measure_box_recall(truth.boxes, d, truth.sizes) for d in (found, permuted))
    assert own.overall.recall == other.overall.recall == other.overall.chance == 1
    assert (own.unlearned, other.unlearned) == ([], [0, 1])


def test_a_class_that_the_model_misses_is_not_judged(truth, found):
    drawn = Drawn.of(truth, truth.labels, np.zeros(150, int))
    result = examine(drawn, lambda *_: found[(found.label == 0) | (found.image < 10)])
    assert set(result.findings["class"]) == {"a"}


def test_a_model_without_skill_supports_no_finding_factor_or_spread(truth, found):
    labels = corrupt(truth, "inconsistent", 0.5).labels
    permuted = replace(found, image=(found.image + 1) % 150)
    result = examine(
        Drawn.of(truth.with_labels(labels), labels, np.zeros(150, int)), lambda *_: permuted
    )
    assert result.findings.empty
    assert result.annotators["area_factor"].isna().all()
    assert np.isnan(result.image_spread)
    assert result.steps["whole set"].equals(labels)


def simulate_classes(separation, error_rate, is_systematic=False):
    """Return 3,000 true classes, their noisy labels, and an underconfident model's output."""
    rng = np.random.default_rng(0)
    true = rng.integers(5, size=3000)
    logits = separation * (separation * np.eye(5)[true] + rng.normal(size=(3000, 5)))
    steps = 1 if is_systematic else rng.integers(1, 5, 3000)
    given = (true + steps * (rng.random(3000) < error_rate)) % 5
    return true, given, special.softmax(0.7 * logits, axis=1)


@pytest.mark.parametrize(
    ("separation", "error_rate", "is_systematic"),
    [
        (1.3, 0, False),
        (1.3, 0.15, False),
        (3, 0, False),
        (3, 0.1, False),
        (3, 0.55, False),
        (3, 0.1, True),
    ],
)
def test_the_error_rate_is_that_of_the_labels_not_the_model(separation, error_rate, is_systematic):
    true, given, probabilities = simulate_classes(separation, error_rate, is_systematic)
    estimate = estimate_error_rate(given, probabilities)
    if separation < 2:
        assert np.mean(probabilities.argmax(axis=1) != true) > 0.38
    assert estimate.rate == pytest.approx(np.mean(given != true), abs=0.04)
    assert estimate.low <= np.mean(given != true) <= estimate.high


def test_shuffled_classes_give_no_evidence():
    _, given, probabilities = simulate_classes(1.3, 0)
    assert measure_class_recall(given, probabilities).is_sufficient
    assert not measure_class_recall(np.roll(given, 1), probabilities).is_sufficient
