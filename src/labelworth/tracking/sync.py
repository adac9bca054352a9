"""Make the store show what the records say, and read it back."""

from collections.abc import Sequence

from mlflow import entities as mlflow

from labelworth.progress import progress
from labelworth.runs.records import FACTS, Record
from labelworth.runs.scored import Scored
from labelworth.tracking import entities
from labelworth.tracking.artifacts import log_explanation
from labelworth.tracking.live import LoggedRun
from labelworth.tracking.model import log_model, mend_model
from labelworth.tracking.store import Store

MAX_EXPERIMENTS = 100
"""So many names fit in a tag."""


def sync(store: Store, results: Sequence[Scored]) -> list[dict[str, float]]:
    """Log whatever the store lacks, and return each run's scores as the store has them.

    A tracked run counts only if it is finished and agrees with the record, so runs that were
    deleted, edited or duplicated cannot change the result.
    """
    with store.lock, progress("Updating MLflow", len(results)) as advance:
        shown: dict[tuple[str | None, ...], list[mlflow.Run]] = {}
        for run in store.runs("status = 'FINISHED'"):
            identity = tuple(map(run.data.tags.get, (entities.KEY, entities.NAME)))
            shown.setdefault(identity, []).append(run)
        models = {model.source_run_id: model for model in store.models() if model.status == "READY"}
        scores = []
        for result in results:
            candidates = shown.get((result.run.key, result.run.name), [])
            agreeing = [run for run in candidates if _agrees(run, result)]
            found = max(agreeing, key=lambda run: run.info.run_id in models, default=None)
            if found:
                _mend(store, found, models.get(found.info.run_id), result.record)
            found = _with_scores(store, found or _replay(store, result), result)
            _note_experiment(store, found, result.experiment)
            for files in result.explanations:
                log_explanation(store, found.info.run_id, files)
            scores.append({name: found.data.metrics[name] for name in result.scores})
            advance(1)
    return scores


def _agrees(found: mlflow.Run, result: Scored) -> bool:
    return (
        entities.params(result.run).items() <= found.data.params.items()
        and found.data.tags.get("model_digest") == result.record.model_digest
    )


def _mend(
    store: Store, found: mlflow.Run, model: mlflow.LoggedModel | None, record: Record
) -> None:
    """Give a run the files that it has lost."""
    run_id, artifacts = found.info.run_id, store.local_folder(found.info.artifact_uri)
    if model is None or (artifacts and not (artifacts / FACTS).exists()):
        store.client.log_artifact(run_id, str(record.folder / FACTS))
    if model is None:
        log_model(store, found.info.experiment_id, run_id, record)
    else:
        mend_model(store, model, record)


def _replay(store: Store, result: Scored) -> mlflow.Run:
    logged = LoggedRun(store, result.run, result.experiment)
    for metrics in result.record.facts["history"]:
        logged.add_epoch(metrics)
    logged.finish(result.record)
    return store.client.get_run(logged.id)


def _note_experiment(store: Store, found: mlflow.Run, experiment: str | None) -> None:
    names = found.data.tags.get(entities.EXPERIMENTS, "").split()
    if experiment and experiment not in names:
        latest = " ".join([*names, experiment][-MAX_EXPERIMENTS:])
        store.client.set_tag(found.info.run_id, entities.EXPERIMENTS, latest)


def _with_scores(store: Store, found: mlflow.Run, result: Scored) -> mlflow.Run:
    """Test labels are no part of a key, so a run's scores and label versions can change."""
    run_id, datasets = found.info.run_id, entities.datasets(result.run)
    logged = (
        {item.dataset.digest for item in found.inputs.dataset_inputs} if found.inputs else set()
    )
    if any(item.dataset.digest not in logged for item in datasets):
        store.client.log_inputs(run_id, datasets)
    digest = result.run.labels["evaluation"]["digest"]
    if found.data.tags.get(entities.SCORED_ON) != digest:
        store.client.set_tag(run_id, entities.SCORED_ON, digest)
    if result.scores.items() <= found.data.metrics.items():
        return found
    # MLflow shows the value with the highest step.
    stale = found.data.metrics.keys() & result.scores.keys()
    steps = [m.step for name in stale for m in store.client.get_metric_history(run_id, name)]
    step = max(steps, default=-1) + 1
    store.client.log_batch(run_id, metrics=entities.metrics([(step, result.scores)]))
    return store.client.get_run(run_id)
