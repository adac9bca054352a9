import numpy as np
import pytest

from labelworth.active.badge import badge
from labelworth.active.coverage import coverage, herd
from labelworth.active.methods import METHODS
from labelworth.active.pool import Pool
from labelworth.active.strategies import smallest_margin

STRATEGIES = list(dict.fromkeys(method.strategy for method in METHODS.values()))


def pick(strategy, points, count, labeled=(), probabilities=None):
    labeled = np.array(labeled, dtype=int)
    chances = np.full((len(points), 2), 0.5) if probabilities is None else np.array(probabilities)
    unlabeled = np.setdiff1d(np.arange(len(points)), labeled)
    pool = Pool(unlabeled, labeled, chances.__getitem__, np.array(points, dtype=float).__getitem__)
    return strategy(pool, count, np.random.default_rng(0))


def clusters(*sizes):
    """Points near one axis each, and the cluster of each."""
    cluster = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(0).normal(0, 0.05, (len(cluster), 8))
    return np.eye(8)[cluster] + noise, cluster


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("left", [0, 1, 3, 40])
def test_a_nearly_empty_pool_of_identical_images(strategy, left):
    picked = pick(strategy, np.zeros((50, 4)), 5, labeled=range(left, 50))
    assert len(set(picked)) == len(picked) == min(left, 5)
    assert (picked < left).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_ties_do_not_follow_the_order_of_the_files(strategy):
    assert pick(strategy, np.ones((100, 2)), 10).max() > 50


def test_margin_looks_at_the_two_likeliest_classes():
    chances = [[0.4, 0.3, 0.3], [0.5, 0.48, 0.02], [0.9, 0.1, 0]]
    assert pick(smallest_margin, np.ones((3, 1)), 2, probabilities=chances).tolist() == [1, 0]


@pytest.mark.parametrize("strategy", [badge, coverage])
def test_no_copy_is_picked_while_another_image_is_left(strategy):
    points = np.random.default_rng(0).normal(size=(10, 6)).repeat(20, axis=0)
    assert sorted(pick(strategy, points, 10) // 20) == list(range(10))


def test_coverage_starts_without_labels_on_each_cluster_by_size():
    points, cluster = clusters(20, 300, 80)
    assert cluster[pick(coverage, points, 3)].tolist() == [1, 2, 0]


def test_coverage_goes_where_the_model_doubts_and_finds_a_class_that_it_never_saw():
    points, cluster = clusters(300, 300, 60)
    chances = np.array([[0.99, 0.01], [0.5, 0.5], [0.99, 0.01]])[cluster]
    picked = cluster[pick(coverage, points, 10, [0, 1, 300, 301], chances)].tolist()
    assert picked.count(1) >= 7
    assert 2 in picked


def test_more_picks_than_one_sample_gives(monkeypatch):
    monkeypatch.setattr("labelworth.active.coverage.SAMPLE", 20)
    monkeypatch.setattr("labelworth.active.coverage.PICKS_PER_SAMPLE", 7)
    assert len(set(pick(coverage, clusters(50, 50)[0], 60, labeled=range(30)))) == 60


def test_updated_gains_pick_what_gains_computed_anew_do():
    rng = np.random.default_rng(0)
    points, weights, covered = rng.normal(size=(60, 3)), rng.random(60), rng.random(60) / 3
    similarity = np.exp(-((points[:, None] - points) ** 2).sum(axis=2))
    for best in herd(similarity, covered, weights, 15):
        assert best == (np.maximum(similarity, covered) @ weights).argmax()
        covered = np.maximum(covered, similarity[best])


def test_seeds_give_different_picks_in_a_small_pool():
    points = np.random.default_rng(0).normal(size=(500, 8))
    pool = Pool(
        np.arange(500), np.arange(0), np.full((500, 2), 0.5).__getitem__, points.__getitem__
    )
    first, second = (set(coverage(pool, 50, np.random.default_rng(seed))) for seed in (0, 1))
    assert len(first & second) < 25
