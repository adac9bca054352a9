import numpy as np
import pytest
from scipy import stats

from labelworth.active.learning_curve import outlook, share_interval


def test_without_groups_the_interval_is_the_exact_one():
    right = np.arange(40) < 31
    assert share_interval(right, np.arange(40)) == pytest.approx(
        stats.binomtest(31, 40).proportion_ci()
    )


def test_the_interval_holds_where_a_patients_images_fail_together():
    rng, groups = np.random.default_rng(0), np.arange(200) // 10
    covered = []
    for _ in range(400):
        right = rng.random(200) < rng.beta(1.6, 0.4, 20)[groups]
        bounds = (share_interval(right, own) for own in (groups, np.arange(200)))
        covered.append([low <= 0.8 <= high for low, high in bounds])
    by_groups, by_images = np.mean(covered, axis=0)
    assert by_images < 0.8 < 0.92 < by_groups


@pytest.mark.parametrize(
    ("tests", "before", "after", "verdict"),
    [
        (10, 5, 10, "too early"),
        (100, 70, 90, "still help"),
        (100, 88, 90, "too few"),
        (400, 360, 360, "hardly help"),
    ],
)
def test_whether_more_labels_help(tests, before, after, verdict):
    images = np.arange(tests)
    assert verdict in outlook({50: images < before, 100: images < after}, images >= 0, images)


def test_one_patient_gives_no_narrow_interval():
    assert share_interval(np.arange(40) < 36, np.zeros(40))[0] < 0.05
