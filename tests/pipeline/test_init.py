import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from labelworth.dataset.settings import DataSettings
from labelworth.errors import LabelworthError
from labelworth.params import read_params
from labelworth.workflows.init import FILES, init
from labelworth.workflows.sources import Source

CHECKOUT = Path(__file__).parents[2]


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_the_study_holds_a_true_copy_of_the_source(finished, source):
    assert contents(finished.folder / "data") == contents(source)
    assert "data.dvc" in finished.call("git", "ls-files").split()


def test_options_become_parameters_even_without_a_git_identity(source, tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    settings = DataSettings(only_classes=["calculus"], group_by=r"patient\d+")
    init(tmp_path / "study", {"detection": Source(source / "detection")}, settings)
    assert read_params(tmp_path / "study" / "params.yaml").data == settings


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"only_classes": ["Calculus"]}, "the classes are calculus"),
        ({"group_by": "slide"}, "'slide' is not a column"),
    ],
)
def test_a_refusal_leaves_nothing_behind(source, tmp_path, settings, message):
    with pytest.raises(LabelworthError, match=message):
        init(
            tmp_path / "study",
            {"detection": Source(source / "detection")},
            DataSettings(**settings),
        )
    assert not (tmp_path / "study").exists()


def test_it_writes_neither_over_files_nor_into_the_source(source, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for folder, message in ((tmp_path, "not an empty"), (source / "detection" / "s", "outside")):
        with pytest.raises(LabelworthError, match=message):
            init(folder, {"detection": Source(source / "detection")}, DataSettings())
    assert contents(tmp_path) == {Path("notes.txt"): b"mine"}


def test_a_users_text_stays_text_in_the_report(moved):
    moved.set({"data.group_by": r"(patient\d+)|<script>"})
    moved.run_stages("read", "report")
    page = (moved.folder / "reports" / "index.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_the_wheel_ships_the_checkouts_own_study_files(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target=wheel",
        f"--directory={tmp_path}",
    ]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "labelworth/report/templates/index.html" in wheel.namelist()
        for name in FILES:
            assert wheel.read(f"labelworth/template/{name}") == (CHECKOUT / name).read_bytes()


def test_dvc_outside_the_environment_stops_at_the_first_stage(moved, monkeypatch):
    dvc = shutil.which("dvc")
    others = [d for d in os.get_exec_path() if not shutil.which("labelworth", path=d)]
    monkeypatch.setenv("PATH", os.pathsep.join(others))
    assert "failed to reproduce 'check'" in moved.call(dvc, "repro", status=255)
