"""With the weights at hand, no process of the pipeline so much as tries the network."""

import os
import shutil
import sys

import pytest

LOOPBACK_ONLY = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
OWN_SOCKET = """
import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
"""


@pytest.fixture
def attempts(moved, tmp_path, monkeypatch):
    """Run a command, and return its system calls with an internet address. A look-up is one."""
    if not all(map(shutil.which, ("strace", "unshare", "ip"))) and not os.environ.get("CI"):
        pytest.skip("needs strace, unshare and ip on the PATH")
    for name in list(os.environ):  # the switches must be the product's doing
        if name.startswith(("DVC_NO", "YOLO_", "MLFLOW_")) or name.endswith(
            ("OFFLINE", "TELEMETRY")
        ):
            monkeypatch.delenv(name)

    def attempts(*command):
        log = tmp_path / "calls"
        trace = [
            "strace",
            "-f",
            "--seccomp-bpf",
            "-o",
            log,
            "-e",
            "connect,sendto,sendmsg,sendmmsg",
        ]
        for name in ("CI", "PYTEST_CURRENT_TEST"):  # under these, libraries keep still anyway
            monkeypatch.delenv(name, raising=False)
        moved.call(*LOOPBACK_ONLY, *trace, *command)
        return [line for line in log.read_text().splitlines() if "AF_INET" in line]

    return attempts


def test_the_trace_sees_a_connection(attempts):
    assert len(attempts(sys.executable, "-c", OWN_SOCKET)) == 1


@pytest.mark.parametrize("detector", ["probe", "yolov5n"])
def test_a_whole_repro_tries_no_host(attempts, moved, detector):
    shutil.rmtree(moved.study.state)
    shutil.rmtree(moved.study.output())
    for file in moved.folder.glob("mlflow.db*"):
        file.unlink()
    moved.set({"noise.detector": detector, "noise.alphas": [], "noise.deltas": []})
    moved.set({"noise.yolo.weights": "none", "noise.yolo.epochs": 2, "noise.yolo.image_size": 64})
    moved.set({"noise.only_folds": [1], "explain.side": 2, "active.trials": 1})
    assert attempts("dvc", "repro", "--force") == []
    assert len(moved.trained()) == 6
