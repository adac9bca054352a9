"""The two actors of a sweep on a Ray cluster."""

import os
import socket
import tempfile
import time
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import ray
import torch
from numpy.typing import NDArray

from labelworth.runs.code import code_digest
from labelworth.runs.job import Lesson, teach
from labelworth.runs.records import Outcome
from labelworth.runs.workers.worker import Blueprint
from labelworth.training.loop import Metrics

News = tuple[Metrics, bytes | None]
"""Of an epoch, and now and then its checkpoint."""


def installed_code(module: str) -> str:
    """A run's key names the code that trains it, so every node must have that very code."""
    return code_digest(module, "labelworth.runs.detector_runs", "labelworth.runs.classifier_runs")


class Mailbox:
    """Keeps each run's news until it is asked for, since a trainer is too busy to answer."""

    def __init__(self) -> None:
        self.news: dict[str, list[News]] = defaultdict(list)

    def put(self, ticket: str, news: News) -> None:
        self.news[ticket].append(news)

    def take(self, ticket: str) -> list[News]:
        return self.news.pop(ticket, [])


class Trainer:
    def describe(self, module: str) -> tuple[str, str]:
        return socket.gethostname(), installed_code(module)

    def build(
        self, blueprint: Blueprint, inputs: NDArray, weights: tuple[str, bytes] | None, cores: int
    ) -> None:
        os.environ["LABELWORTH_DEVICE"] = "cpu" if cores else "cuda"
        torch.set_num_threads(max(cores, 1))
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        self.model, self.weights = blueprint.build(inputs, None), weights

    def train(
        self, lesson: Lesson, saved: bytes | None, mailbox: Any, ticket: str, pause: float
    ) -> Outcome:
        due = time.monotonic() + pause

        def on_epoch(metrics: Metrics) -> None:
            nonlocal due
            state = None
            if time.monotonic() >= due and checkpoint.exists():
                state, due = checkpoint.read_bytes(), time.monotonic() + pause
                checkpoint.unlink()
            ray.get(mailbox.put.remote(ticket, (metrics, state)))

        with tempfile.TemporaryDirectory(prefix="labelworth-") as scratch:
            checkpoint = Path(scratch, "checkpoint")
            if saved:
                checkpoint.write_bytes(saved)
            if self.weights:
                self.model.initial_file = Path(scratch, self.weights[0])
                self.model.initial_file.write_bytes(self.weights[1])
            return teach(self.model, lesson, on_epoch, checkpoint)
