"""How often the 95% interval covers zero when nothing differs but the training seeds.

    dvc exp run -S 'noise.alphas=[]' -S 'noise.deltas=[]' -S noise.repeats=20 \\
        -S 'active.methods=[]' -S active.trials=40
    python benchmarks/interval_coverage.py STUDY

Each draw deals those runs into two sides, as many as a study compares.
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from labelworth.dataset.splits import TEST_PART
from labelworth.stats import Scores
from labelworth.study import CLASSIFICATION, DETECTION, Study
from labelworth.workflows.raw import Raw
from labelworth.workflows.score import load_details
from labelworth.workflows.split import load_parts
from labelworth.workflows.track import scored_runs

DRAWS = 1000


def load(study: Study, name: str, metric: str) -> tuple[pd.DataFrame, Scores]:
    own = [result for result in scored_runs(study) if result.run.study == name]
    resampled = load_details(study, [result.run for result in own])[metric]
    scores = Scores(np.array([result.scores[metric] for result in own]), np.array(resampled))
    return pd.DataFrame([result.run.factors for result in own]), scores


def groups(study: Study, task: str, tested: Iterable[int]) -> int:
    parts = load_parts(study, task)
    names = parts["image"][parts["part"].isin(tested)]
    return Raw.load(study, task).data.only(names).images["group"].nunique()


def report(title: str, scores: Scores, groups: int, deal: Callable[[], np.ndarray]) -> None:
    """`deal` gives the rows of both sides as (2, folds or trials, repeats)."""
    intervals = []
    for _ in range(DRAWS):
        first, second = (
            Scores(scores.observed[rows].mean(axis=1), scores.resampled[rows].mean(axis=1))
            for rows in deal()
        )
        intervals.append((first - second).interval(groups))
    low, high = np.transpose(intervals)
    print(
        f"{title}: covers {np.mean((low <= 0) & (high >= 0)):.1%}, width {np.mean(high - low):.3f}"
    )


def main(study: Study) -> None:
    rng = np.random.default_rng(0)
    runs, scores = load(study, "noise", "accurate_map50")
    folds = np.array(list(runs.groupby("fold").indices.values()))
    for repeats in (1, 3):
        report(
            f"detector, {len(folds)} folds, {repeats} repeats",
            scores,
            groups(study, DETECTION, range(len(folds))),
            lambda n=repeats: np.array(np.hsplit(rng.permuted(folds, axis=1)[:, : 2 * n], 2)),
        )
    runs, scores = load(study, "active", "accuracy")
    for labels in (runs["labels"].min(), runs["labels"].max()):
        trials = np.flatnonzero(runs["labels"] == labels)
        report(
            f"classifier, 5 trials, {labels} labels",
            scores,
            groups(study, CLASSIFICATION, [TEST_PART]),
            lambda rows=trials: rng.choice(rows, (2, 5, 1), replace=False),
        )


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    main(Study(folder, folder))
