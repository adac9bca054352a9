"""A live campaign's model: the same for the page, for sheets and for `dvc repro`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from labelworth.active.methods import DEFAULT, METHODS
from labelworth.active.pool import Pool
from labelworth.answers.standing import Standing
from labelworth.classification.probe import Probe
from labelworth.classification.settings import PROBE
from labelworth.dataset.dataset import Dataset
from labelworth.runs.classifier_runs import SelfTrainedRun
from labelworth.study import Study
from labelworth.workflows.learner import create_learner


class LiveModel:
    def __init__(self, study: Study, data: Dataset) -> None:
        probe = create_learner(
            study, replace(data, classes=["", " "]), PROBE
        )  # each run has its own
        assert isinstance(probe, Probe)
        self.probe, self.data = probe, data
        self.views, self.seed = study.params.active.probe.views, study.params.campaign.seed

    def job(self, standing: Standing) -> SelfTrainedRun | None:
        """None until the training labels have two classes."""
        labels = standing.table(standing.training)
        if len(classes := sorted(set(labels["class"]))) < 2:
            return None
        data = replace(self.data, labels=labels, classes=classes)
        return SelfTrainedRun(self.probe, data, standing.images.pool, self.views, self.seed)

    def jobs(self, standing: Standing) -> list[SelfTrainedRun]:
        return [job for number in standing.rounds if (job := self.job(standing.after(number)))]

    def fit(self, standing: Standing) -> tuple[NDArray, NDArray] | None:
        """The classes, and their probabilities for all images."""
        if not (job := self.job(standing)):
            return None
        return np.array(job.data.classes, dtype=object), job.train(lambda _: None).predictions[
            "probabilities"
        ]

    def picks(
        self, standing: Standing, taken: set[int], probabilities: NDArray | None, count: int
    ) -> list[int]:
        """What is `taken` counts as covered, so that two people's images are not alike either."""
        images = standing.images
        rows = np.intersect1d(images.firsts, images.pool)
        used = np.isin(rows, list(taken))
        if used.all():
            return []
        chances = np.full((len(images.names), 2), 0.5) if probabilities is None else probabilities
        embed = self.probe.embedder(None, images.pool, self.seed)
        pool = Pool(rows[~used], rows[used], chances.__getitem__, embed)
        rng = np.random.default_rng([self.seed, len(taken)])
        return METHODS[DEFAULT].strategy(pool, count, rng).tolist()
