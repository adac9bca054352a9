import numpy as np
import pandas as pd
import pytest

from labelworth.noise.collapse import collapsed
from labelworth.noise.summary import OTHER_METRICS, summarise

BASE = np.array([0.80, 0.82, 0.84, 0.86, 0.88])
SCATTER = np.array([-0.1, 0.1, 0, -0.05, 0.05])


def summary(scores, folds=range(5), repeats=(0,) * 5, failed=(), tolerance=0.05, chance=0):
    """`scores` has each level's noisy and accurate mAP50. The test images add no variance."""
    places = {"kind": "consistent", "fold": folds, "repeat": repeats}
    places |= {f"{side}_{name}": 0 for side in ("noisy", "accurate") for name in OTHER_METRICS}
    runs = pd.concat(
        pd.DataFrame({"level": level, "noisy_map50": a, "accurate_map50": b} | places)
        for level, (a, b) in scores.items()
    ).sample(frac=1, random_state=0)
    runs["collapsed"] = runs["level"].isin(failed)
    runs["chance_map50"] = chance
    resampled = {n: np.tile(runs[[n]], 10) for n in ("noisy_map50", "accurate_map50")}
    return summarise(runs, resampled, 100, tolerance).set_index(["level", "test_labels"])


def test_each_level_is_held_against_the_base_case_fold_by_fold():
    table = summary({1: (BASE, BASE), 2: (BASE, BASE - 0.5), 3: (BASE - 0.2, BASE * 0)})
    twice = table.loc[2, "accurate"]
    assert twice[["mean", "min", "max"]].tolist() == pytest.approx([0.34, 0.30, 0.38])
    assert twice[["p", "p_holm", "effect"]].tolist() == pytest.approx([2 / 252, 4 / 252, -1])
    assert twice[["diff_low", "diff_high"]].tolist() == pytest.approx([-0.5, -0.5])
    assert table.loc[2, "noisy"][["p", "hidden"]].tolist() == pytest.approx([1, 0.5])
    assert table.loc[1, "p"].isna().all()


def test_the_verdict_follows_the_interval_and_not_p():
    flat = np.full(5, 0.8)
    levels = {1: flat, 2: flat - 0.01, 3: flat + SCATTER, 4: flat - 0.06}
    table = summary({level: (own, own) for level, own in levels.items()}).xs("accurate", level=1)
    assert table["verdict"].tolist() == ["", "tolerable", "inconclusive", "harmful"]
    assert table["p"][2] < 0.05 < table["p"][3]


@pytest.mark.parametrize(("base", "failed"), [(BASE * 0.02, ()), (BASE, (1,))])
def test_nothing_is_tolerable_against_a_base_case_that_failed(base, failed):
    table = summary({1: (base, base), 2: (base, base)}, failed=failed)
    assert set(table.loc[2, "verdict"]) == {"inconclusive"}


@pytest.mark.parametrize("tolerance", [0.001, 0.035, 0.9])
@pytest.mark.parametrize(("base", "chance"), [(0.037, 0), (0.45, 0.4), (0.9, 0.89)])
def test_a_base_case_near_chance_gives_no_verdict_at_any_tolerance(base, chance, tolerance):
    scores = {1: (np.full(5, base),) * 2, 2: (np.full(5, base),) * 2, 3: (np.zeros(5),) * 2}
    table = summary(scores, tolerance=tolerance, chance=chance)
    assert set(table["verdict"]) == {"", "inconclusive"}


def test_a_large_relative_loss_is_never_tolerable():
    levels = {1: BASE, 2: BASE - 0.1, 3: BASE / 2}
    table = summary({level: (own, own) for level, own in levels.items()}, tolerance=0.9)
    assert table.xs("accurate", level=1)["verdict"].tolist() == ["", "tolerable", "harmful"]


def test_repeats_are_averaged_and_are_no_further_folds():
    once = summary({1: (BASE, BASE), 2: (BASE, BASE - 0.5)})
    base, noise = np.tile(BASE, 2), np.append(SCATTER, -SCATTER)
    places = np.tile(range(5), 2), np.repeat([0, 1], 5)
    twice = summary({1: (base, base), 2: (base, base - 0.5 + noise)}, *places)
    pd.testing.assert_frame_equal(twice, once)


def test_the_repeats_of_a_single_fold_give_an_interval_and_no_p():
    row = summary({1: (BASE, BASE), 2: (BASE, BASE + SCATTER)}, [0] * 5, range(5)).loc[
        2, "accurate"
    ]
    assert np.isnan(row["p"])
    assert row["diff_low"] < -0.09 < 0.09 < row["diff_high"]


def test_a_level_whose_training_collapsed_is_not_called_harmful():
    table = summary({1: (BASE, BASE), 2: (BASE * 0, BASE * 0), 3: (BASE, BASE * 0)}, failed=(2,))
    assert table.xs("accurate", level=1)["verdict"].tolist() == ["", "inconclusive", "harmful"]


@pytest.mark.parametrize(
    ("score", "last_loss", "expected"), [(0.002, 50, True), (0.05, 0, True), (0.05, 50, False)]
)
def test_a_training_that_finds_nothing_or_loses_its_loss_has_collapsed(score, last_loss, expected):
    history = [{"val_map50": score, "train_loss": 300}, {"val_map50": 0, "train_loss": last_loss}]
    assert collapsed(history, kept=0) is expected
