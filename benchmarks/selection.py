"""Our selection against scikit-activeml's, on a study's frozen features, and on a million images.

    pip install scikit-activeml
    python benchmarks/selection.py curves STUDY
    python benchmarks/selection.py speed STUDY
    python benchmarks/selection.py million

For the curves, every strategy gets the same 256 components, and the probabilities of the same
learner: ours, on the labels that it has picked. That is more than the peers would have alone.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
from scipy.special import softmax

from labelworth.active.coverage import coverage
from labelworth.active.methods import METHODS
from labelworth.active.pool import Pool

ROUNDS, PICKS, TRIALS, POOL = 12, 50, 3, 8000


class Case:
    """A study's features, with its pool cut to a size that the peers' matrices allow."""

    def __init__(self, folder: Path) -> None:
        from labelworth.dataset.splits import TEST_PART
        from labelworth.study import CLASSIFICATION, Study
        from labelworth.workflows.learner import create_learner
        from labelworth.workflows.raw import Raw
        from labelworth.workflows.split import load_parts

        study = Study(folder, folder)
        data = Raw.load(study, CLASSIFICATION).data
        self.tested = (load_parts(study, CLASSIFICATION)["part"] == TEST_PART).to_numpy()
        self.pool = np.sort(
            np.random.default_rng(0).permutation(np.flatnonzero(~self.tested))[:POOL]
        )
        self.probe, self.truth, self.classes = (
            create_learner(study, data),
            data.label_classes,
            len(data.classes),
        )
        self.points = self.probe.embedder(None, self.pool, 0)(self.pool)

    def fit(self, labeled, seed):
        """The probabilities of the pool, the test accuracy, and the weights."""
        rows, options = self.pool[labeled], {"classes": self.classes, "seed": seed}
        seen = self.probe.seen(rows, views=0)
        fit = self.probe.self_train(rows, seen, self.truth[rows], self.pool, on_epoch=id, **options)
        found = self.probe.probabilities(self.probe.restore(fit.weights))
        return (
            found[self.pool],
            np.mean((found.argmax(axis=1) == self.truth)[self.tested]),
            fit.weights,
        )


def ours(name):
    def pick(case, labeled, probabilities, _, seed):
        unlabeled = np.setdiff1d(np.arange(len(case.pool)), labeled)
        pool = Pool(unlabeled, labeled, probabilities.__getitem__, case.points.__getitem__)
        return METHODS[name].strategy(pool, PICKS, np.random.default_rng([seed, len(labeled)]))

    return pick


def peer(name, **settings):
    def pick(case, labeled, probabilities, weights, seed):
        import inspect

        import skactiveml.pool
        from skactiveml.base import SkactivemlClassifier

        class Given(SkactivemlClassifier):
            """Our learner, as a function of the components, since DropQuery disturbs those."""

            def fit(self, X, y, sample_weight=None):
                self._validate_data(X, y, sample_weight)
                return self

            def predict_proba(self, X):
                if weights is None:
                    return np.full((len(X), case.classes), 1 / case.classes)
                return softmax(X @ layer + weights["bias"].numpy(), axis=1)

        if weights is not None:
            basis = case.probe.space(case.pool).basis.numpy()
            layer = np.linalg.lstsq(basis, weights["weight"].numpy().T, rcond=None)[0]
        known = np.full(len(case.pool), np.nan)
        known[labeled] = case.truth[case.pool[labeled]]
        strategy = getattr(skactiveml.pool, name)(random_state=seed, **settings)
        wanted = inspect.signature(strategy.query).parameters.keys() & {"clf", "estimator"}
        model = dict.fromkeys(wanted, Given(classes=np.arange(case.classes), random_state=seed))
        return strategy.query(case.points, known, batch_size=PICKS, **model)

    return pick


STRATEGIES = {
    **{name: ours(name) for name in ("random", "margin", "badge", "coverage")},
    "peer margin": peer("UncertaintySampling", method="margin_sampling"),
    **{
        f"peer {name}": peer(name)
        for name in ("Badge", "Falcun", "Clue", "DropQuery", "MaxHerding")
    },
}


def curves(case: Case) -> None:
    for name, pick in STRATEGIES.items():
        accuracies, start = np.zeros((TRIALS, ROUNDS)), time.perf_counter()
        for seed in range(TRIALS):
            labeled, weights = np.empty(0, dtype=int), None
            probabilities = np.full((len(case.pool), case.classes), 1 / case.classes)
            for number in range(ROUNDS):
                labeled = np.append(labeled, pick(case, labeled, probabilities, weights, seed))
                probabilities, accuracies[seed, number], weights = case.fit(labeled, seed)
        areas, at = accuracies.mean(axis=1), accuracies.mean(axis=0)[[0, 3, -1]].round(3)
        seconds = time.perf_counter() - start
        print(f"{name}: area {areas.mean():.4f}, by trial {areas.round(4)}, {at}, {seconds:.0f} s")


def speed(case: Case) -> None:
    labeled = np.arange(0, len(case.pool), len(case.pool) // 200)
    probabilities, _, weights = case.fit(labeled, 0)
    for name in ("coverage", "peer MaxHerding"):
        times = []
        for seed in range(3):
            start = time.perf_counter()
            STRATEGIES[name](case, labeled, probabilities, weights, seed)
            times.append(time.perf_counter() - start)
        print(f"{name}: {PICKS} of {len(case.pool):,} in {min(times):.2f} s")


def million() -> None:
    """Synthetic embeddings of DINOv2-small's width, with 1,000 labels and 23 classes."""
    rng = np.random.default_rng(0)
    points = rng.standard_normal((1_000_000, 384), dtype=np.float32)
    layer, start = rng.standard_normal((384, 23), dtype=np.float32) / 5, time.perf_counter()
    probabilities, rows = softmax(points @ layer, axis=1), np.arange(len(points))
    picked = coverage(
        Pool(rows[1000:], rows[:1000], probabilities.__getitem__, points.__getitem__), 100, rng
    )
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{len(set(picked))} of a million in {seconds:.1f} s, with a peak of {peak / 1e6:.1f} GB")


if __name__ == "__main__":
    if sys.argv[1] == "million":
        million()
    else:
        {"curves": curves, "speed": speed}[sys.argv[1]](Case(Path(sys.argv[2]).resolve()))
