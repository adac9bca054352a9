from itertools import permutations

import numpy as np
import pytest
from known_games import exact_values, object_in_clutter, relative_errors

from labelworth.explain.settings import Sampling
from labelworth.explain.shapley import shapley_values


def test_the_reference_is_the_mean_over_all_orders():
    weights, expected = np.array([5, -2, 1, 1, 3]), np.zeros(5)
    for order in map(list, permutations(range(5))):
        expected[order] += np.diff(np.tanh(weights[order].cumsum() / 4), prepend=0) / 120
    assert exact_values(weights, lambda total: np.tanh(total / 4)) == pytest.approx(expected)


def test_a_game_of_400_cells_is_solved_within_a_tenth():
    assert max(relative_errors(*object_in_clutter(), Sampling().repeats, seeds=1)) <= 0.1


def test_repeats_differ_follow_the_seed_and_give_idle_players_nothing():
    def game(shown):
        return np.column_stack([shown[:, :3].all(axis=1), 2 * shown[:, 3]]).astype(float)

    values = shapley_values(game, 5, repeats=6, seed=1)
    assert values[:, :, 1].tolist() == [[0, 0, 0, 2, 0]] * 6
    assert values[:, :3, 0].std(axis=0).any()
    assert not values[:, 3:, 0].any()
    np.testing.assert_array_equal(values, shapley_values(game, 5, repeats=6, seed=1))
