"""Sweeps that are killed, or run out of disk or memory."""

import os
import resource
import signal
import subprocess
import time
from dataclasses import replace

import pytest
import torch

from labelworth.errors import LabelworthError
from labelworth.runs.run import published
from labelworth.workflows.sweep import Sweep


def kill_when(workspace, moment):
    """Start `dvc repro`, and `kill -9` it with all its processes once `moment()` is true."""
    log = workspace.folder.parent / "killed.log"
    with log.open("wb") as stream:
        dvc = subprocess.Popen(
            ["dvc", "repro"], cwd=workspace.folder, stdout=stream, stderr=stream, process_group=0
        )
    while not moment():
        assert dvc.poll() is None, log.read_text()
        time.sleep(0.005)
    os.killpg(dvc.pid, signal.SIGKILL)
    dvc.wait()


def test_killed_at_many_points_a_sweep_ends_in_the_same_tables(untrained, finished):
    """Each stage and the making of MLflow's store are cut short."""
    moved = untrained
    state, cache = moved.study.state, moved.study.runs
    kill_when(moved, lambda: any(state.glob("arrays/*/*/.draft-*")))
    kill_when(moved, lambda: any(state.glob(".draft-*/mlflow.db")))
    kill_when(moved, lambda: len(moved.trained()) > 2 and any(cache.unfinished.iterdir()))
    early = {
        record.key: (record.folder / "weights.safetensors").stat().st_ino
        for record in cache.records()
    }
    kill_when(moved, lambda: len(moved.trained()) > 12)
    kill_when(moved, moved.study.output("scores.json").exists)
    moved.call("dvc", "repro")
    assert moved.tables() == finished.tables()
    assert early == {key: moved.weights(key).stat().st_ino for key in early}
    statuses = [run.info.status for run in moved.tracked()]
    assert statuses.count("FINISHED") == 19
    assert set(statuses) == {"FINISHED", "KILLED"}


def test_a_killed_long_run_goes_on_from_its_checkpoint(moved):
    moved.set({"noise.alphas": [], "noise.deltas": [], "noise.only_folds": [0]})
    moved.set({"noise.probe.epochs": 60})
    kill_when(moved, lambda: any(moved.study.runs.unfinished.glob("*/checkpoint.safetensors")))
    assert "goes on from its checkpoint" in moved.call("dvc", "repro", "train_detectors")
    runs = {run.info.status: run for run in moved.tracked("params.epochs = '60'")}
    assert runs.keys() == {"KILLED", "FINISHED"}
    assert len(moved.client.get_metric_history(runs["FINISHED"].info.run_id, "train_loss")) == 60


def too_large_a_file(checkpoint):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        checkpoint.write_bytes(bytes(100))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def diverge(_):
    raise LabelworthError("The loss diverged.")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (diverge, "The loss diverged"),
        (too_large_a_file, "File too large"),
        (lambda _: torch.empty(2**60, dtype=torch.uint8), "Out of memory"),
    ],
)
def test_a_run_is_logged_as_it_trains_and_fails_by_name(
    moved, finished, monkeypatch, fault, message
):
    monkeypatch.setattr("labelworth.tracking.live.FLUSH_EVERY", -1)
    run, _ = published(moved.study.output("detection", "runs"))[0]
    run = replace(run, name="doomed", inputs=run.inputs | {"seed": 99})

    def tracked():
        (found,) = moved.tracked("run_name = 'doomed'")
        return found

    class Doomed:
        planned_epochs = 2

        def train(self, on_epoch, checkpoint):
            on_epoch({"train_loss": 5.0})
            moved.run_stages("track")  # which must not take a live run for an abandoned one
            assert (tracked().info.status, tracked().data.metrics) == ("RUNNING", {"train_loss": 5})
            fault(checkpoint)

    with pytest.raises(LabelworthError, match=f"doomed: {message}"):
        Sweep(moved.study, lambda _: None).obtain(run, Doomed())
    assert tracked().info.status == "FAILED"
    assert moved.trained() == finished.trained()
