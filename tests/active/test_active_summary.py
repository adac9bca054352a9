import numpy as np
import pandas as pd
import pytest

from labelworth.active.summary import has_learned, summarise
from labelworth.report.answers import active_answer

BUDGETS = [100, 200, 300, 400]
BASELINE = np.array([0.5, 0.6, 0.7, 0.8])
TRIAL_OFFSETS = np.array([-0.02, -0.01, 0, 0.01, 0.02])


def create_runs(accuracies, offsets=TRIAL_OFFSETS):
    """Return five trials of `random` and of `paper`. The test images add no variance."""
    curves = {"random": (BASELINE, TRIAL_OFFSETS), "paper": (accuracies, offsets[::-1])}
    rows = [
        {"method": method, "labels": labels, "trial": trial, "accuracy": accuracy + offset}
        for method, (curve, trial_offsets) in curves.items()
        for labels, accuracy in zip(BUDGETS, curve, strict=True)
        for trial, offset in enumerate(trial_offsets)
    ]
    runs = pd.DataFrame(rows).assign(macro_f1=0, collapsed=0)
    resampled = np.tile(runs[["accuracy"]], 10)
    details = {"accuracy": resampled, "balanced_accuracy": resampled}
    return runs.assign(balanced_accuracy=runs["accuracy"]), details


@pytest.mark.parametrize(
    ("accuracies", "headline", "detail"),
    [
        ([0.6, 0.82, 0.85, 0.9], "paper beats random.", "about 200 labels to match 400 random"),
        ([0.3, 0.4, 0.6, 0.9], "paper is worse than random.", "differs by -0.100"),
        (
            [0.45, 0.55, 0.7, 0.9],
            "paper is not shown to differ from random.",
            "0.900 against 0.800",
        ),
    ],
)
def test_the_verdict_follows_the_mean_over_budgets_and_no_single_one(accuracies, headline, detail):
    table = summarise(*create_runs(accuracies), groups=100)
    assert table.query("method == 'paper'")["diff_low"].iloc[-1] > 0
    answer = active_answer(table, "paper")
    assert answer.headline == headline
    assert detail in " ".join(answer.details)


def test_one_test_group_gives_no_verdict():
    table = summarise(*create_runs(BASELINE + 0.1), groups=1)
    assert "not known whether" in active_answer(table, "paper").headline


@pytest.mark.parametrize(("offsets", "expected"), [(TRIAL_OFFSETS, 2 / 252), (np.zeros(5), 2 / 6)])
def test_identical_trials_count_as_one_observation(offsets, expected):
    table = summarise(*create_runs(BASELINE + 0.1, offsets), groups=100)
    assert table["p"].dropna().tolist() == pytest.approx([expected] * 4)


@pytest.mark.parametrize(("shift", "expected"), [(0, True), (-0.28, False)])
def test_a_classifier_near_chance_has_not_learned(shift, expected):
    runs, details = create_runs(BASELINE)
    runs["balanced_accuracy"] += shift
    details = {"balanced_accuracy": details["accuracy"] + shift, "confusion": [np.eye(2)]}
    assert has_learned(runs, details, group_count=100) is expected
