"""Each noise level against the base case."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.noise.variants import BASE
from labelworth.stats import Scores, cliffs_delta, exceeds_chance, holm, mann_whitney

TEST_LABELS = ("noisy", "accurate")
TOLERABLE, HARMFUL, INCONCLUSIVE = "tolerable", "harmful", "inconclusive"
OTHER_METRICS = ("map50_95", "precision", "recall", "image_sensitivity", "false_positives")
COLUMNS = ["kind", "level", "test_labels", "mean", "sd", "min", "max", "p", "p_holm", "effect"]
COLUMNS += ["diff", "diff_low", "diff_high", "verdict", "hidden", "hidden_low", "hidden_high"]
COLUMNS += [*OTHER_METRICS, "collapsed", "chance", "mean_low"]
MIN_SKILL = 0.2
"""The base case's mAP50 must close this fraction of the gap from the chance level to 1."""
MAX_RELATIVE_LOSS = 0.2
"""A loss of more than this fraction of the base case's mAP50 is never tolerable."""


def summarise(
    runs: pd.DataFrame, resampled: Mapping[str, NDArray], groups: int, tolerance: float
) -> pd.DataFrame:
    """One row for each kind, level and set of test labels.

    `runs` has kind, level, fold, repeat, collapsed, and a column such as `noisy_map50` for each
    set of test labels and metric. `resampled` has both mAP50 as (runs, resamples), in that order,
    from so many `groups` of test images in all. Holm's correction is over the levels of one kind
    and one set of test labels. The base case's `chance_map50` is its score on other images' labels.
    """
    runs = runs.reset_index(drop=True)
    variants = dict(iter(runs.groupby(["kind", "level"])))
    # With a single fold, its repeats are all that shows how much the seed matters.
    unit = "fold" if runs["fold"].nunique() > 1 else "repeat"

    def scores(own: pd.DataFrame, test_labels: str, by: str) -> Scores:
        name = f"{test_labels}_map50"
        return Scores(own[name].to_numpy(), resampled[name][own.index]).averaged(own[by])

    base, rows = variants[BASE], []
    reference = scores(base, "accurate", "fold").observed
    for (kind, level), own in variants.items():
        for test_labels in TEST_LABELS:
            folds = pd.Series(scores(own, test_labels, "fold").observed)
            row = {"kind": kind, "level": level, "test_labels": test_labels}
            row |= {"mean": folds.mean(), "sd": folds.std(), "min": folds.min(), "max": folds.max()}
            if own is not base:
                row |= {"p": mann_whitney(folds, reference)}
                row |= {"effect": cliffs_delta(folds.to_numpy(), reference)}
                units = scores(own, test_labels, unit)
                row |= (units - scores(base, "accurate", unit)).estimate("diff", groups)
                if test_labels == "noisy":
                    row |= (units - scores(own, "accurate", unit)).estimate("hidden", groups)
            elif "chance_map50" in own:
                row["chance"] = own["chance_map50"].mean()
                row["mean_low"] = scores(own, test_labels, unit).interval(groups)[0]
            row |= {metric: own[f"{test_labels}_{metric}"].mean() for metric in OTHER_METRICS}
            rows.append(row | {"collapsed": int(own["collapsed"].sum())})
    table = pd.DataFrame(rows, columns=COLUMNS)
    table["p_holm"] = table.groupby(["kind", "test_labels"])["p"].transform(holm)
    return table.assign(verdict=_verdicts(table, tolerance))


def base_row(table: pd.DataFrame) -> pd.Series:
    return table.set_index(["kind", "level", "test_labels"]).sort_index().loc[(*BASE, "accurate")]


def can_judge(table: pd.DataFrame) -> bool:
    """Whether the base case has learned the task. If not, any noise would look tolerable."""
    base = base_row(table)
    chance, low = np.nan_to_num(base.get("chance", 0)), base.get("mean_low", np.nan)
    return exceeds_chance(base["mean"], low, chance, MIN_SKILL) and not base["collapsed"]


def limit_tolerance(table: pd.DataFrame, tolerance: float) -> float:
    """Return the largest tolerable loss: `tolerance`, capped relative to the base case's mAP50."""
    return min(tolerance, math.floor(1000 * MAX_RELATIVE_LOSS * base_row(table)["mean"]) / 1000)


def _verdicts(table: pd.DataFrame, tolerance: float) -> NDArray:
    """What a failed training loses is not what the noise costs."""
    sure, tolerance = (
        can_judge(table) & (table["collapsed"] == 0),
        limit_tolerance(table, tolerance),
    )
    cases = {
        "": table["diff"].isna(),
        TOLERABLE: sure & (table["diff_low"] >= -tolerance),
        HARMFUL: sure & (table["diff_high"] < -tolerance),
    }
    return np.select(list(cases.values()), list(cases), INCONCLUSIVE)


def curve(table: pd.DataFrame, kind: str) -> pd.DataFrame:
    """The rows of `summarise` for one kind. Every curve passes through the base case."""
    own = table[table["kind"] == kind]
    if kind == BASE[0]:
        return own
    base = table[(table["kind"] == BASE[0]) & (table["level"] == BASE[1])]
    return pd.concat([base.assign(kind=kind, level=0.0), own])
