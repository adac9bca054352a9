"""A study of format 1 opens whole, before and after `labelworth upgrade`."""

import json
import shutil
import tarfile
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import Request, urlopen

import mlflow
import pandas as pd
import pytest
from ruamel.yaml import YAML

from labelworth.answers.reviews import Reviews
from labelworth.atomic import write_bytes
from labelworth.dataset.tables import read_table, write_table
from labelworth.errors import LabelworthError
from labelworth.locations import TEMPLATE
from labelworth.workflows.campaign import read_answers
from labelworth.workflows.split import load_parts

ARCHIVE = Path(__file__).parents[1] / "fixtures" / "study-format-1.tar.xz"
TASKS = ("detection", "classification")
PREDICTIONS = {
    "boxes": ("consistent-1 fold 0 probe", "data/detection/images"),
    "classes": ("campaign round 1 probe", "data/unlabeled/images"),
}


@pytest.fixture
def old_study(workspace, tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    mlflow.tracking._tracking_service.utils._artifact_repos_cache.clear()
    return workspace(tmp_path / "study")


def assert_opens_whole(study, keys):
    for key in keys:
        assert study.lineage(key, "--verify")["differences"] == []
    for name, (run, images) in PREDICTIONS.items():
        output = study.folder.parent / f"{name}.csv"
        study.ask("predict", keys[run], images, "--out", output)
        expected = read_table(output.with_name(f"expected-{name}.csv"))
        pd.testing.assert_frame_equal(read_table(output), expected, atol=0.02)
    assert len(read_answers(study.study)[1].labels) == 15
    decisions = Reviews(study.study.answers).decided().values()
    assert [decision.action for decision in decisions] == ["accept", "reject", "accept"]


def test_it_opens_without_an_upgrade(old_study, start_ui):
    assert_opens_whole(old_study, old_study.report("runs").set_index("name")["run"])
    run_ids = {run.info.run_id for run in old_study.tracked()}
    link = start_ui(old_study)["box-noise"]
    query = json.dumps({"experiment_ids": ["1", "2", "3", "4"]}).encode()
    address = urljoin(link, "/api/2.0/mlflow/runs/search")
    with urlopen(Request(address, query, {"Content-Type": "application/json"})) as response:
        assert {run["info"]["run_id"] for run in json.load(response)["runs"]} == run_ids
    assert len(run_ids) == 11
    assert all(map(old_study.opens, old_study.tracked()))


def test_it_is_refused_then_upgraded_and_reproduces_with_its_splits(old_study):
    keys = old_study.report("runs").set_index("name")["run"]
    parts = {task: load_parts(old_study.study, task) for task in TASKS}
    settings = old_study.study.params
    assert "labelworth upgrade" in old_study.call("dvc", "repro", status=255)
    assert "labelworth upgrade" in old_study.call("labelworth", "lineage", keys.iloc[0])

    assert "Earlier commits that still hold such files: 1." in old_study.ask("upgrade")
    assert old_study.study.params == settings
    assert "up to date" in old_study.ask("upgrade")
    images = old_study.study.data("classification")
    (images / "images/synthetic_patient002_0019.jpg").rename(images / "images/a.jpg")
    labels = (images / "labels.csv").read_text()
    labels = labels.replace("synthetic_patient002_0019", "a").replace(",patient000", ",z")
    (images / "labels.csv").write_text(labels)
    assert "moved to another fold" not in old_study.call("dvc", "repro")
    old_study.commit()

    parts["classification"] = parts["classification"].replace(
        "images/synthetic_patient002_0019.jpg", "images/a.jpg"
    )
    for task, expected in parts.items():
        assert load_parts(old_study.study, task).equals(
            expected.sort_values("image", ignore_index=True)
        )
    assert not set(keys) & set(old_study.report("runs")["run"])
    assert_opens_whole(old_study, keys)
    names = old_study.call(
        "git", "grep", "--files-with-matches", "-e", "synthetic_patient", "-e", "base64"
    )
    assert {name.partition("/")[0] for name in names.split()} == {"answers"}
    assert ".jpg" not in old_study.call("git", "ls-files")
    assert len(list((old_study.folder / "to-send").rglob("*.jpg"))) == 15


def test_the_users_stages_comments_and_rules_are_kept(old_study):
    edits = {
        "dvc.yaml": ("stages:\n", "stages:\n  mine:  # my stage\n    cmd: echo\n"),
        "params.yaml": ("tolerance: 0.05 ", "tolerance: 0.02  # agreed "),
        ".gitignore": ("/dist/\n", "/dist/\n/notes/\n"),
    }
    for name, (old, new) in edits.items():
        file = old_study.folder / name
        file.write_text(file.read_text().replace(old, new))
    old_study.ask("upgrade")
    for name, (_, new) in edits.items():
        assert new in (old_study.folder / name).read_text()
    assert "upload_images: false" in (old_study.folder / "params.yaml").read_text()
    stages, expected = (YAML().load(d / "dvc.yaml")["stages"] for d in (old_study.folder, TEMPLATE))
    for name, stage in expected.items():
        for field in ("deps", "params", "outs"):
            assert sorted(map(str, stages[name].get(field, []))) == sorted(
                map(str, stage.get(field, []))
            )


def test_earlier_exports_move_to_dvc_and_other_files_stay_in_git(old_study):
    private = {"contact.png": "", "coco.json": '{"file_name": "synthetic_patient000_1.jpg"}'}
    private |= {"labels/synthetic_patient000_1.txt": "0", "reports/new.csv": "image,class\n"}
    public = {"notes.txt": "Ask about the budget.", "review/answers/a.csv": "image\n"}
    for name, text in (private | public).items():
        write_bytes(old_study.folder / name, text.encode())
    old_study.commit()
    old_study.ask("upgrade")
    old_study.commit()
    tracked = set(old_study.call("git", "ls-files").split())
    assert tracked & {*private, *public} == set(public)
    assert {name for name in tracked if "removed-from-git" in name} == {"removed-from-git.dvc"}
    shutil.rmtree(old_study.folder / "removed-from-git")
    (old_study.folder / "reports" / "index.html").unlink()
    old_study.call("dvc", "checkout", "removed-from-git.dvc", "report")
    assert (old_study.folder / "reports" / "index.html").exists()
    for name, text in private.items():
        assert (old_study.folder / "removed-from-git" / name).read_text() == text


def test_the_locked_split_wins_over_a_local_history(old_study):
    expected = load_parts(old_study.study, "detection")
    old_study.ask("upgrade")
    for file in old_study.folder.glob("*/part_history/detection*.csv"):
        write_table(read_table(file).eval("part = (part + 1) % 3"), file)
    old_study.run_stages("check", "split")
    assert load_parts(old_study.study, "detection").equals(expected)


def test_an_edit_of_a_current_pipeline_is_neither_refused_nor_undone(old_study):
    old_study.ask("upgrade")
    file = old_study.folder / "dvc.yaml"
    file.write_text(edited := file.read_text().replace("[explain]", "[explain.side]"))
    old_study.run_stages("check")
    assert "up to date" in old_study.ask("upgrade")
    assert "[explain.side]" in file.read_text() == edited


def test_a_clone_keeps_the_old_split_without_pulling_it(old_study, workspace, tmp_path):
    old_study.ask("upgrade")
    old_study.commit()
    old_study.call("git", "clone", ".", tmp_path / "clone")
    clone = workspace(tmp_path / "clone")
    remote = shutil.copytree(old_study.folder / ".dvc" / "cache", tmp_path / "remote")
    clone.call("dvc", "remote", "add", "--local", "--default", "origin", remote)
    clone.call("dvc", "pull", "data.dvc")
    file = clone.study.data("classification") / "labels.csv"
    file.write_text(file.read_text().replace(",patient000", ",z"))  # a new split would differ
    clone.run_stages("check", "read", "split")
    for task in TASKS:
        assert load_parts(clone.study, task).equals(load_parts(old_study.study, task))


def test_another_dvc_project_is_not_upgraded(workspace, tmp_path):
    (tmp_path / "dvc.yaml").write_text("stages: {}\n")
    (tmp_path / "params.yaml").write_text("lr: 1\n")
    with pytest.raises(LabelworthError, match="not in a study"):
        workspace(tmp_path).ask("upgrade")


def test_the_version_is_printed(workspace, tmp_path):
    assert workspace(tmp_path).ask("--version") == f"labelworth {version('labelworth')}\n"
