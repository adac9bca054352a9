"""Commands delete only files that they wrote, and a failed write can be retried."""

import resource
import shutil
import subprocess

import pytest

from labelworth.atomic import create_directory
from labelworth.dataset.settings import DataSettings
from labelworth.dataset.tables import write_table
from labelworth.errors import LabelworthError
from labelworth.workflows.init import init
from labelworth.workflows.sources import Source


def read_files(directory):
    return {file: file.read_bytes() for file in directory.rglob("*") if file.is_file()}


def test_a_second_audit_keeps_the_users_files_and_its_input(squares, workspace, tmp_path):
    shell, data, output = workspace(tmp_path), tmp_path / "data", tmp_path / "audit"
    write_table(squares.labels, shutil.copytree(squares.folder, data) / "labels.csv")
    shell.ask("audit", data, "--out", output, "--to", "voc")
    shutil.copytree(squares.folder, output / "voc" / "JPEGImages")
    (output / "yolo").mkdir()
    (output / "yolo" / "best.pt").write_text("weights")
    expected = read_files(output / "voc") | read_files(output / "yolo")
    for options in ([], ["--to", "voc"], ["--to", "yolo"]):
        shell.ask("audit", data, "--out", output, *options)
        assert expected.items() <= read_files(output).items()

    edited = output / "voc" / "Annotations" / "00.xml"
    edited.write_text("edited")
    with pytest.raises(LabelworthError, match=r"(?s)would overwrite.*00\.xml$"):
        shell.ask("audit", data, "--out", output, "--to", "voc")
    expected = read_files(output)
    assert expected[edited] == b"edited"
    for arguments in ([output / "voc"], [data, "--trusted", output / "repaired.csv"]):
        with pytest.raises(LabelworthError, match="would overwrite"):
            shell.ask("audit", *arguments, "--out", output)
    assert read_files(output) == expected


def test_gc_keeps_the_models_of_another_store(moved, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'team.db'}")
    known = set(moved.folder.glob("mlartifacts/*/models/*"))
    moved.set({"noise.alphas": [2], "noise.only_folds": [0]})
    moved.run_stages("corrupt", "train_detectors")
    (model,) = set(moved.folder.glob("mlartifacts/*/models/*")) - known
    moved.set({"noise.alphas": [3]})
    moved.run_stages("corrupt", "train_detectors")
    expected = read_files(model)
    moved.ask("gc", "--yes")
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    moved.ask("gc", "--yes")
    assert read_files(model) == expected != {}


def test_a_new_store_leaves_a_backup_of_the_old_one(moved):
    backup = (moved.folder / "mlflow.db").rename(moved.folder / "mlflow.db-backup")
    moved.run_stages("track")
    assert backup.exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["convert", "{data}", "out.json"],
        ["convert", "{data}", "out.csv"],
        ["convert", "{data}", "out", "--to", "voc"],
        ["inspect", "{data}", "--sheet", "out.png"],
    ],
)
def test_a_failed_write_leaves_nothing_and_the_retry_succeeds(source, tmp_path, arguments):
    command = ["labelworth", *(word.format(data=source / "detection") for word in arguments)]

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    failed = subprocess.run(command, cwd=tmp_path, capture_output=True, preexec_fn=limit_file_size)
    assert (failed.returncode, [*tmp_path.iterdir()]) == (1, [])
    assert b"Error: File too large" in failed.stderr
    subprocess.run(command, cwd=tmp_path, check=True)


def test_a_sheet_can_lie_among_its_copies(live, tmp_path):
    live.ask(
        "next", "--count", 2, "--out", tmp_path / "out/s.csv", "--copy-images", tmp_path / "out"
    )
    assert sorted(file.suffix for file in read_files(tmp_path / "out")) == [".csv", ".jpg", ".jpg"]


def test_a_failed_hand_out_leaves_nothing(live, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("full")

    monkeypatch.setattr("labelworth.answers.log.Log.append", fail)
    with pytest.raises(OSError, match="full"):
        live.ask("next", "--out", "out/tasks.json", "--copy-images", "out/copies")
    assert [*(live.folder / "out").iterdir()] == []


def test_a_file_that_appears_in_the_target_meanwhile_is_kept(tmp_path):
    def write_both():
        with create_directory(tmp_path / "out") as staging:
            (staging / "a").write_text("ours")
            (tmp_path / "out").mkdir()
            (tmp_path / "out" / "a").write_text("theirs")

    with pytest.raises(FileExistsError):
        write_both()
    assert read_files(tmp_path) == {tmp_path / "out" / "a": b"theirs"}


def test_a_failed_init_removes_only_its_own_files(source, tmp_path, monkeypatch):
    def fail(directory):
        (directory / "notes.txt").write_text("mine")
        raise KeyboardInterrupt

    monkeypatch.setattr("labelworth.workflows.init._version", fail)
    with pytest.raises(KeyboardInterrupt):
        init(tmp_path / "study", {"detection": Source(source / "detection")}, DataSettings())
    assert read_files(tmp_path) == {tmp_path / "study" / "notes.txt": b"mine"}
