"""Sweeps in several processes, and on a real Ray cluster of two nodes."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from labelworth.errors import LabelworthError
from labelworth.runs.run import published
from labelworth.training.device import using_threads
from labelworth.workflows.corrupt import load_variants
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import load_parts
from labelworth.workflows.train_detectors import plan_runs

# It has a network of its own with no way out, and its processes end with it. The nodes can see
# neither the study nor the downloaded weights.
CLUSTER = """
set -e
ip link set lo up && ip address add 10.0.0.1 dev lo && ip address add 10.0.0.2 dev lo
node() {
  unshare --mount sh -c '
    cd / && mount -t tmpfs none "$STUDY" && mount -t tmpfs none "$WEIGHTS" &&
    exec ray start --num-cpus 1 --object-store-memory 200000000 --disable-usage-stats "$@"' - "$@"
}
node --head --node-ip-address 10.0.0.1 --include-dashboard false --temp-dir "$SCRATCH"
node --address 10.0.0.1:6379 --node-ip-address 10.0.0.2
"$@"
"""
EAGER_TO_SAVE = """
from labelworth.runs.workers import cluster
from labelworth.study import Study
from labelworth.workflows import label_rounds
cluster.CHECKPOINT_EVERY = 0
label_rounds.run(Study.here())
"""
APART = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc", "sh", "-c"]


def watch(workspace, command, look, status=0, **environment):
    """Run a command, and show `look` each of its processes again and again. Return its output."""
    log = workspace.folder.parent / "watched.log"
    with log.open("wb") as stream:
        options = {"stdout": stream, "stderr": stream, "env": os.environ | environment}
        root = subprocess.Popen(command, cwd=workspace.folder, **options)
    deadline = time.monotonic() + 600
    try:
        while root.poll() is None and time.monotonic() < deadline:
            with suppress(psutil.Error, FileNotFoundError):
                for process in psutil.Process(root.pid).children(recursive=True):
                    look(process, " ".join(process.cmdline()))
            time.sleep(0.05)
    finally:
        root.kill()
    assert root.wait() == status, log.read_text()
    return log.read_text()


@pytest.fixture
def on_ray():
    if not all(map(shutil.which, ("unshare", "ip"))) and not os.environ.get("CI"):
        pytest.skip("needs unshare and ip on the PATH")

    def on_ray(workspace, command, look):
        workspace.set({"compute.cluster": "10.0.0.1:6379"})
        with tempfile.TemporaryDirectory() as scratch:  # the path of a socket must be short
            places = {"STUDY": str(workspace.folder), "WEIGHTS": HF_HUB_CACHE, "SCRATCH": scratch}
            login = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
            return watch(workspace, [*APART, CLUSTER, "-", *command], look, **places, **login)

    return on_ray


def assert_as_serial(workspace, finished):
    assert workspace.tables() == finished.tables()  # runs.csv has each key and model's digest
    runs = workspace.tracked()
    assert [run.info.status for run in runs] == ["FINISHED"] * len(finished.trained())
    for run in runs:
        history = workspace.client.get_metric_history(run.info.run_id, "train_loss")
        record = workspace.study.runs.find(run.data.tags["labelworth.key"])
        assert [m.value for m in history] == [row["train_loss"] for row in record.facts["history"]]


def test_processes_give_the_serial_tables_though_one_is_killed(untrained, finished):
    untrained.set({"compute.processes": 2})
    killed = []

    def look(process, title):
        if "spawn_main" in title and not killed and untrained.trained():
            killed.append(process.kill())

    assert "A worker was lost" in watch(untrained, ["dvc", "repro"], look)
    assert_as_serial(untrained, finished)


def test_ray_gives_the_serial_tables_though_a_worker_is_killed(untrained, finished, on_ray):
    nodes, killed = set(), []

    def look(process, title):
        if title.startswith("ray::Trainer"):
            nodes.add(Path(f"/proc/{process.pid}/ns/mnt").readlink())
        if title.startswith("ray::Trainer.train") and not killed:
            killed.append(process.kill())

    assert "A worker was lost" in on_ray(untrained, ["dvc", "repro"], look)
    assert len(nodes) == 2
    assert_as_serial(untrained, finished)


def test_a_network_gets_its_weights_on_ray_and_sends_its_checkpoints_home(moved, on_ray):
    network = {"weights": "pretrained", "image_size": 32, "budget": 8, "rounds": 1, "epochs": 80}
    moved.set({f"active.network.{name}": value for name, value in network.items()})
    moved.set({"active.learner": "resnet18", "active.methods": [], "active.trials": 1})
    with using_threads(1):
        moved.run_stages("label_rounds")
    ((_, serial),) = published(moved.study.output("classification", "runs"))
    expected, killed = serial.facts, []
    shutil.rmtree(moved.study.runs.folder)

    def look(process, title):
        home = moved.study.runs.unfinished.glob("*/checkpoint.safetensors")
        if title.startswith("ray::Trainer.train") and not killed and any(home):
            killed.append(process.kill())

    assert "A worker was lost" in on_ray(moved, [sys.executable, "-c", EAGER_TO_SAVE], look)
    assert moved.study.runs.find(serial.key).facts == expected


def test_a_workers_error_stops_the_sweep_and_names_its_run(moved):
    moved.set({"compute.processes": 2, "noise.probe.lr": 1e30})
    with pytest.raises(LabelworthError, match=r"fold \d probe: The loss diverged"):
        moved.run_stages("train_detectors")
    statuses = {run.info.status for run in moved.tracked("params.lr = '1e+30'")}
    assert {"FAILED"} <= statuses <= {"FAILED", "KILLED"}
    assert not [p for p in psutil.Process().children() if "spawn_main" in " ".join(p.cmdline())]


def test_a_terminated_sweep_ends_its_runs_and_its_workers(moved):
    moved.set({"compute.processes": 2, "noise.probe.epochs": 1000})
    workers, told, study = set(), [], moved.study
    inputs = Raw.load(study, "detection"), load_parts(study, "detection")

    def look(process, title):
        if "spawn_main" in title:
            workers.add(process)
            if not told and any(moved.study.runs.unfinished.glob("*/checkpoint.safetensors")):
                told.append(process.parent().send_signal(signal.SIGTERM))

    planned = plan_runs(study, *inputs, load_variants(study))
    with study.runs.lock(planned[0][0].key):  # as another experiment would hold it
        watch(moved, ["labelworth", "stage", "train_detectors"], look, status=130)
    assert [run.info.status for run in moved.tracked("params.epochs = '1000'")] == ["KILLED"]
    assert [worker.is_running() for worker in workers] == [False] * 2
