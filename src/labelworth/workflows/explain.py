"""Stage `explain`: the same test objects under detectors trained at several noise levels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from labelworth.atomic import whole_or_absent
from labelworth.dataset.boxes import Boxes
from labelworth.dataset.dataset import Dataset
from labelworth.digests import digest_value
from labelworth.explain.examples import best_match, choose_objects
from labelworth.explain.explanation import Explanation
from labelworth.noise.variants import BASE
from labelworth.progress import say
from labelworth.runs.code import code_digest
from labelworth.runs.records import Record
from labelworth.runs.run import Run, published
from labelworth.study import DETECTION, Study
from labelworth.training.store import ImageStore
from labelworth.workflows.explanations import (
    Explained,
    stage_folder,
    write_explanation,
    write_index,
)
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import load_parts

Levels = dict[float, tuple[Run, Record]]


def run(study: Study) -> None:
    folder = study.new_output(DETECTION, "explanations")
    if DETECTION not in study.tasks:
        return
    parts, levels = load_parts(study, DETECTION), _levels(study)
    data = Raw.load(study, DETECTION).data.only(parts["image"])
    test = np.flatnonzero(parts["part"] == levels[BASE[1]][0].factors["fold"])
    found = {level: r.confident(Boxes(**r.predictions())) for level, (_, r) in levels.items()}
    wanted = study.params.explain.objects
    objects = choose_objects(data.boxes.on(test), found, data.sizes, wanted)
    if wanted and not len(objects):
        say("No detector finds any test object, so there is nothing to explain.")
    entries: list[Explained] = []
    for number in range(len(objects)):
        truth = objects[np.array([number])]
        matches = {a: best_match(found[a], truth, a, data.sizes) for a in levels}
        entries += _explain(study, data, levels, matches, truth, number)
    write_index(entries, folder)


def _levels(study: Study) -> Levels:
    """The first run of the base case, and of each of `explain.alphas` that was trained."""
    wanted, levels = {BASE[1], *study.params.explain.alphas}, Levels()
    for run, record in published(study.output(DETECTION, "runs")):
        if run.factors["kind"] == BASE[0] and run.factors["level"] in wanted:
            levels.setdefault(run.factors["level"], (run, record))
    return dict(sorted(levels.items()))


def _explain(
    study: Study,
    data: Dataset,
    levels: Levels,
    matches: dict[float, Boxes],
    truth: Boxes,
    number: int,
) -> Iterator[Explained]:
    """One object. Its values are cached, so that a change elsewhere in the sweep costs nothing."""
    image, sampling = data.images.iloc[truth.image[0]], study.params.explain.sampling()
    finders = {level: levels[level] for level, match in matches.items() if len(match)}
    records, file = [record for _, record in finders.values()], data.folder / image["image"]
    models, code = (
        [[r.key, r.model_digest] for r in records],
        code_digest("labelworth.runs.explain"),
    )
    found = Boxes.join([*matches.values()])
    key = [[*finders], models, image["digest"], found.xyxy.tolist(), sampling.model_dump(), code]
    cached = study.explanations / digest_value(key)
    if not cached.exists():
        from labelworth.runs.explain import explain_detections  # imports torch

        explanations = explain_detections(records, found, ImageStore.of_files([file]), sampling)
        with whole_or_absent(cached) as draft:
            for level, one in zip(finders, explanations, strict=True):
                one.save(draft / f"{level:.12g}")
    for level, (run, _) in levels.items():
        name = f"object{number}-consistent-{level:.12g}" if level in finders else None
        if name:
            one = replace(Explanation.load(cached / f"{level:.12g}"), truth=truth.xyxy[0].tolist())
            write_explanation(one, file, run.name, stage_folder(study, name))
        yield Explained(image["image"], level, run.identity, name)
