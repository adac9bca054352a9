"""From what a user calls a run to its key and record."""

import os

from labelworth.digests import is_digest
from labelworth.errors import LabelworthError
from labelworth.runs.journal import Tracked
from labelworth.runs.records import Record
from labelworth.runs.run import INDEX, read_index
from labelworth.study import RUN_FOLDERS, Study
from labelworth.workflows.storage import adopt


def find_record(study: Study, run: str) -> Record:
    """The record of a current run by its name, or of any run by its key or MLflow id."""
    adopt(study)
    key = run
    for index in (study.output(task, "runs", INDEX) for task in RUN_FOLDERS):
        if index.exists():
            key = next((entry.key for entry in read_index(index) if entry.name == run), key)
    if is_digest(key):
        record = study.runs.find(key)
        if not record and (tracked := tracked_as(study, key)):
            record = study.runs.find(tracked.key)
        if record:
            return record
    raise no_such_run(run)


def tracked_as(study: Study, run_id: str) -> Tracked | None:
    """The run with this id in MLflow. The journal knows those logged here, whatever came since."""
    if noted := study.journal.tracked_as(run_id):
        return noted
    from labelworth.tracking import entities  # importing MLflow takes seconds
    from labelworth.tracking.location import DATABASE
    from labelworth.tracking.store import Store, store_errors

    if not (study.root / DATABASE).exists() and not os.environ.get("MLFLOW_TRACKING_URI"):
        return None
    with store_errors():
        found = Store(study.root).run_of(run_id)
    tags = found.data.tags if found else {}
    key = tags.get(entities.KEY, "")
    return (
        Tracked(key, tags.get(entities.NAME), tags.get("model_digest")) if is_digest(key) else None
    )


def no_such_run(run: str) -> LabelworthError:
    return LabelworthError(
        f"The study has no run '{run}'. Give a run or a name from reports/runs.csv, "
        "or a run's id in MLflow. In a clone, run `dvc pull` first."
    )
