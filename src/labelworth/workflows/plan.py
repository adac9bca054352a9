"""Command `plan`: what `dvc repro` would train, and about how much time and disk that takes."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from labelworth.digests import digest_value
from labelworth.runs.detector_runs import DetectorRun
from labelworth.runs.estimate import Cost, classifier_cost, detector_cost
from labelworth.runs.records import Record
from labelworth.runs.run import Run
from labelworth.study import CLASSIFICATION, DETECTION, Study
from labelworth.training.settings import ComputeSettings
from labelworth.training.trainable import Trainable
from labelworth.workflows.audit_models import audit_model
from labelworth.workflows.campaign import read_answers
from labelworth.workflows.corrupt import variants_of
from labelworth.workflows.live_model import LiveModel
from labelworth.workflows.part_history import restore_history
from labelworth.workflows.raw import Raw
from labelworth.workflows.read import read_study
from labelworth.workflows.split import parts_of
from labelworth.workflows.storage import adopt
from labelworth.workflows.train_detectors import pending_runs, plan_runs
from labelworth.workflows.trials import Trials


@dataclass(frozen=True)
class Plan:
    study: str
    model: str
    image_size: int
    runs: int
    pending: int
    cost: Cost


def plan(study: Study) -> list[Plan]:
    """Works from `data/` and `params.yaml`, so it is right before any stage has run."""
    planners = {DETECTION: _detectors, CLASSIFICATION: _rounds}
    plans = []
    adopt(study)
    restore_history(study)
    for task, raw in read_study(study).items():
        plans.append(planners[task](study, raw, parts_of(study, task, raw.data)))
    return [*plans, _campaign(study)] if study.has_campaign else plans


def needed(study: Study) -> tuple[set[str], set[Path]]:
    """The keys and the arrays that the present settings use, as far as can be known untrained."""
    keys: set[str] = set()
    models: list[Trainable] = []

    def cached(run: Run, _: object) -> Record | None:
        keys.add(run.key)
        return study.runs.find(run.key)

    for task, raw in read_study(study).items():
        parts = parts_of(study, task, raw.data)
        if task == DETECTION:
            planned = _detector_runs(study, raw, parts)
            keys |= {run.key for run, _ in planned}
            model: Trainable = planned[0][1].model
        else:
            trials = Trials(study, raw, parts)
            for pair in trials.pairs:
                list(trials.walk(*pair, cached))
            model = trials.classifier
        models += [model, audit_model(study, task, raw)] if study.params.audit.enabled else [model]
    if study.has_campaign:
        raw, standing = read_answers(study)
        live = LiveModel(study, raw.data)
        keys |= {digest_value(job.inputs()) for job in live.jobs(standing)}
        models.append(live.probe)
    return keys, {m.store.cache / m.preparation.file_name for m in models if m.store.cache}


def _detector_runs(study: Study, raw: Raw, parts: pd.DataFrame) -> list[tuple[Run, DetectorRun]]:
    return plan_runs(study, raw, parts, variants_of(raw.data, parts, study.params.noise))


def _detectors(study: Study, raw: Raw, parts: pd.DataFrame) -> Plan:
    planned = _detector_runs(study, raw, parts)
    pending = [planned[position][1] for position in pending_runs(study, planned)]
    spec = planned[0][1].model.spec
    cost = detector_cost(pending, study.params.compute) if pending else Cost(0, 0)
    return Plan("box noise", spec.name, spec.image_size, len(planned), len(pending), cost)


def _rounds(study: Study, raw: Raw, parts: pd.DataFrame) -> Plan:
    trials = Trials(study, raw, parts)
    pending, spec = trials.pending(), trials.classifier.spec
    compute = study.params.compute
    cost = classifier_cost(trials.classifier, pending, compute) if pending else Cost(0, 0)
    size = spec.recipe.image_size
    return Plan("active labeling", spec.name, size, trials.count, len(pending), cost)


def _campaign(study: Study) -> Plan:
    """The cost is mostly that of the features, which the page needs too."""
    raw, standing = read_answers(study)
    live = LiveModel(study, raw.data)
    jobs, spec = live.jobs(standing), live.probe.spec
    pending = [job for job in jobs if not study.runs.find(digest_value(job.inputs()))]
    work = [len(job.data.labels) * spec.recipe.epochs for job in pending]
    cost = classifier_cost(live.probe, work, ComputeSettings(processes=1))
    return Plan("live labeling", spec.name, spec.recipe.image_size, len(jobs), len(pending), cost)
