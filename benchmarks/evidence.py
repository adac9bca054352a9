"""False positives of the labeling study, and the class audit's count of wrong labels.

    python benchmarks/evidence.py trials STUDY
    python benchmarks/evidence.py errors STUDY

STUDY has classification data, and has been through `dvc repro`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from labelworth.active.coverage import coverage
from labelworth.active.methods import DEFAULT, DEFAULT_RANDOM
from labelworth.active.pool import Pool
from labelworth.active.summary import summarise
from labelworth.audit.error_rate import estimate_error_rate
from labelworth.audit.evidence import measure_class_recall
from labelworth.classification.metrics import class_scores, confusion, resampled_scores
from labelworth.dataset.splits import deal
from labelworth.stats import resample
from labelworth.study import CLASSIFICATION, Study
from labelworth.workflows.learner import create_learner
from labelworth.workflows.raw import Raw

POOL_COUNT, POOL_SIZE, TEST_SIZE = 60, 500, 500
TRIAL_COUNT, ROUND_COUNT, PICK_COUNT = 5, 4, 50
AUDITED_COUNT, FOLD_COUNT = 2500, 5


def predict_probabilities(probe, rows, labels, pool, seed):
    """Fit the default learner to `labels` of `rows`, and return a function from rows to classes."""
    options = {"classes": len(probe.spec.classes), "seed": seed, "on_epoch": lambda _: None}
    head = probe.restore(
        probe.self_train(rows, probe.seen(rows, 0), labels, pool, **options).weights
    )
    head.requires_grad_(False)
    return lambda targets: head(torch.from_numpy(probe.inputs[targets])).softmax(dim=1).numpy()


def run_trial(probe, truth, pool, test, seed):
    """Yield the default method's predicted classes for `test` after each round."""
    labeled, embed = pool[:0], probe.embedder(None, pool, seed)
    predict = np.full((len(truth), 2), 0.5).__getitem__
    for _ in range(ROUND_COUNT):
        candidates = Pool(np.setdiff1d(pool, labeled), labeled, predict, embed)
        rng = np.random.default_rng([seed, len(labeled)])
        labeled = np.append(labeled, coverage(candidates, PICK_COUNT, rng))
        predict = predict_probabilities(probe, labeled, truth[labeled], pool, seed)
        yield predict(test).argmax(axis=1)


def count_false_positives(probe, data):
    """Compare `default` with itself under other seeds, as the report compares two methods."""
    truth, tables = data.label_classes, []
    for pool_index in range(POOL_COUNT):
        order = np.random.default_rng(pool_index).permutation(len(truth))
        pool, test = np.sort(order[:POOL_SIZE]), order[-TEST_SIZE:]
        rows, predictions = [], []
        for seed in range(2 * TRIAL_COUNT):
            method = DEFAULT if seed < TRIAL_COUNT else DEFAULT_RANDOM  # the second side's name
            for index, predicted in enumerate(run_trial(probe, truth, pool, test, seed), start=1):
                row = {"method": method, "trial": seed % TRIAL_COUNT, "labels": index * PICK_COUNT}
                rows.append(
                    row | class_scores(confusion(predicted, truth[test], len(data.classes)))
                )
                predictions.append(predicted)
        runs = pd.DataFrame(rows).assign(collapsed=0)
        baseline = runs["method"] == DEFAULT_RANDOM  # `summarise` needs that side's baseline too
        runs = pd.concat([runs, runs[baseline].assign(method="random")])
        predictions = np.vstack([predictions, np.array(predictions)[baseline]])
        resampled = resampled_scores(predictions, truth[test], resample(test, seed=0))
        tables.append(summarise(runs, resampled, TEST_SIZE).query("method == @DEFAULT"))
    table = pd.concat(tables)
    verdicts = (table["curve_diff_low"] > 0) | (table["curve_diff_high"] < 0)
    print(f"p below 0.05: {(table['p'] < 0.05).sum()} of {table['p'].count()} tests.")
    print(f"Verdicts of better or worse: {verdicts.sum() // ROUND_COUNT} of {POOL_COUNT} pools.")
    print(f"SD between trials: median {table['sd'].median():.4f}, least {table['sd'].min():.4f}.")


def estimate_injected_errors(probe, data):
    """Give some labels another class, and compare the audit's estimate with their number."""
    rng, class_count = np.random.default_rng(1), len(data.classes)
    rows = np.sort(rng.permutation(len(data.labels))[:AUDITED_COUNT])
    truth, parts = data.label_classes[rows], deal(data.images["group"].iloc[rows], FOLD_COUNT, 1)
    cases = [("none", 0), ("random", 0.05), ("random", 0.2), ("next class", 0.1), ("shuffled", 1)]
    for kind, rate in cases:
        steps = rng.integers(1, class_count, len(rows)) if kind == "random" else 1
        given = (truth + steps * (rng.random(len(rows)) < rate)) % class_count
        given = rng.permutation(truth) if kind == "shuffled" else given
        probabilities = np.zeros((len(rows), class_count))
        for fold in range(FOLD_COUNT):
            train = rows[parts != fold]
            predict = predict_probabilities(probe, train, given[parts != fold], train, fold)
            probabilities[parts == fold] = predict(rows[parts == fold])
        result = "withheld"
        if measure_class_recall(given, probabilities).is_sufficient:
            errors = estimate_error_rate(given, probabilities)
            counts = len(rows) * np.array([errors.rate, errors.low, errors.high])
            result = "{:.0f} ({:.0f} to {:.0f})".format(*counts)
        disagreeing = np.sum(probabilities.argmax(axis=1) != given)
        print(f"{kind}: injected {np.sum(given != truth)}, disagreeing {disagreeing}, {result}")


if __name__ == "__main__":
    directory = Path(sys.argv[2]).resolve()
    study = Study(directory, directory)
    data = Raw.load(study, CLASSIFICATION).data
    check = {"trials": count_false_positives, "errors": estimate_injected_errors}[sys.argv[1]]
    check(create_learner(study, data), data)
