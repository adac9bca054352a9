from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from labelworth.stats import Scores, cliffs_delta, holm, mann_whitney, resample


def test_five_against_five_apart_gives_the_papers_smallest_p():
    assert mann_whitney([1, 2, 3, 4, 5], [6, 7, 8, 9, 10]) == pytest.approx(2 / 252)


def test_ties_are_exact():
    first, second = [0, 0, 0, 0.2, 0.5], [0, 0.5, 0.5, 0.7, 0.9]
    ranks = stats.rankdata(first + second)
    sums = np.array([sum(chosen) for chosen in combinations(ranks, 5)])
    expected = 2 * np.mean(sums <= ranks[:5].sum())
    assert mann_whitney(first, second) == pytest.approx(expected)
    assert stats.mannwhitneyu(first, second, method="exact").pvalue != pytest.approx(expected)


def test_equal_scores_are_no_evidence():
    assert mann_whitney([0] * 5, [0] * 5) == 1


def test_one_run_gives_no_test_and_no_interval():
    assert np.isnan(
        [mann_whitney([1], [2]), *Scores(np.ones(1), np.ones((1, 9))).interval(50)]
    ).all()


def test_holm_steps_down_and_skips_what_was_not_tested():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])


def test_the_effect_size_counts_wins_and_losses():
    assert cliffs_delta([1, 3], [1, 2, 2]) == pytest.approx((3 - 2) / 6)


def test_a_group_is_resampled_whole():
    counts = resample(["b", "a", "b", "c"], seed=0)
    np.testing.assert_array_equal(counts[:, 0], counts[:, 2])
    assert set(counts[:, 1:].sum(axis=1)) == {2}


def test_without_variance_from_the_images_the_interval_is_students():
    gains = np.array([0.3, 0.1, 0.3, 0.05, 0.2])
    expected = tuple(stats.ttest_1samp(gains, 0).confidence_interval())
    assert Scores(gains, np.tile(gains[:, None], 50)).interval(50) == pytest.approx(
        expected, abs=2e-3
    )


@pytest.mark.parametrize("same_images", [False, True])
@pytest.mark.parametrize(("seeds", "images", "both"), [(1, 0, 0), (0, 8, 0), (0, 0, 8), (1, 8, 8)])
def test_the_interval_covers_whatever_the_variance_comes_from(same_images, seeds, images, both):
    """Five trials on the same images, or five folds on their own. The true difference is 0."""
    rng, covered = np.random.default_rng(0), []
    counts = np.array([resample(range(60), 0 if same_images else fold)[:200] for fold in range(5)])
    for _ in range(300):
        values = seeds * rng.normal(size=(5, 1)) + both * rng.normal(size=(5, 60))
        values = (values + images * rng.normal(size=(1 if same_images else 5, 60))) / 100
        low, high = Scores(values.mean(axis=1), np.matvec(counts, values) / 59).interval(
            60 if same_images else 300
        )
        covered.append(low <= 0 <= high)
    assert 0.91 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize("groups", [3, 6])
def test_the_interval_still_covers_with_few_test_groups(groups):
    rng, counts, covered = np.random.default_rng(0), resample(range(groups), 0)[:200], []
    for _ in range(300):
        values = (rng.normal(size=groups) + 0.3 * rng.normal(size=(5, groups))) / 100
        low, high = Scores(values.mean(axis=1), values @ counts.T / (groups - 1)).interval(groups)
        covered.append(low <= 0 <= high)
    assert 0.91 <= np.mean(covered) <= 0.99
