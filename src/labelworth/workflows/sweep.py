"""Many runs: from the cache if they are there, else trained and tracked."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

import torch
from filelock import Timeout
from threadpoolctl import threadpool_limits

from labelworth.errors import LabelworthError, in_words
from labelworth.progress import say
from labelworth.runs.job import Job
from labelworth.runs.records import Outcome, Record
from labelworth.runs.run import Entry, Run
from labelworth.runs.workers.crew import Crew, Dismissed
from labelworth.runs.workers.hiring import hired
from labelworth.study import Study
from labelworth.tracking.live import Tracker
from labelworth.training.device import using_threads
from labelworth.training.loop import Metrics
from labelworth.training.trainable import Trainable
from labelworth.versions.history import History
from labelworth.versions.locks import data_version

KEPT = "Finished runs are kept, and `dvc repro` goes on from here."


class Sweep:
    def __init__(self, study: Study, advance: Callable[[float], None]) -> None:
        self.study, self.advance, self.journal = study, advance, study.journal
        self.tracker = Tracker(study.root, study.experiment)
        self.entries: dict[str, Entry] = {}
        """What has been obtained, by identity."""
        self.crew: Crew | None = None
        self.context = {
            "commit": History(study.root).head(),
            "experiment": study.experiment,
            "data": data_version(study.folder),
        }

    def each[Result](
        self, model: Trainable, chains: Sequence[Callable[[], Result]], pending: int
    ) -> list[Result]:
        """Call each of `chains`, which `obtain` their runs of `model`, `pending` in all to train.

        With workers, a thread follows each chain that is under way. Only the training is sent
        away, so keys, records and tracking are the same wherever that happens.
        """
        if pending:
            self.tracker.end_abandoned(self.study.runs)
        crew = hired(model, self.study.params.compute, pending, len(chains))
        with threadpool_limits(model.threads, "blas"), crew as self.crew:  # for the picks
            if not self.crew:
                return [chain() for chain in chains]
            with using_threads(1), ThreadPoolExecutor(self.crew.size) as threads:
                try:
                    futures = [*map(threads.submit, chains)]
                    for future in as_completed(futures):
                        future.result()  # the first error stops all
                    return [future.result() for future in futures]
                finally:
                    threads.shutdown(wait=False, cancel_futures=True)
                    self.crew.close()

    def obtain(self, run: Run, job: Job, work: float = 1) -> Record:
        """The run's record. Training it advances the progress by `work`."""
        cache = self.study.runs
        with _failing_by_name(run), self._turn_at(run):
            if record := cache.find(run.key):
                self._note(run, record)
                return record
            with self.tracker.training(run):
                record = cache.train(run, lambda file: self._train(run, job, work, file))
                self._note(run, record)
                self.tracker.finish(record)
            return record

    def _turn_at(self, run: Run) -> AbstractContextManager:
        """Another experiment may hold the lock for hours, and Ctrl-C does not reach a thread."""
        lock = self.study.runs.lock(run.key)
        while not (self.crew and self.crew.closed):
            with suppress(Timeout):
                return lock.acquire(timeout=1)
        raise Dismissed

    def _train(self, run: Run, job: Job, work: float, checkpoint: Path) -> Outcome:
        def on_epoch(metrics: Metrics) -> None:
            self.tracker.log_epoch(run, metrics)
            self.advance(work / job.planned_epochs)

        if checkpoint.exists():
            say(f"{run.name} goes on from its checkpoint.")
        outcome = (partial(self.crew.train, job) if self.crew else job.train)(on_epoch, checkpoint)
        self.advance(
            work * (1 - len(outcome.history) / job.planned_epochs)
        )  # what stopping early saved
        return outcome

    def _note(self, run: Run, record: Record) -> None:
        context = self.context | {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
        self.entries[run.identity] = self.journal.note(run, record, self.study.folder, context)


@contextmanager
def _failing_by_name(run: Run) -> Iterator[None]:
    try:
        yield
    except (LabelworthError, OSError) as error:
        raise LabelworthError(f"{run.name}: {in_words(error)}\n{KEPT}") from error
    except Exception as error:
        # On a CPU, torch has no type of its own for this.
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate mem" in str(error):
            reason = "Out of memory. Try a smaller batch or image_size."
            raise LabelworthError(f"{run.name}: {reason}\n{KEPT}") from error
        error.add_note(f"The run is {run.name}. {KEPT}")
        raise
