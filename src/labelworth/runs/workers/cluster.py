"""Workers on a Ray cluster. They share no files with the study, so all they need is sent.

Ray's object store keeps one copy of the images or features on each node, and frees it at the end.
"""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from labelworth.atomic import whole_file
from labelworth.errors import LabelworthError
from labelworth.runs.job import Lesson
from labelworth.runs.records import Outcome
from labelworth.runs.workers.remote import Mailbox, Trainer, installed_code
from labelworth.runs.workers.worker import Blueprint, Post, WorkerLostError
from labelworth.training.loop import OnEpoch
from labelworth.training.settings import ComputeSettings
from labelworth.training.trainable import Trainable

NEWS_EVERY = 1.0
CHECKPOINT_EVERY = 120.0
"""Seconds between the checkpoints that a worker sends home."""


@contextmanager
def posts(model: Trainable, compute: ComputeSettings, runs: int) -> Iterator[list[Post]]:
    inputs, initial = model.inputs, model.initial_file
    try:
        ray.init(compute.cluster, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError) as error:  # the second is for another version of Ray
        raise LabelworthError(
            f"compute.cluster: {compute.cluster} cannot be joined. {error}"
        ) from error
    try:
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        mailbox = ray.remote(Mailbox).options(num_cpus=0, scheduling_strategy=here).remote()
        weights = initial and (initial.name, initial.read_bytes())
        shared = [ray.put(part) for part in (Blueprint.of(model), inputs, weights)]
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        wanted = shares(model.threads, compute.runs_per_gpu, nodes)[:runs]
        if not wanted:
            raise LabelworthError("compute.cluster: its nodes offer no CPU and no GPU.")
        yield [partial(ClusterWorker, share, model, shared, mailbox) for share in wanted]
    finally:
        ray.shutdown()


def shares(
    threads: int | None, runs_per_gpu: int, nodes: list[dict[str, float]]
) -> list[dict[str, float]]:
    """What each worker asks for: some cores for a probe, else a part of a GPU, else a node."""
    if threads:
        return [{"num_cpus": threads}] * sum(int(node.get("CPU", 0) // threads) for node in nodes)
    if cards := sum(int(node.get("GPU", 0)) for node in nodes):
        part = math.floor(1000 / runs_per_gpu) / 1000
        return [{"num_cpus": 0, "num_gpus": part}] * cards * runs_per_gpu
    sizes = sorted((node["CPU"] for node in nodes if node.get("CPU", 0) >= 1), reverse=True)
    return [{"num_cpus": int(size)} for size in sizes]


class ClusterWorker:
    def __init__(
        self, share: dict[str, float], model: Trainable, shared: list[Any], mailbox: Any
    ) -> None:
        self.mailbox, self.module = mailbox, type(model).__module__
        self.shared, self.share = shared, share
        self.actor: Any = ray.remote(Trainer).options(**share).remote()

    def wait(self) -> None:
        with _unwrapping():
            node, code = ray.get(self.actor.describe.remote(self.module))
            if code != installed_code(self.module):
                raise LabelworthError(f"The node {node} has another version of labelworth.")
            ray.get(self.actor.build.remote(*self.shared, self.share["num_cpus"]))

    def is_alive(self) -> bool:
        with suppress(WorkerLostError), _unwrapping():
            return bool(ray.get(self.actor.describe.remote(self.module)))
        return False

    def train(self, lesson: Lesson, on_epoch: OnEpoch, checkpoint: Path) -> Outcome:
        ticket, heard = uuid4().hex, 0
        saved = checkpoint.read_bytes() if checkpoint.exists() else None
        with _unwrapping():
            result = self.actor.train.remote(lesson, saved, self.mailbox, ticket, CHECKPOINT_EVERY)
            while not ray.wait([result], timeout=NEWS_EVERY)[0]:
                for metrics, saved in ray.get(self.mailbox.take.remote(ticket)):
                    if saved:
                        with whole_file(checkpoint, durable=True) as stream:
                            stream.write(saved)
                    on_epoch(metrics)
                    heard += 1
            self.mailbox.take.remote(ticket)
            outcome = ray.get(result)
        for metrics in outcome.history[heard:]:
            on_epoch(metrics)
        return outcome

    def stop(self) -> None:
        ray.kill(self.actor)


@contextmanager
def _unwrapping() -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        error.cause.add_note(f"In its worker:\n{error.traceback_str}")
        raise error.cause from None
    except ray.exceptions.RayError as error:
        raise WorkerLostError(f"Ray says: {error}") from error
