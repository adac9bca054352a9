"""The runs of the labeling study: a campaign for each method and trial."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.active.methods import METHODS
from labelworth.active.pseudo_labels import pseudo_labels
from labelworth.active.rounds import EXPERT, PSEUDO_LABEL, RANDOM_LABEL, Round, campaign
from labelworth.classification.probe import Probe
from labelworth.dataset.splits import TEST_PART
from labelworth.dataset.tables import canonical
from labelworth.runs.classifier_runs import ClassifierRun, SelfTrainedRun
from labelworth.runs.job import Job
from labelworth.runs.records import Record
from labelworth.runs.run import Run, label_version, run_seed
from labelworth.study import CLASSIFICATION, PICKS, Study
from labelworth.workflows.learner import create_learner
from labelworth.workflows.picking import Picker
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import source_versions

Obtain = Callable[[Run, Job], Record | None]


class Trials:
    """A round's key depends on the round before, so runs are found by walking each campaign."""

    def __init__(self, study: Study, raw: Raw, parts: pd.DataFrame) -> None:
        self.study, self.raw, self.settings = study, raw, study.params.active
        self.learner = learner = self.settings.chosen
        self.classifier = create_learner(study, raw.data)
        self.pool = np.flatnonzero(parts["part"] != TEST_PART)
        self.picks = learner.picks(len(self.pool))
        self.pairs = list(product(self.settings.compared, range(self.settings.trials)))
        self.count = sum(len(self._work(method)) for method, _ in self.pairs)
        self.sources = source_versions(raw, CLASSIFICATION, parts)

    def pending(self) -> list[int]:
        """For each round that is not in the cache, its images times its epochs."""
        work = []
        for method, trial in self.pairs:
            cached = self.walk(method, trial, lambda run, _: self.study.runs.find(run.key))
            work += self._work(method)[len(list(cached)) :]
        return work

    def walk(
        self, method: str, trial: int, obtain: Obtain, picking: bool = False
    ) -> Iterator[tuple[Run, Record]]:
        """One campaign's runs, for as long as `obtain` has their records.

        Without `picking` it also stops where the picks would need embeddings.
        """
        if teacher := METHODS[method].teacher:
            return self._taught(method, teacher, trial, obtain)
        return ((run, record) for _, run, record in self._campaign(method, trial, obtain, picking))

    def _campaign(
        self, method: str, trial: int, obtain: Obtain, picking: bool = False
    ) -> Iterator[tuple[Round, Run, Record]]:
        data, seed = self.raw.data, run_seed(self.settings.seed, trial)
        output = self.study.output(CLASSIFICATION, "rounds", PICKS) if picking else None
        pick = Picker(METHODS[method], self.classifier, self.pool, seed, self.study.picks, output)
        last: tuple[Run, Record] | None = None
        expert, classes, rounds = data.label_classes.take, len(data.classes), self.learner.rounds
        for step in campaign(
            METHODS[method], self.pool, classes, self.picks, rounds, expert, pick, seed
        ):
            epochs = self.learner.epochs if step.number else self.learner.random_label_epochs
            annotator = EXPERT if step.number else RANDOM_LABEL
            labels = self._labels(step.rows, step.labels, annotator)
            run, job = self._run(method, trial, step.number, labels, last, epochs)
            if not (record := obtain(run, job)):
                return
            last, pick.last = (run, record), record
            yield step, run, record

    def _taught(
        self, method: str, teacher: str, trial: int, obtain: Obtain
    ) -> Iterator[tuple[Run, Record]]:
        for step, lesson, taught in self._campaign(teacher, trial, obtain):
            unlabeled = np.setdiff1d(self.pool, step.rows)
            probabilities = taught.predictions()["probabilities"][unlabeled]
            sure, classes = pseudo_labels(probabilities, self.settings.pseudo_label_share)
            guessed = self._labels(unlabeled[sure], classes, PSEUDO_LABEL)
            labels = pd.concat([self._labels(step.rows, step.labels, EXPERT), guessed])
            epochs = self.learner.pseudo_label_epochs
            run, job = self._run(method, trial, step.number, labels, (lesson, taught), epochs)
            if not (record := obtain(run, job)):
                return
            yield run, record

    def _labels(self, rows: NDArray, labels: NDArray, annotator: str) -> pd.DataFrame:
        images = self.raw.data.images["image"].iloc[rows]
        classes = np.array(self.raw.data.classes)[labels]
        return pd.DataFrame({"image": images, "class": classes, "annotator": annotator})

    def _run(
        self,
        method: str,
        trial: int,
        number: int,
        known: pd.DataFrame,
        previous: tuple[Run, Record] | None,
        epochs: int,
    ) -> tuple[Run, Job]:
        data = self.raw.data.with_labels(canonical(known))
        seed = run_seed(self.settings.seed, trial)
        weighting = self.settings.weighting(method)
        after, start = (previous[0].identity, previous[1]) if previous else (None, None)
        job: Job = ClassifierRun(self.classifier, data, self.pool, start, epochs, weighting, seed)
        if METHODS[method].self_trained and isinstance(self.classifier, Probe):
            job = SelfTrainedRun(self.classifier, data, self.pool, self.settings.probe.views, seed)
        model, version = self.classifier.spec.name, f"{method}-trial{trial}-round{number:02d}"
        file = f"outputs/{CLASSIFICATION}/rounds/{version}.csv"
        training = label_version(version, file, job.data.labels)
        factors = {"model": model, "method": method, "trial": trial, "round": number}
        factors |= {"labels": number * self.picks, "synthetic": self.raw.synthetic}
        name = f"{method}-{number * self.picks} trial {trial} {model}"
        labels = {"training": training, "evaluation": self.sources["raw"]}
        picking = {"method": method, "round": number, "seed": seed}
        return Run("active", name, factors, labels, self.sources, picking, after, job.inputs()), job

    def _work(self, method: str) -> list[int]:
        learner = self.learner
        labeled = [number * self.picks for number in range(1, learner.rounds + 1)]
        if METHODS[method].teacher:
            share, pool = self.settings.pseudo_label_share, len(self.pool)
            return [round(n + share * (pool - n)) * learner.pseudo_label_epochs for n in labeled]
        work = [n * learner.epochs for n in labeled]
        if METHODS[method].starts_on_random_labels:
            return [len(self.pool) * learner.random_label_epochs, *work]
        return work
