"""Stage `track`: give MLflow whatever it lacks. DVC cannot see the store, so this always runs."""

import json
from pathlib import Path

from labelworth.atomic import whole_file
from labelworth.digests import digest_file, digest_value
from labelworth.runs.code import code_digest
from labelworth.runs.run import INDEX, published
from labelworth.runs.scored import Scored
from labelworth.study import SCORES, Study
from labelworth.tracking.location import fingerprint
from labelworth.workflows.explanations import read_index, stage_folder, tracked_files
from labelworth.workflows.storage import adopt


def run(study: Study) -> None:
    adopt(study)  # DVC may have checked out copies, in place of running a stage
    results = scored_runs(study)
    shown = [[result.run.key for result in results], tracked_scores(study, results)]
    study.output("tracked").write_bytes(digest_value(shown).encode())


def tracked_scores(study: Study, results: list[Scored]) -> list[dict[str, float]]:
    """The scores as MLflow has them. It is not asked again until it or the results have changed."""
    file, scores = study.state / "tracked", [result.scores for result in results]
    before = _state(study, results)
    if file.exists() and file.read_text() == before:
        return scores
    from labelworth.workflows.catch_up import catch_up_or_hold_back  # imports MLflow

    tracked = catch_up_or_hold_back(study, results)
    # Only a pass that found nothing to do, while nobody else wrote, vouches for a state.
    if tracked == scores and before and before == _state(study, results):
        with whole_file(file) as stream:
            stream.write(before.encode())
    return scores if tracked is None else tracked


def _state(study: Study, results: list[Scored]) -> str | None:
    if any(study.outbox.glob(f"*/[!.]*/{INDEX}")) or not (store := fingerprint(study.root)):
        return None
    shown = [
        [vars(r.run), r.record.model_digest, r.scores, r.experiment]
        + [[file.name, digest_file(file)] for files in r.explanations for file in files]
        for r in results
    ]
    return digest_value([store, shown, code_digest(__name__)])


def scored_runs(study: Study) -> list[Scored]:
    """The runs that the pipeline planned when it last got as far as scoring."""
    scores = json.loads(study.output(SCORES).read_bytes())
    explained: dict[str, list[list[Path]]] = {}
    for entry in read_index(study):
        if entry.folder:
            files = tracked_files(study, stage_folder(study, entry.folder))
            explained.setdefault(entry.run, []).append(files)
    return [
        Scored(
            run,
            record,
            scores[task][run.identity],
            explained.get(run.identity, []),
            study.experiment,
        )
        for task in scores
        for run, record in published(study.output(task, "runs"))
    ]
