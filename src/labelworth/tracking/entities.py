"""How a run appears in MLflow: its parameters, tags, data sets and metrics."""

import json
import time
from collections.abc import Iterable, Mapping

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric

from labelworth.runs.run import Run

KEY, NAME = "labelworth.key", "labelworth.name"
WRITER = "labelworth.writer"
EXPERIMENT, EXPERIMENTS = "dvc.experiment", "dvc.experiments"
"""The DVC experiment that trained a run, and all that used it."""
SCORED_ON = "scored_on"
"""The digest of the test labels behind the scores that a run shows now."""
MAX_PARAM_LENGTH = 6000


def params(run: Run) -> dict[str, str]:
    """The run's inputs under short flat names, since the UI makes a column of each."""
    inputs = dict(run.inputs)
    model = dict(inputs.pop("model"))
    model.pop("name", None)
    flat = model.pop("recipe") | model | inputs | run.factors
    return {name: _text(value)[:MAX_PARAM_LENGTH] for name, value in flat.items()}


def _text(value: object) -> str:
    # DVC holds 1 and 1.0 to be equal, so MLflow must not show them as two values.
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def tags(run: Run, experiment: str | None) -> dict[str, str]:
    found = {KEY: run.key, NAME: run.name, "study": run.study}
    found["labels"] = run.labels["training"]["name"]
    found[SCORED_ON] = run.labels["evaluation"]["digest"]
    return found | ({EXPERIMENT: experiment, EXPERIMENTS: experiment} if experiment else {})


def datasets(run: Run) -> list[DatasetInput]:
    """The label versions, under our digests: MLflow's own reads only the first 10,000 rows."""
    contexts: dict[tuple[str, ...], list[str]] = {}
    for context, version in run.labels.items():
        contexts.setdefault((version["name"], version["digest"], version["file"]), []).append(
            context
        )
    return [
        DatasetInput(
            Dataset(name, digest, "local", json.dumps({"uri": file})),
            [InputTag("mlflow.data.context", " and ".join(used_for))],
        )
        for (name, digest, file), used_for in contexts.items()
    ]


def metrics(epochs: Iterable[tuple[int, Mapping[str, float]]]) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, value, now, step) for step, row in epochs for name, value in row.items()]
