import json

import numpy as np
import pytest

from labelworth.dataset.boxes import Boxes, scale_area
from labelworth.explain.examples import best_match, choose_objects
from labelworth.explain.explanation import SUMMARY, Explanation

SIZES = np.full((3, 2), 1000)


def boxes(rows):
    image, x, score = np.array(rows, dtype=float).T
    xyxy = np.column_stack([x, np.full_like(x, 490), x + 20, np.full_like(x, 510)])
    return Boxes(image.astype(int), np.zeros(len(x), dtype=int), xyxy, score)


def grown(found, alpha):
    return Boxes(found.image, found.label, scale_area(found.xyxy, alpha).clip(0), found.score)


@pytest.mark.parametrize("repeats", [1, 2])
def test_the_share_in_the_true_box_by_hand_and_after_saving(tmp_path, repeats):
    cells = np.array([[0, 0, 1, 1], [2, 2, 3, 3]])
    values = np.array([[0.4, 0.4, -0.1, 0.1], [0.6, 0.2, 0, 0]])[:repeats]
    Explanation(cells, values, "a", [40, 20], 0.9, 0.1, truth=[0, 0, 30, 10]).save(tmp_path)
    loaded = Explanation.load(tmp_path)
    assert loaded.share_in(loaded.truth) == pytest.approx([0.6 / 0.8, 0.7 / 0.8][:repeats])
    spread = json.loads((tmp_path / SUMMARY).read_bytes())["share_sd"]
    assert spread == (None if repeats == 1 else pytest.approx(0.125 / 2**0.5))
    error = np.nan if repeats == 1 else (0.025 / 0.345) ** 0.5
    assert loaded.sampling_error == pytest.approx(error, nan_ok=True)


def test_a_neighbours_large_box_is_not_taken_for_the_object():
    found = grown(boxes([(0, 530, 0.9), (0, 502, 0.4)]), 100)
    assert best_match(found, boxes([(0, 500, 1)]), 100, SIZES).score.tolist() == [0.4]


def test_objects_that_all_levels_find_away_from_the_edge_come_first():
    truth = boxes([(0, 0, 1), (1, 500, 1), (1, 700, 1), (2, 500, 1), (2, 800, 1)])
    base = boxes([(0, 0, 0.9), (1, 500, 0.5), (1, 700, 0.6), (2, 500, 0.99)])
    found = {1: base, 100: grown(base[np.arange(3)], 100)}
    chosen = choose_objects(truth, found, SIZES, 9)
    assert [*zip(chosen.image, chosen.xyxy[:, 0], strict=True)] == [(1, 700), (0, 0), (2, 500)]
