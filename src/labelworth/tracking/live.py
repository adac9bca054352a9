"""One run in MLflow, logged as it trains."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from mlflow.entities import Param, RunTag

from labelworth.digests import is_digest
from labelworth.progress import say
from labelworth.runs.cache import RunCache
from labelworth.runs.journal import Tracked
from labelworth.runs.records import FACTS, Record
from labelworth.runs.run import Run
from labelworth.tracking import entities
from labelworth.tracking.model import log_model
from labelworth.tracking.store import Store, StoreError, store_errors

FLUSH_EVERY = 2.0
"""Seconds. A probe's epoch is shorter than a write to the store."""


class LoggedRun:
    """It is FINISHED only once it has its record."""

    def __init__(self, store: Store, run: Run, experiment: str | None) -> None:
        self.store, self.client, self.experiment = store, store.client, store.experiment(run.study)
        tags = entities.tags(run, experiment) | {entities.WRITER: store.writer}
        self.id: str = self.client.create_run(self.experiment, None, tags, run.name).info.run_id
        params = [Param(*item) for item in entities.params(run).items()]
        self.client.log_batch(self.id, params=params)
        self.client.log_inputs(self.id, entities.datasets(run))
        self.name, self.epochs = run.name, 0
        self.waiting: list[tuple[int, Mapping[str, float]]] = []
        self.flushed = time.monotonic()

    def add_epoch(self, metrics: Mapping[str, float]) -> bool:
        """Whether it is time to `flush`."""
        self.waiting.append((self.epochs, metrics))
        self.epochs += 1
        return time.monotonic() - self.flushed > FLUSH_EVERY

    def finish(self, record: Record) -> None:
        self.flush(
            RunTag("model_digest", record.model_digest), RunTag("device", record.facts["device"])
        )
        self.client.log_artifact(self.id, str(record.folder / FACTS))
        log_model(self.store, self.experiment, self.id, record)
        self.store.journal.note_id(self.id, Tracked(record.key, self.name, record.model_digest))
        self.end("FINISHED")

    def end(self, status: str) -> None:
        self.flush()
        self.client.set_terminated(self.id, status)

    def flush(self, *tags: RunTag) -> None:
        if self.waiting or tags:
            self.client.log_batch(self.id, metrics=entities.metrics(self.waiting), tags=tags)
        self.waiting, self.flushed = [], time.monotonic()


class Tracker:
    """Logs runs for as long as the store answers. `sync` brings the rest. Threads may share it."""

    def __init__(self, root: Path, experiment: str | None) -> None:
        self.root, self.experiment, self.given_up = root, experiment, False
        self.runs: dict[str, LoggedRun] = {}
        self.turn = threading.RLock()

    @cached_property
    def store(self) -> Store:
        return Store(self.root)

    @contextmanager
    def training(self, run: Run) -> Iterator[None]:
        def start() -> None:
            self.runs[run.key] = LoggedRun(self.store, run, self.experiment)

        self._attempt(start)
        try:
            yield
        except BaseException as error:
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            self._attempt(lambda: self.runs[run.key].end(status))
            raise
        finally:
            self.runs.pop(run.key, None)

    def log_epoch(self, run: Run, metrics: Mapping[str, float]) -> None:
        if (logged := self.runs.get(run.key)) and logged.add_epoch(metrics):
            self._attempt(logged.flush)

    def finish(self, record: Record) -> None:
        self._attempt(lambda: self.runs[record.key].finish(record))

    def end_abandoned(self, cache: RunCache) -> None:
        self._attempt(lambda: end_abandoned(self.store, cache))

    def _attempt(self, call: Callable[[], object]) -> None:
        with self.turn:
            if self.given_up:
                return
            try:
                with store_errors():
                    call()
            except StoreError as error:
                say(f"{error}\nTraining goes on, and the runs are logged later.")
                self.given_up = True


def end_abandoned(store: Store, cache: RunCache) -> None:
    """Mark as KILLED the runs of this study whose process died before it could say so."""
    with store.lock:
        for run in list(store.runs("status = 'RUNNING'")):
            run_id, tags = run.info.run_id, run.data.tags
            key = tags.get(entities.KEY, "")
            ours = store.embedded or tags.get(entities.WRITER) == store.writer
            dead = ours and is_digest(key) and not cache.is_training(key)
            if dead and store.client.get_run(run_id).info.status == "RUNNING":  # or it just ended
                store.client.set_terminated(run_id, "KILLED")
