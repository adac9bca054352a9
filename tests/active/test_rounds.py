import numpy as np
import pytest

from labelworth.active.methods import METHODS
from labelworth.active.pool import Pool
from labelworth.active.pseudo_labels import pseudo_labels
from labelworth.active.rounds import campaign
from labelworth.active.settings import NetworkLearner
from labelworth.errors import LabelworthError

TRUTH = np.arange(60) % 3
POOL = np.arange(10, 60)
PROBABILITIES = np.random.default_rng(0).dirichlet(np.ones(3), 60)


def play(method, seed=0):
    asked, predicted = [], []

    def expert(rows):
        asked.extend(rows)
        return TRUTH[rows]

    def predict(rows):
        predicted.extend(rows)
        return PROBABILITIES[rows]

    def pick(unlabeled, labeled, count, rng):
        return METHODS[method].strategy(Pool(unlabeled, labeled, predict, predict), count, rng)

    return list(campaign(METHODS[method], POOL, 3, 10, 5, expert, pick, seed)), asked, predicted


@pytest.mark.parametrize("method", METHODS)
def test_every_method_asks_once_for_each_pick_and_sees_only_the_pool(method):
    rounds, asked, predicted = play(method)
    assert sorted(asked) == POOL.tolist()
    assert set(predicted) <= set(POOL)
    for step in rounds[-5:]:
        assert step.rows.tolist() == asked[: 10 * step.number]
        assert (step.labels == TRUTH[step.rows]).all()
    assert play(method)[1] == asked


def test_the_paper_starts_on_random_labels_and_then_picks_the_least_sure():
    (start, first, *_), _, _ = play("paper")
    assert (start.number, start.rows.tolist()) == (0, POOL.tolist())
    assert 0.15 < np.mean(start.labels == TRUTH[POOL]) < 0.55
    uncertainty = 1 - PROBABILITIES.max(axis=1)
    assert set(first.rows) == set(sorted(POOL, key=uncertainty.__getitem__)[-10:])


def test_trials_differ():
    assert play("random", 0)[1] != play("random", 1)[1]


def test_picks_are_the_floor_of_the_budget_cut_to_the_pool():
    learner = NetworkLearner(budget=100, rounds=6)
    assert (learner.picks(pool=1000), learner.picks(pool=50)) == (16, 8)
    with pytest.raises(LabelworthError, match="too small for 6"):
        learner.picks(pool=5)


def test_a_hard_class_gets_its_share_of_the_pseudo_labels():
    first = np.array([0.97, 0.99, 0.96, 0.98, 0.45, 0.4])
    rows, classes = pseudo_labels(np.column_stack([first, 1 - first]), 0.5)
    assert (rows.tolist(), classes.tolist()) == ([1, 3, 5], [0, 0, 1])
