"""The part of the study's own store that goes when records are freed. A server is left alone."""

import json
import sqlite3
from collections.abc import Container
from contextlib import closing
from pathlib import Path

from mlflow.entities import ViewType

from labelworth.runs.records import FACTS
from labelworth.tracking.entities import KEY
from labelworth.tracking.location import ARTIFACTS, DATABASE
from labelworth.tracking.model import DATA
from labelworth.tracking.store import Store, all_pages


def registered_keys(store: Store) -> set[str]:
    """The runs whose model is in MLflow's model registry."""
    models, run_ids = list(store.models()), set()
    for version in all_pages(store.client.search_model_versions):
        # A source is `runs:/RUN/model`, `models:/MODEL`, or the model's artifact location.
        source_parts = {version.model_id, *str(version.source).split("/")}
        run_ids |= {version.run_id, *source_parts}
        run_ids |= {model.source_run_id for model in models if model.model_id in source_parts}
    return {
        run.data.tags.get(KEY, "")
        for run in store.runs(view=ViewType.ALL)
        if run.info.run_id in run_ids
    }


def list_model_directories(root: Path) -> dict[Path, str]:
    """Return the run key of each model under the study's `mlartifacts`, whichever store owns it.

    A store that is not a server, such as another SQLite file or PostgreSQL, writes there too.
    """
    pattern = f"*/models/*/artifacts/{DATA}/{FACTS}"
    return {
        facts.parents[3]: json.loads(facts.read_bytes())["key"]
        for facts in sorted((root / ARTIFACTS).glob(pattern))
    }


def list_model_ids(store: Store) -> set[str]:
    """Return the ids of the embedded store's models. MLflow's search omits the deleted ones."""
    with closing(sqlite3.connect(store.root / DATABASE)) as database:
        return {model_id for (model_id,) in database.execute("SELECT model_id FROM logged_models")}


def delete_runs(store: Store, keys: Container[str]) -> None:
    """They move to the UI's deleted runs, with their metrics and heatmaps."""
    with store.lock:
        ids = {run.info.run_id for run in store.runs() if run.data.tags.get(KEY, "") in keys}
        for model in list(store.models()):
            if model.source_run_id in ids:
                store.client.delete_logged_model(model.model_id)
        for run_id in ids:
            store.client.delete_run(run_id)
