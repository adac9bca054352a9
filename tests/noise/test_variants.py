import numpy as np
import pandas as pd
import pytest

from labelworth.dataset.boxes import areas, centres, vanished
from labelworth.dataset.changes import label_changes
from labelworth.dataset.tables import CORNERS
from labelworth.noise.kinds import KINDS
from labelworth.noise.variants import BASE, corrupt


def with_boxes(data, corners, images="00.png"):
    labels = pd.DataFrame(corners, columns=CORNERS).assign(image=images, annotator="")
    return data.with_labels(labels.assign(**{"class": "red"}))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_repeatable_and_stays_inside_the_image(squares, kind):
    before = squares.labels.copy()
    noisy = squares.with_labels(corrupt(squares, kind, 0.9).labels)
    assert noisy.labels.equals(corrupt(squares, kind, 0.9).labels)
    assert not noisy.labels.equals(before)
    assert squares.labels.equals(before)
    assert (noisy.boxes.xyxy >= 0).all()
    assert (noisy.boxes.xyxy[:, 2:] <= noisy.sizes[noisy.label_rows]).all()
    assert not vanished(noisy.boxes.xyxy).any()


def test_the_base_case_is_the_raw_labels(squares):
    assert corrupt(squares, *BASE).labels.equals(squares.labels)


def test_alpha_scales_the_area_about_the_centre(squares):
    noisy = corrupt(with_boxes(squares, [(40, 40, 60, 50)]), "consistent", 4)
    assert noisy.labels[CORNERS].to_numpy().tolist() == [[30, 35, 70, 55]]


def test_clipped_and_vanishing_boxes_are_counted(squares):
    data = with_boxes(squares, [(0, 10, 20, 30), (50, 50, 52, 70), (40, 40, 50, 50)])
    large, small = (corrupt(data, "consistent", alpha) for alpha in (4, 0.1))
    assert (large.clipped, large.vanished, len(large.labels)) == (1, 0, 3)
    assert (small.clipped, small.vanished, len(small.labels)) == (0, 1, 2)


def test_three_annotators_each_keep_a_third_of_the_images(squares):
    data = with_boxes(squares, [(40, 40, 50, 50)] * 48, squares.labels["image"])
    noisy = corrupt(data, "inconsistent", 0.4).labels
    xyxy = noisy[CORNERS].to_numpy()
    by_annotator = noisy.assign(area=areas(xyxy).round(1)).groupby("annotator")
    assert by_annotator["image"].nunique().tolist() == [8, 8, 8]
    assert by_annotator["area"].agg(set).tolist() == [{100}, {140}, {60}]
    np.testing.assert_allclose(centres(xyxy), 45)
    assert noisy["annotator"].equals(corrupt(data, "inconsistent", 0.1).labels["annotator"])


def test_the_other_kinds_change_what_they_say(squares):
    def changes(kind):
        noisy = corrupt(squares, kind, 0.25).labels
        return label_changes(squares.labels, noisy)["change"].value_counts().to_dict()

    assert [changes(kind) for kind in ("missing", "spurious", "swapped")] == [
        {"removed": 12},
        {"added": 12},
        {"relabeled": 12},
    ]
    data = with_boxes(squares, [(40, 40, 60, 50)] * 500)
    shifts, jitter = (
        corrupt(data, k, 0.1).labels[CORNERS] - [40, 40, 60, 50] for k in ("shifted", "jittered")
    )
    np.testing.assert_allclose(np.hypot(shifts["xmin"] / 20, shifts["ymax"] / 10), 0.1, atol=1e-3)
    np.testing.assert_allclose(jitter.std(), [2, 1, 2, 1], rtol=0.1)
