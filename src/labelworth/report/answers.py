"""The report's answers in plain words. Each verdict rests on an interval, never on a p value."""

from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.active.methods import BASELINE, DEFAULT, DEFAULT_RANDOM, METHODS
from labelworth.noise.kinds import KINDS
from labelworth.noise.summary import (
    HARMFUL,
    INCONCLUSIVE,
    MIN_SKILL,
    TOLERABLE,
    base_row,
    can_judge,
    curve,
)


@dataclass(frozen=True)
class Answer:
    headline: str
    details: list[str]


def level_name(kind: str, level: float) -> str:
    return f"{level_prefix(kind)} {level:g}"


def level_prefix(kind: str) -> str:
    return {"consistent": "area ×", "inconsistent": "δ ="}.get(kind, kind)


def noise_answers(table: pd.DataFrame, tolerance: float, box: NDArray) -> list[Answer]:
    """From the noise study's summary, and the width and height of a typical box."""
    base = base_row(table)
    if table["diff"].isna().all():
        return [Answer("No noise level was trained.", ["See noise.alphas and noise.deltas."])]
    if base["collapsed"]:
        why = (
            f"It did in {base['collapsed']} of its runs. Try another noise.seed or a larger input."
        )
        return [Answer("The base case's training collapsed, so no level can be judged.", [why])]
    if not can_judge(table):
        chance = np.nan_to_num(base.get("chance", 0))
        why = (
            f"With accurate boxes the detector reaches an mAP50 of {base['mean']:.2f}, and "
            f"{chance:.2f} on the labels of other images. A verdict needs at least "
            f"{chance + MIN_SKILL * (1 - chance):.2f}, with an interval above that chance level."
        )
        advice = "Check that the labels match their images, or add images, input size or epochs."
        return [Answer("The detector learns too little for any level to be judged.", [why, advice])]
    if table["diff_low"].isna().all():
        why = "The figures show what the runs scored. Add folds, noise.repeats or test groups."
        return [Answer("This design gives no interval, and so no verdict.", [why])]
    accurate = table[table["test_labels"] == "accurate"]
    answers = []
    for kind in sorted(accurate["kind"].unique(), key=list(KINDS).index):
        answer = {"consistent": _sizes, "inconsistent": _disagreement}.get(
            kind, partial(_other, kind)
        )
        if len(levels := curve(accurate, kind).sort_values("level")) > 1:
            headline, details = answer(*_tolerable_range(levels), tolerance, box)
            answers.append(Answer(headline, details + _verdicts(levels, kind)))
    return [*answers, _hidden(table)]


def _tolerable_range(levels: pd.DataFrame) -> tuple[float, float]:
    """The lowest and the highest level that are joined to the base case by tolerable ones."""
    stretch = (~levels["verdict"].isin(["", TOLERABLE])).to_numpy()
    number = stretch.cumsum()
    own = levels["level"][~stretch & (number == number[levels["verdict"] == ""])]
    return own.min(), own.max()


def _sizes(low: float, high: float, tolerance: float, box: NDArray) -> tuple[str, list[str]]:
    cost = f"at most {tolerance:g} mAP50"
    if low == high:
        return f"No range of box sizes is shown to cost {cost}.", []
    headline = f"Boxes of {low:g} to {high:g} times the accurate area cost {cost}."
    own, small, large = (_in_pixels(box, alpha) for alpha in (1, low, high))
    return headline, [f"A typical box of {own} may be drawn from {small} to {large}."]


def _disagreement(_: float, delta: float, tolerance: float, box: NDArray) -> tuple[str, list[str]]:
    cost = f"at most {tolerance:g} mAP50"
    if not delta:
        return f"No range of disagreement between annotators is shown to cost {cost}.", []
    headline = f"Annotators who differ by up to ±{delta:.0%} in area cost {cost}, if they even out."
    own, small, large = (_in_pixels(box, alpha) for alpha in (1, 1 - delta, 1 + delta))
    return headline, [
        f"One of them draws a typical box of {own} as it is, one as {small} and one as {large}.",
        "For an error that all of them share, the range of box sizes holds instead.",
    ]


def _other(
    kind: str, _: float, level: float, tolerance: float, box: NDArray
) -> tuple[str, list[str]]:
    cost = f"at most {tolerance:g} mAP50"
    if not level:
        return f"No level of {kind} boxes is shown to cost {cost}.", []
    extent = "of their sides" if kind in ("shifted", "jittered") else "of all"
    return f"{kind.capitalize()} boxes, up to {100 * level:g}% {extent}, cost {cost}.", []


def _in_pixels(box: NDArray, alpha: float) -> str:
    return "{:.0f} × {:.0f} px".format(*box * np.sqrt(alpha))


def _verdicts(levels: pd.DataFrame, kind: str) -> list[str]:
    levels = levels[levels["verdict"] != ""]
    name, lines = level_prefix(kind), []
    for verdict in (TOLERABLE, INCONCLUSIVE, HARMFUL):
        if (chosen := levels["verdict"] == verdict).any():
            lines.append(f"{verdict.capitalize()}: {name} {_spans(levels['level'], chosen)}.")
    if (failed := levels["collapsed"] > 0).any():
        where = f"{name} {_spans(levels['level'], failed)}"
        lines.append(f"At {where} some trainings collapsed, so the noise's own cost is unknown.")
    return lines


def _hidden(table: pd.DataFrame) -> Answer:
    noisy, accurate = (
        table[table["test_labels"] == side].set_index(["kind", "level"]).dropna(subset="diff")
        for side in ("noisy", "accurate")
    )

    def example(place: tuple[str, float]) -> str:
        shown, true = noisy.loc[place, "mean"], accurate.loc[place, "mean"]
        return f"at {level_name(*place)} it shows {shown:.2f}, and accurate labels {true:.2f}"

    headline, details = "A test set with the same fault is not shown to hide any loss.", []
    if len(hiding := noisy[noisy["hidden_low"] > 0]):
        worst = hiding.loc[hiding["hidden"].idxmax()]
        headline = f"A test set with the same fault hides up to {worst['hidden']:.2f} mAP50."
        gap = f"{worst['hidden']:.2f} {interval(worst['hidden_low'], worst['hidden_high'], 2)}"
        details.append(f"The widest gap is {gap}: {example(worst.name)}.")
    if (harmful := accurate["verdict"] == HARMFUL).any():
        unseen = (harmful & (noisy["verdict"] == TOLERABLE)).sum()
        details.append(f"Harmful levels that look tolerable on it: {unseen} of {harmful.sum()}.")
    if len(overstating := noisy[noisy["hidden_high"] < 0]):
        details.append(f"It can also overstate a loss: {example(overstating['hidden'].idxmin())}.")
    return Answer(headline, details)


def active_answer(table: pd.DataFrame, method: str) -> Answer:
    """Whether `method` beats its baseline, by one comparison that is fixed beforehand.

    That is the mean accuracy over all budgets. No single budget is tested for the verdict.
    """
    baseline = METHODS[method].baseline
    own, random = (table[table["method"] == m].sort_values("labels") for m in (method, baseline))
    name = "default's learner on random picks" if method == DEFAULT_RANDOM else method
    rival = "random selection with the same learner" if method == DEFAULT else BASELINE
    last, target = own.iloc[-1], random["accuracy"].iloc[-1]
    details = [
        f"Averaged over all budgets, its accuracy differs by {_difference(last, 'curve_diff')}, "
        f"and its balanced accuracy by {_difference(last, 'curve_balanced_diff')}.",
        f"With {last['labels']:,} labels its accuracy is {last['accuracy']:.3f} against "
        f"{target:.3f}.",
    ]
    if np.isnan(last["curve_diff_low"]):
        return Answer(
            f"Without an interval, it is not known whether {name} beats {rival}.", details
        )
    if last["curve_diff_high"] < 0:
        return Answer(f"{name} is worse than {rival}.", details)
    if last["curve_diff_low"] <= 0:
        return Answer(f"{name} is not shown to differ from {rival}.", details)
    own_count, baseline_count = (_reaching(curve, target) for curve in (own, random))
    if own_count < baseline_count:
        saving = f"It needs about {own_count:,} labels to match {baseline_count:,} random ones."
        details.insert(0, saving)
    return Answer(f"{name} beats {rival}.", details)


UNLEARNED_CLASSES = Answer(
    "The classifier learns too little for any method to be judged.",
    [
        "At the largest budget, no method's balanced accuracy is clearly above chance.",
        "Check that the labels match their images, or raise the budget or the input size.",
    ],
)


def _reaching(line: pd.DataFrame, target: float) -> float:
    """The number of labels from which the mean accuracy stays at or above `target`."""
    stays = np.minimum.accumulate(line["accuracy"].to_numpy()[::-1])[::-1] >= target
    return min(line["labels"][stays], default=np.inf)


def _difference(row: pd.Series, name: str) -> str:
    return f"{row[name]:+z.3f} {interval(row[f'{name}_low'], row[f'{name}_high'], 3)}"


def interval(low: float, high: float, digits: int) -> str:
    if np.isnan(low):
        return "(no interval)"
    return f"(95% interval {low:z.{digits}f} to {high:z.{digits}f})"


def _spans(values: pd.Series, chosen: pd.Series) -> str:
    """Such as "0.1 to 0.6, 2": the chosen of the sorted `values`, with neighbours joined."""
    stretches = groupby(zip(values, chosen, strict=True), key=lambda pair: pair[1])
    spans = [[f"{value:,g}" for value, _ in own] for taken, own in stretches if taken]
    return ", ".join(" to ".join(dict.fromkeys([span[0], span[-1]])) for span in spans)
