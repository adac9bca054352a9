"""Where runs are tracked: `mlflow.db` in the study, or wherever `MLFLOW_TRACKING_URI` says."""

import logging
import os
import re
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import LoggedModel, Run, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from labelworth.atomic import draft_of
from labelworth.errors import LabelworthError
from labelworth.runs.journal import STATE, Journal
from labelworth.tracking.entities import KEY
from labelworth.tracking.location import ARTIFACTS, DATABASE, SQLITE, is_embedded, store_uri

EXPERIMENTS = {
    "noise": "box-noise",
    "active": "active-labeling",
    "campaign": "live-labeling",
    "audit": "audit",
}
MODELS_A_PAGE = 1000
_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}

os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")  # two lines a run
# By default a server that is down holds up each call for four minutes.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
logging.getLogger("mlflow").setLevel(logging.WARNING)
logging.getLogger("urllib3").setLevel(logging.ERROR)  # a line for each retry


class StoreError(LabelworthError):
    """The store is down, full or damaged. That stops no training and loses no result."""


@contextmanager
def store_errors() -> Iterator[None]:
    try:
        yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
        reason = re.sub(r"//[^/@\s]*@", "//", str(error)).partition("\n")[0]  # no password
        raise StoreError(f"MLflow's store cannot be used: {reason:.300}") from error


class Store:
    def __init__(self, root: Path, uri: str | None = None) -> None:
        """Open the store of the study in `root`, an absolute path, and create it if need be."""
        self.root, self.uri = root, store_uri(root, uri)
        self.server = self.uri if self.uri.startswith(("http", "databricks")) else None
        self.embedded = is_embedded(root, self.uri)
        state = root / STATE
        state.mkdir(exist_ok=True)
        self.journal = Journal.of(state)
        # Processes that create or fill the same store at the same time break it.
        self.lock = FileLock(state / "mlflow.lock")
        with self.lock:
            if not (state / "writer").exists():
                (state / "writer").write_text(secrets.token_hex(16))
            self.writer = (state / "writer").read_text()
            """Tells this study's runs from a colleague's, in a store that they share."""
            if self.embedded and not (root / DATABASE).exists():
                self._create()
            self.client = MlflowClient(self.uri)
            if self.embedded:
                self._follow_move()
                # With a write-ahead log a commit takes a fifth of the time, and a run has ten.
                with closing(sqlite3.connect(root / DATABASE)) as database:
                    database.execute("PRAGMA journal_mode = WAL")

    def experiment(self, study: str) -> str:
        """The id of the study's experiment, which is created or restored if need be."""
        name = EXPERIMENTS[study]
        with self.lock:
            found = self.client.get_experiment_by_name(name)
            if found is None:
                kind = {"mlflow.experimentKind": "custom_model_development"}
                return self.client.create_experiment(name, self._artifacts(name), kind)
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return found.experiment_id

    def run_of(self, run_id: str) -> Run | None:
        return next(self.runs(f"run_id = '{run_id}'", ViewType.ALL), None)

    def ids_of(self, key: str) -> list[str]:
        """MLflow's ids of the finished runs with this key."""
        found = self.runs(f"tags.`{KEY}` = '{key}' and status = 'FINISHED'")
        return [run.info.run_id for run in found]

    def runs(self, query: str = "", view: int = ViewType.ACTIVE_ONLY) -> Iterator[Run]:
        experiments = [*map(self.experiment, EXPERIMENTS)]
        return all_pages(self.client.search_runs, experiments, query, view)

    def models(self) -> Iterator[LoggedModel]:
        experiments = [*map(self.experiment, EXPERIMENTS)]
        return all_pages(self.client.search_logged_models, experiments, max_results=MODELS_A_PAGE)

    def local_folder(self, uri: str) -> Path | None:
        """Where the artifacts at `uri` lie, if that is in the study."""
        if not uri.startswith((self.root / ARTIFACTS).as_uri() + "/"):
            return None
        return Path(url2pathname(urlsplit(uri).path))

    def _create(self) -> None:
        """Whole or not at all: MLflow cannot finish a database whose making was cut short."""
        new = self.root / STATE / DATABASE
        with draft_of(new) as draft:
            MlflowClient(SQLITE + draft.as_posix()).search_experiments()
        for suffix in ("wal", "shm", "journal"):  # those of a deleted database would corrupt it
            (self.root / f"{DATABASE}-{suffix}").unlink(missing_ok=True)
        new.rename(self.root / DATABASE)

    def _artifacts(self, name: str) -> str | None:
        return None if self.server else (self.root / ARTIFACTS / name).as_uri()

    def _follow_move(self) -> None:
        """MLflow stores absolute locations, and has no call to change them when a study moves."""
        for name in EXPERIMENTS.values():
            found, here = self.client.get_experiment_by_name(name), self._artifacts(name)
            if found and found.artifact_location != here:
                with closing(sqlite3.connect(self.root / DATABASE)) as database, database:
                    for table, column in _LOCATIONS.items():
                        update = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                        database.execute(update, (found.artifact_location, here))


def all_pages(search: Callable[..., Any], *arguments: object, **options: object) -> Iterator[Any]:
    token = None
    while True:
        page = search(*arguments, **options, page_token=token)
        yield from page
        if not (token := page.token):
            return
