from types import SimpleNamespace

import pytest
import torch

from labelworth.errors import LabelworthError
from labelworth.runs.workers.cluster import shares
from labelworth.runs.workers.crew import Crew
from labelworth.runs.workers.local import seats
from labelworth.runs.workers.worker import WorkerLostError
from labelworth.training.settings import ComputeSettings

JOB = SimpleNamespace(lesson=lambda: None)


@pytest.mark.parametrize(
    ("device", "threads", "runs", "settings", "expected"),
    [
        ("cpu", 1, 195, {}, [("cpu", 1)] * 4),
        ("cpu", 1, 16, {}, [("cpu", 1)] * 2),
        ("cpu", 1, 5, {}, [("cpu", 1)]),
        ("cpu", 1, 0, {"processes": 3}, [("cpu", 1)]),
        ("cpu", None, 195, {}, [("cpu", 4)]),
        ("cpu", None, 195, {"processes": 2}, [("cpu", 2)] * 2),
        ("cuda", None, 195, {}, [("cuda:0", 4)]),
        ("cuda", None, 195, {"gpus": 5}, [("cuda:0", 2), ("cuda:1", 2)]),
        ("cuda:1", None, 195, {"runs_per_gpu": 2}, [("cuda:1", 2)] * 2),
        (
            "cuda",
            None,
            3,
            {"gpus": "all", "runs_per_gpu": 2},
            [("cuda:0", 1), ("cuda:1", 1), ("cuda:0", 1)],
        ),
    ],
)
def test_seats_on_four_cores_and_two_cards(monkeypatch, device, threads, runs, settings, expected):
    monkeypatch.setattr("torch.get_num_threads", lambda: 4)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    model = SimpleNamespace(device=torch.device(device), threads=threads)
    assert seats(model, ComputeSettings(**settings), runs) == expected


def test_shares_of_a_cluster():
    plain, with_cards = [{"CPU": 2.0}, {}, {"CPU": 4.0}], [{"CPU": 2.0, "GPU": 2.0}]
    assert shares(1, 1, plain + with_cards) == [{"num_cpus": 1}] * 8
    assert shares(None, 1, plain) == [{"num_cpus": 4}, {"num_cpus": 2}]
    assert shares(None, 3, plain + with_cards) == [{"num_cpus": 0, "num_gpus": 0.333}] * 6


class Frail:
    """Each worker is lost after as many epochs as `lives` says next, unless it has done three."""

    def __init__(self, lives):
        self.life = next(lives)

    def wait(self):
        if isinstance(self.life, Exception):
            raise self.life

    def is_alive(self):
        return self.life > 0

    def train(self, lesson, on_epoch, checkpoint):
        for epoch in range(min(self.life, 3)):
            on_epoch(epoch)
        if self.life < 3:
            raise WorkerLostError("It was killed.")
        return "outcome"

    def stop(self):
        self.life = 0


def train(*lives):
    heard, lives = [], iter(lives)
    return Crew([lambda: Frail(lives)]).train(JOB, heard.append, None), heard


def test_a_run_outlives_its_workers_and_tells_of_each_epoch_once(capsys):
    assert train(2, WorkerLostError(), 1, 3) == ("outcome", [0, 1, 2])
    assert "".join(capsys.readouterr()).count("A worker was lost") == 3


def test_workers_that_died_idle_cost_a_run_nothing():
    assert train(0, 0, 0, 0, 3) == ("outcome", [0, 1, 2])


def test_a_run_that_kills_every_worker_fails():
    with pytest.raises(LabelworthError, match=r"lost 3 workers. It was killed"):
        train(1, 1, 1, 3)


def test_a_worker_that_cannot_start_says_why():
    with pytest.raises(LabelworthError, match=r"cannot start. No module named timm"):
        train(ImportError("No module named timm"))
