"""Stage `train_detectors`: one run for each label version, fold and repeat."""

from functools import partial
from itertools import product

import pandas as pd

from labelworth.dataset.splits import fold_roles
from labelworth.detection import catalogue
from labelworth.noise.variants import BASE, Variant
from labelworth.progress import progress, say
from labelworth.runs.detector_runs import DetectorRun
from labelworth.runs.run import Run, label_version, run_seed
from labelworth.study import CLASSIFICATION, DETECTION, Study
from labelworth.workflows.corrupt import load_variants
from labelworth.workflows.learner import create_learner
from labelworth.workflows.raw import Raw
from labelworth.workflows.shared_images import image_store
from labelworth.workflows.split import load_parts, source_versions
from labelworth.workflows.storage import publish
from labelworth.workflows.sweep import Sweep


def run(study: Study) -> None:
    folder = study.new_output(DETECTION, "runs")
    if DETECTION not in study.tasks:
        return
    raw, parts = Raw.load(study, DETECTION), load_parts(study, DETECTION)
    planned = plan_runs(study, raw, parts, load_variants(study))
    pending, detector = pending_runs(study, planned), planned[0][1].model
    size = detector.spec.image_size
    say(f"Detector runs: {len(pending)} to train, of {len(planned)}. Input size: {size} px.")
    if pending:
        if CLASSIFICATION in study.tasks:  # a fault there must not wait for days of detectors
            create_learner(study, Raw.load(study, CLASSIFICATION).data)
        _ = detector.inputs  # made now, so that the time left counts training alone
    with progress("Training detectors", len(pending)) as advance:
        sweep = Sweep(study, advance)
        sweep.each(detector, [partial(sweep.obtain, *pair) for pair in planned], len(pending))
    publish(study, [sweep.entries[run.identity] for run, _ in planned], folder)


def plan_runs(
    study: Study, raw: Raw, parts: pd.DataFrame, variants: list[Variant]
) -> list[tuple[Run, DetectorRun]]:
    """The base case comes first, so that a long sweep shows early whether the model learns."""
    settings, data = study.params.noise, raw.data.only(parts["image"])
    spec = catalogue.specify(settings.detector, settings.recipe, data)
    store = image_store(study, data, catalogue.__name__)
    detector = catalogue.create_detector(spec, store, study.params.compute.fast)
    variants = sorted(variants, key=lambda variant: (variant.kind, variant.level) != BASE)
    versions = [
        label_version(v.name, f"outputs/{DETECTION}/noisy/{v.name}.csv", v.labels) for v in variants
    ]
    sources = source_versions(raw, DETECTION, parts)
    planned, folds = [], [0] if "split" in data.images else settings.trained_folds
    for variant, version in zip(variants, versions, strict=True):
        for fold, repeat in product(folds, range(settings.repeats)):
            roles = fold_roles(parts["part"].to_numpy(), fold)
            seed = run_seed(settings.seed, repeat * settings.folds + fold)
            job = DetectorRun(detector, data.with_labels(variant.labels), roles, seed)
            factors = {"model": spec.name, "kind": variant.kind, "level": variant.level}
            factors |= {"fold": fold, "repeat": repeat, "synthetic": raw.synthetic}
            labels = {"training": version, "evaluation": versions[0]}
            place = f"fold {fold} repeat {repeat}" if repeat else f"fold {fold}"
            name = f"{variant.name} {place} {spec.name}"
            noise = {"kind": variant.kind, "level": variant.level, "seed": settings.split_seed}
            run = Run("noise", name, factors, labels, sources, noise, None, job.inputs())
            planned.append((run, job))
    return planned


def pending_runs(study: Study, planned: list[tuple[Run, DetectorRun]]) -> list[int]:
    """A position in `planned` for each key that has no record."""
    positions = {run.key: position for position, (run, _) in enumerate(planned)}
    return [position for key, position in positions.items() if not study.runs.find(key)]
