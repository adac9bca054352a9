"""Workers on this machine. They map the same file of images or features."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import torch

from labelworth.runs.job import Lesson, teach
from labelworth.runs.records import Outcome
from labelworth.runs.workers.worker import Blueprint, Post, WorkerLostError
from labelworth.training.loop import OnEpoch
from labelworth.training.settings import ComputeSettings
from labelworth.training.store import mapped
from labelworth.training.trainable import Trainable

RUNS_PER_PROCESS = 8
"""Fewer runs of a probe do not repay the seconds that a process takes to start."""
MAX_PROCESSES = 8
"""Each takes most of a gigabyte, and more would wait for their runs to be tracked."""


class Seat(NamedTuple):
    device: str
    threads: int


def seats(model: Trainable, compute: ComputeSettings, runs: int) -> list[Seat]:
    """Where so many `runs` would train side by side. There is at least one seat."""
    cores = torch.get_num_threads()
    if model.device.type == "cuda":
        cards = range(torch.cuda.device_count())[model.device.index or 0 :]
        cards = cards if compute.gpus == "all" else cards[: compute.gpus]
        devices = [f"cuda:{card}" for card in cards] * compute.runs_per_gpu
    elif model.device.type != "cpu":
        devices = [str(model.device)]
    elif compute.processes != "auto":
        devices = ["cpu"] * compute.processes
    else:
        paying = min(cores // (model.threads or cores), runs // RUNS_PER_PROCESS, MAX_PROCESSES)
        devices = ["cpu"] * max(paying, 1)
    devices = devices[: max(runs, 1)]
    return [Seat(name, model.threads or max(cores // len(devices), 1)) for name in devices]


def posts(model: Trainable, taken: list[Seat]) -> list[Post]:
    shared = Blueprint.of(model), model.store.file(model.preparation), model.initial_file
    return [partial(LocalWorker, seat, *shared) for seat in taken]


class LocalWorker:
    def __init__(self, seat: Seat, model: Blueprint, inputs: Path, initial: Path | None) -> None:
        context = multiprocessing.get_context("spawn")  # torch's threads do not survive a fork
        self.pipe, theirs = context.Pipe()
        self.shared = model, inputs, initial
        self.process = context.Process(target=_serve, args=(theirs, seat))
        self.process.start()
        theirs.close()

    def wait(self) -> None:
        with _noticing_loss():
            self.pipe.send(self.shared)
        self._receive()

    def is_alive(self) -> bool:
        return self.process.is_alive()

    def train(self, lesson: Lesson, on_epoch: OnEpoch, checkpoint: Path) -> Outcome:
        with _noticing_loss():
            self.pipe.send((lesson, checkpoint))
        while not isinstance(message := self._receive(), Outcome):
            on_epoch(message)
        return message

    def stop(self) -> None:
        self.process.kill()
        self.process.join()

    def _receive(self) -> Any:
        with _noticing_loss():
            message = self.pipe.recv()
        if isinstance(message, Exception):
            raise message
        return message


@contextmanager
def _noticing_loss() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise WorkerLostError("Its process was killed, perhaps for lack of memory.") from error


def _serve(pipe: Connection, seat: Seat) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and stops us
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ["LABELWORTH_DEVICE"] = seat.device
    torch.set_num_threads(seat.threads)
    try:
        blueprint, inputs, initial = pipe.recv()
        model = blueprint.build(mapped(inputs), initial)
        pipe.send(None)
        while True:
            lesson, checkpoint = pipe.recv()
            pipe.send(teach(model, lesson, pipe.send, checkpoint))
    except Exception as error:
        error.add_note(f"In its worker:\n{traceback.format_exc()}")
        with suppress(OSError):
            pipe.send(error)


def _end_with_parent() -> None:
    """The workers of a killed process would train on for nobody."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
