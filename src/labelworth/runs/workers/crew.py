"""Workers that take runs as they come. One that is lost is replaced, and so loses no run."""

import threading
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from labelworth.errors import LabelworthError
from labelworth.progress import say
from labelworth.runs.job import Job
from labelworth.runs.records import Outcome
from labelworth.runs.workers.worker import Post, Worker, WorkerLostError
from labelworth.training.loop import Metrics, OnEpoch

ATTEMPTS = 3
"""A run that is under way when so many workers die is probably the cause."""
PATIENCE = 600.0
"""Seconds to wait while no worker at all is ready or training."""


class Dismissed(BaseException):
    """The crew was closed while a run trained or waited."""


class Crew:
    """`train` may be called from several threads."""

    def __init__(self, posts: Sequence[Post]) -> None:
        self.size, self.changed, self.closed = len(posts), threading.Condition(), False
        self.posts: dict[Worker, Post] = {}
        self.idle: list[Worker] = []
        self.ready = 0
        self.fault: Exception | None = None
        self.awaiting: list[threading.Thread] = []
        try:
            for post in posts:
                self._hire(post)
        except BaseException:
            self.close()
            raise

    def train(self, job: Job, on_epoch: OnEpoch, checkpoint: Path) -> Outcome:
        lesson, heard = job.lesson(), 0

        def hear(metrics: Metrics) -> None:
            nonlocal heard
            if next(epochs) == heard:  # a new attempt tells of the earlier epochs again
                heard += 1
                on_epoch(metrics)

        for attempt in count(1):
            worker, epochs = self._take(), count()
            try:
                outcome = worker.train(lesson, hear, checkpoint)
                break
            except WorkerLostError as loss:
                self._replace(worker)
                if attempt == ATTEMPTS:
                    raise LabelworthError(f"It lost {ATTEMPTS} workers. {loss}") from loss
        self._offer(worker, new=False)
        return outcome

    def close(self) -> None:
        with self.changed:
            self.closed = True
            self.changed.notify_all()
        while self.posts:
            self.posts.popitem()[0].stop()
        for thread in self.awaiting:
            thread.join()

    def _hire(self, post: Post, attempt: int = 1, replacing: bool = False) -> None:
        def await_worker() -> None:
            try:
                worker.wait()
                self._offer(worker, new=True)
            except Exception as error:
                with self.changed:
                    if isinstance(error, WorkerLostError) and attempt < ATTEMPTS:
                        self._hire(post, attempt + 1, replacing=True)
                    else:
                        self.fault = error
                        self.changed.notify_all()

        with self.changed:
            if not self.closed:
                if replacing:
                    say("A worker was lost. Another takes its place.")
                self.posts[worker := post()] = post
                (thread := threading.Thread(target=await_worker, daemon=True)).start()
                self.awaiting.append(thread)

    def _replace(self, worker: Worker) -> None:
        with self.changed:
            if self.closed:
                raise Dismissed
            self.ready -= 1
            worker.stop()
            self._hire(self.posts.pop(worker), replacing=True)

    def _offer(self, worker: Worker, new: bool) -> None:
        with self.changed:
            self.idle.append(worker)
            self.ready += new
            self.changed.notify_all()

    def _take(self) -> Worker:
        """A machine can die with many idle workers, and those must not count against a run."""
        while not (worker := self._next_idle()).is_alive():
            self._replace(worker)
        return worker

    def _next_idle(self) -> Worker:
        with self.changed:
            while not self.changed.wait_for(
                lambda: self.idle or self.fault or self.closed, PATIENCE
            ):
                if not self.ready:
                    raise LabelworthError(f"No worker became free in {PATIENCE:.0f} s.")
            if self.closed:
                raise Dismissed
            if self.fault:
                raise LabelworthError(f"A worker cannot start. {self.fault}") from self.fault
            return self.idle.pop(0)
