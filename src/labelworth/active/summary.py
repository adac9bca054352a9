"""Each method against random selection, at each number of labels."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.active.methods import BASELINE, METHODS
from labelworth.stats import Scores, cliffs_delta, compare_trials, exceeds_chance, holm

DIFFERENCES = {"accuracy": "diff", "balanced_accuracy": "balanced_diff"}
COLUMNS = ["method", "labels", "accuracy", "balanced_accuracy", "macro_f1", "sd", "min", "max"]
COLUMNS += ["baseline", "p", "p_holm", "effect"]
COLUMNS += [name + end for name in DIFFERENCES.values() for end in ("", "_low", "_high")]
COLUMNS += ["collapsed"]
COLUMNS += [f"curve_{name}{end}" for name in DIFFERENCES.values() for end in ("", "_low", "_high")]
MIN_SKILL = 0.1
"""A classifier has learned the task if it closes this fraction of the gap from chance to 1."""
CONFUSION_COLUMNS = ["method", "labels", "class", "predicted", "images"]


def summarise(runs: pd.DataFrame, resampled: Mapping[str, NDArray], groups: int) -> pd.DataFrame:
    """One row for each method and budget, from method, labels, trial, collapsed and the scores.

    `resampled` has both accuracies as (runs, resamples), in the order of `runs`, from so many
    `groups` of test images. Holm's correction is over the budgets of one method. The `curve_`
    columns are the differences averaged over all budgets, and so are equal in a method's rows.
    """
    runs = runs.reset_index(drop=True).sort_values("trial")
    points = dict(iter(runs[runs["labels"] > 0].groupby(["method", "labels"])))

    def scores(trials: pd.DataFrame, name: str) -> Scores:
        return Scores(trials[name].to_numpy(), resampled[name][trials.index])

    @cache
    def compare_curves(method: str) -> dict[str, float]:
        names = (method, METHODS[method].baseline)
        curves = [runs[(runs["method"] == name) & (runs["labels"] > 0)] for name in names]
        estimates: dict[str, float] = {}
        for metric, column in DIFFERENCES.items():
            own, baseline = (scores(curve, metric).averaged(curve["trial"]) for curve in curves)
            estimates |= (own - baseline).estimate(f"curve_{column}", groups)
        return estimates

    rows = []
    for (method, labels), trials in points.items():
        accuracy, baseline = trials["accuracy"], points[METHODS[method].baseline, labels]
        row = {"method": method, "labels": labels, "accuracy": accuracy.mean()}
        row |= {name: trials[name].mean() for name in ("balanced_accuracy", "macro_f1")}
        row |= {"sd": accuracy.std(), "min": accuracy.min(), "max": accuracy.max()}
        if method != BASELINE:
            pair = accuracy.to_numpy(), baseline["accuracy"].to_numpy()
            row |= {"baseline": METHODS[method].baseline}
            row |= {"p": compare_trials(*pair), "effect": cliffs_delta(*pair)}
            row |= compare_curves(method)
            for name, column in DIFFERENCES.items():
                row |= (scores(trials, name) - scores(baseline, name)).estimate(column, groups)
        rows.append(row | {"collapsed": int(trials["collapsed"].sum())})
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(p_holm=table.groupby("method")["p"].transform(holm))


def has_learned(runs: pd.DataFrame, details: Mapping[str, NDArray], group_count: int) -> bool:
    """Whether any method's balanced accuracy at the largest budget is clearly above chance.

    Args:
        details: For each of `runs`, its resampled `balanced_accuracy` and its `confusion` matrix.
        group_count: The number of test groups.
    """
    runs = runs.reset_index(drop=True)
    chance = 1 / np.count_nonzero(details["confusion"][0].sum(axis=1))
    for _, trials in runs[runs["labels"] == runs["labels"].max()].groupby("method"):
        observed = trials["balanced_accuracy"].to_numpy()
        low, _ = Scores(observed, details["balanced_accuracy"][trials.index]).interval(group_count)
        if exceeds_chance(observed.mean(), low, chance, MIN_SKILL):
            return True
    return False


def final_confusion(runs: pd.DataFrame, matrices: NDArray, classes: list[str]) -> pd.DataFrame:
    """Test images by true and predicted class at the largest budget, as the mean of the trials.

    `matrices` has the confusion matrix of each of `runs`.
    """
    most, rows = runs["labels"].max(), []
    for method in runs["method"].unique():
        mean = matrices[((runs["method"] == method) & (runs["labels"] == most)).to_numpy(bool)]
        counts = np.ndenumerate(mean.mean(axis=0))
        rows += [(method, most, classes[i], classes[j], n) for (i, j), n in counts]
    return pd.DataFrame(rows, columns=CONFUSION_COLUMNS)
