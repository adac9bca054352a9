import json
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, chdir, contextmanager
from functools import partial
from importlib import import_module
from unittest.mock import patch

import mlflow
import pytest
from playwright.sync_api import sync_playwright
from ruamel.yaml import YAML
from typer.testing import CliRunner

from labelworth.cli.commands import app
from labelworth.dataset.tables import read_table
from labelworth.sample import write_sample
from labelworth.sample.bitewings import draw_bitewing
from labelworth.study import Study
from labelworth.workflows import STAGES

TINY = {
    "audit.enabled": False,
    "noise.alphas": [3],
    "noise.deltas": [0.5],
    "noise.folds": 3,
    "noise.probe.epochs": 2,
    "noise.probe.steps": 25,
    "explain.alphas": [3],
    "explain.side": 10,
    "explain.repeats": 2,
    "active.methods": ["paper"],
    "active.trials": 2,
    "active.test_parts": 3,
    "active.probe.image_size": 56,
    "active.probe.rounds": 2,
    "active.probe.epochs": 5,
}


class Workspace:
    """A study, as a user drives it."""

    def __init__(self, folder):
        self.folder = folder

    def call(self, *command, status=0):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def ask(self, *arguments, input=None):
        """A command of ours, without the seconds that its process takes to start."""
        with chdir(self.folder):
            arguments = [*map(str, arguments)]
            return CliRunner().invoke(app, arguments, input, catch_exceptions=False).stdout

    def lineage(self, *arguments):
        return json.loads(self.ask("lineage", *arguments, "--json"))

    def commit(self):
        self.call("git", "config", "user.name", "test")
        self.call("git", "config", "user.email", "test@example.invalid")
        self.call("git", "add", "--all")
        self.call("git", "commit", "--message", "Results")

    def set(self, settings):
        yaml, file = YAML(), self.folder / "params.yaml"
        document = yaml.load(file)
        for key, value in settings.items():
            *sections, name = key.split(".")
            document.mlget(sections)[name] = value
        yaml.dump(document, file)

    @property
    def study(self):
        return Study(self.folder, self.folder)

    def run_stages(self, *stages):
        """What `dvc repro --force` runs, without the seconds that each process takes to start."""
        for stage in stages or STAGES:
            import_module(f"labelworth.workflows.{stage}").run(self.study)

    def report(self, name):
        return read_table(self.folder / "reports" / f"{name}.csv")

    @property
    def client(self):
        return mlflow.MlflowClient(f"sqlite:///{self.folder / 'mlflow.db'}")

    def tracked(self, query=""):
        experiments = [found.experiment_id for found in self.client.search_experiments()]
        return self.client.search_runs(experiments, query)

    def model(self, run):
        mlflow.set_tracking_uri(self.client.tracking_uri)
        try:
            return mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
        finally:
            mlflow.set_tracking_uri(None)

    def opens(self, run):
        """Whether a run's record and model can be had from MLflow, and the model predicts."""
        names = [artifact.path for artifact in self.client.list_artifacts(run.info.run_id)]
        image = str(next((self.folder / "data").rglob("*.jpg")))
        return "record.json" in names and "score" in self.model(run).predict([image])

    def tables(self):
        return {file.name: file.read_bytes() for file in self.folder.glob("reports/*.csv")}

    def weights(self, key):
        (file,) = self.folder.glob(f"outputs/*/runs/{key}/weights.safetensors")
        return file

    def trained(self):
        return {facts.parent.name for facts in self.study.runs.folder.glob("[!.]*/record.json")}


@pytest.fixture
def workspace():
    return Workspace


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A tiny sample, with deposits plain enough to learn from six images."""
    folder, plain = tmp_path_factory.mktemp("source"), partial(draw_bitewing, contrast=(0.22, 0.55))
    with patch("labelworth.sample.files.draw_bitewing", plain):
        write_sample(folder, bitewings=18, cells=60)
    return folder


@pytest.fixture(scope="session")
def finished(source, tmp_path_factory):
    """A tiny study after a real `labelworth init` and `dvc repro`. Tests leave it as it is."""
    workspace = Workspace(tmp_path_factory.mktemp("my étude"))
    tasks = [f"--{task}={source / task}" for task in ("detection", "classification")]
    workspace.call("labelworth", "init", ".", *tasks)
    workspace.set(TINY)
    workspace.log = workspace.call("dvc", "repro")
    workspace.commit()
    return workspace


@pytest.fixture
def moved(finished, tmp_path):
    """A copy of the finished study in another place, to change at will."""
    # A process of MLflow's remembers each run's folder by its id, which all copies share.
    mlflow.tracking._tracking_service.utils._artifact_repos_cache.clear()
    return Workspace(shutil.copytree(finished.folder, tmp_path / "moved"))


@pytest.fixture
def untrained(moved):
    """All is lost but the data and the settings."""
    for name in ("outputs", "reports", "mlartifacts", ".labelworth", ".dvc/cache/runs"):
        shutil.rmtree(moved.folder / name)
    for file in (moved.folder / "dvc.lock", *moved.folder.glob("mlflow.db*")):
        file.unlink()
    return moved


@pytest.fixture
def clone(finished, tmp_path):
    """What a colleague has after `git clone` and `dvc pull`."""
    finished.call("git", "clone", ".", tmp_path / "clone")
    workspace = Workspace(tmp_path / "clone")
    remote = shutil.copytree(finished.folder / ".dvc" / "cache", tmp_path / "remote")
    workspace.call("dvc", "remote", "add", "--local", "--default", "origin", remote)
    workspace.call("dvc", "pull")
    return workspace


@pytest.fixture
def page():
    """A page that may ask nothing of any other machine."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs chromium or google-chrome on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    outside = []
    with sync_playwright() as playwright:
        page = (
            playwright.chromium.launch(executable_path=chromium, args=quiet)
            .new_context()
            .new_page()
        )
        page.context.route(
            re.compile(r"^https?://(?!127\.0\.0\.1:)"),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page
    assert outside == []


@pytest.fixture
def live(source, tmp_path):
    """A study of unlabeled images. `truth` has each one's class."""
    folder = shutil.copytree(source / "classification", tmp_path / "images")
    truth = read_table(folder / "labels.csv").set_index("image")["class"]
    (folder / "labels.csv").unlink()
    classes = sorted(set(truth))
    Workspace(tmp_path).ask("init", "live", "--unlabeled", folder, "--classes", ",".join(classes))
    workspace = Workspace(tmp_path / "live")
    workspace.set({"active.probe.image_size": 56, "campaign.round_size": 8})
    workspace.truth, workspace.classes = truth, classes
    return workspace


@pytest.fixture
def server():
    """Start a command that serves a page, and return its process and the address that it prints."""
    with ExitStack() as stack:

        def server(workspace, *arguments):
            command = ["labelworth", *map(str, arguments)]
            process = subprocess.Popen(
                command, cwd=workspace.folder, stdout=subprocess.PIPE, text=True
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process, re.search(r"http\S+", process.stdout.readline())[0]

        yield server


@pytest.fixture
def team_server(tmp_path, monkeypatch):
    """The study is pointed at it. It is up only within the context that this returns."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder, uri = tmp_path / "server", f"http://127.0.0.1:{port}"
    folder.mkdir()
    command = ["mlflow", "server", "--port", str(port), "--workers", "1"]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    environment, log = os.environ | quiet, folder / "log"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)

    @contextmanager
    def running():
        with log.open("wb") as stream:
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stderr=stream, stdout=stream, process_group=0
            )
        try:
            while "Uvicorn running" not in log.read_text():
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(0.2)
            yield mlflow.MlflowClient(uri)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    return running


@pytest.fixture
def start_ui():
    """Start `labelworth ui` in a study, and return the link that it prints for each experiment."""
    with ExitStack() as stack:

        def start_ui(workspace):
            with socket.create_server(("127.0.0.1", 0)) as free:
                command = ["labelworth", "ui", "--port", str(free.getsockname()[1])]
            process = subprocess.Popen(
                command, cwd=workspace.folder, stderr=subprocess.PIPE, text=True, process_group=0
            )
            stack.enter_context(process)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
            log = ""
            while "Uvicorn running" not in log:
                line = process.stderr.readline()
                assert line, log
                log += line
            return dict(re.findall(r"^([\w-]+): (http\S+)", log, re.MULTILINE))

        yield start_ui
