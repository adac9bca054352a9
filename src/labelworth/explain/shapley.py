"""Shapley values of any game, by the shap library."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from labelworth.progress import progress


def shapley_values(
    game: Callable[[NDArray], NDArray], players: int, repeats: int, seed: int
) -> NDArray:
    """(repeats, players, outputs) estimates for a game from (N, players) booleans to (N, outputs).

    A repeat shows the players one by one in a random order, and then hides them in that order.
    For as many samples this is closer than KernelSHAP, and a player without effect gets exactly 0.
    """
    import shap  # takes seconds

    def play(shown: NDArray) -> NDArray:
        advance(len(shown))
        return game(shown > 0.5)

    samples = 2 * players + 1
    explainer = shap.PermutationExplainer(play, np.zeros((1, players)), seed=seed)
    with progress("Explaining", repeats * samples) as advance:
        found = explainer(
            np.ones((repeats, players)), max_evals=samples, batch_size=128, silent=True
        )
    return found.values.reshape(repeats, players, -1)
