"""What the comparisons of speed share: their options, their clock and their table."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from meeting import ROOM, room

from labelworth.training import checkpoints
from labelworth.training.device import device, device_name, reuse_memory
from labelworth.training.engine import Engine

ON_GPU = device().type == "cuda"


def parser(description: str) -> argparse.ArgumentParser:
    """On a GPU the defaults are the fast path's, and on a CPU the plain one's."""
    made = argparse.ArgumentParser(description=description)
    made.add_argument("work", type=lambda name: Path(name).resolve())
    made.add_argument("--epochs", type=int, default=5)
    made.add_argument("--precision", default="bfloat16" if ON_GPU else "float32")
    made.add_argument("--fast", action=argparse.BooleanOptionalAction, default=ON_GPU)
    made.add_argument("--processes", type=int, nargs="+", default=[1, 3] if ON_GPU else [1])
    made.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    return made


class Contestant:
    """So many processes that train side by side. Each gives its epochs' ends to a `Clock`."""

    def __init__(self, name: str, command: list, count: int, work: Path) -> None:
        """Each process gets its number as the command's last word."""
        self.name, self.start = name, time.time()
        self.room = Path(tempfile.mkdtemp(dir=work))
        given = {"OMP_NUM_THREADS": str(max(os.cpu_count() // count, 1)), ROOM: str(self.room)}
        options = {"env": os.environ | given, "stdout": subprocess.DEVNULL}
        self.processes = [
            subprocess.Popen([*map(str, [*command, n])], **options) for n in range(count)
        ]

    def wait_for(self, news: str) -> np.ndarray | None:
        """What each process has written, or None if one has failed."""
        files = [self.room / f"{news}-{n}" for n in range(len(self.processes))]
        while not all(map(Path.exists, files)):
            if any(process.poll() for process in self.processes):
                return None
            time.sleep(0.05)
        return np.array([json.loads(file.read_text()) for file in files])

    def timed(self) -> dict:
        (self.room / "go").touch()
        ends, row = self.wait_for("ends"), {"who": self.name, "processes": len(self.processes)}
        for process in self.processes:
            process.wait()
        if ends is not None:
            each = np.median(np.diff(ends[:, :-1]))  # the last epoch does not save
            row["s an epoch"] = each / len(ends)
            row["start-up, s"] = self.wait_for("ready").mean() - self.start - each
        shutil.rmtree(self.room)
        print(row, flush=True)
        return row


def race(commands: dict[str, list], counts: list[int], work: Path) -> list[dict]:
    """For each count of processes, the contestants are timed in turn.

    On a GPU they start up together, since compiling takes long and leaves cores idle.
    """
    rows = []
    for count in counts:
        field = []
        for name, command in commands.items():
            field.append(Contestant(name, command, count, work))
            if not ON_GPU:
                field[-1].wait_for("ready")
        for contestant in field:
            contestant.wait_for("ready")
        rows += [contestant.timed() for contestant in field]
    return rows


def checkpoint(number: int) -> Path:
    """A file for our loop, which from now on saves in every epoch, as the baselines do."""
    checkpoints.SHORTEST_PAUSE = checkpoints.PAUSE_PER_SAVE = 0
    return room() / f"checkpoint-{number}"


def bare_step(engine: Engine, model: torch.nn.Module, side: int, loss: Callable) -> float:
    """Seconds for the forward and backward pass alone, on a batch that is already there."""
    reuse_memory()  # as our loop does
    images = torch.rand(engine.batch, side, side, 3, device=device()).permute(0, 3, 1, 2)
    model, steps = engine.model(model.train()), 30 if ON_GPU else 4
    for count in (3, steps):
        start = time.perf_counter()
        for _ in range(count):
            loss(engine(model, images)).backward()
        if ON_GPU:
            torch.cuda.synchronize()
    return (time.perf_counter() - start) / steps


def show(rows: list[dict], bare_epoch: float, grid: str, grid_epochs: float) -> None:
    table = pd.DataFrame(rows)
    best = table.groupby(table["who"] == "labelworth")["s an epoch"].min()
    print(f"On {device_name(device())}, with {os.cpu_count()} cores:\n{table.round(2)}")
    print(f"labelworth is {best[False] / best[True]:.2f} times as fast as the best baseline.")
    print(f"The bare passes take {bare_epoch:.2f} s, or {bare_epoch / best[True]:.0%} of an epoch.")
    print(f"At this rate, {grid} take {grid_epochs * best[True] / 3600:,.1f} hours.")
