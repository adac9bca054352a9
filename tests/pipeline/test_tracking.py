"""The runs in the real MLflow."""

import re
import shutil

import numpy as np
import pandas as pd
from mlflow.entities import Param

from labelworth.dataset.boxes import Boxes
from labelworth.dataset.tables import CORNERS
from labelworth.runs.records import Record
from labelworth.tracking.store import Store
from labelworth.tracking.sync import sync
from labelworth.training.weights import RESNET18, timm_file
from labelworth.workflows.raw import Raw
from labelworth.workflows.ui import open_ui

NOISY, ROUND = "consistent-3 fold 1 probe", "paper-40 trial 0 probe"


def named(workspace, name):
    (run,) = workspace.tracked(f"run_name = '{name}'")
    return run


def record_and_images(workspace, task, run):
    data = Raw.load(workspace.study, task).data
    record = Record(workspace.study.output(task, "runs", run.data.tags["labelworth.key"]))
    return record, [str(data.folder / name) for name in data.images["image"]]


def test_every_run_is_there_once_with_its_inputs_and_epochs(finished):
    runs = finished.report("runs").set_index("name")
    assert sorted(run.info.run_name for run in finished.tracked()) == sorted(runs.index)
    run = named(finished, NOISY)
    assert {"level": "3", "fold": "1", "synthetic": "True"}.items() <= run.data.params.items()
    assert run.data.tags["device"]
    history = finished.client.get_metric_history(run.info.run_id, "val_map50")
    assert sorted(metric.step for metric in history) == [0, 1]
    assert {item.tags[0].value: item.dataset.digest for item in run.inputs.dataset_inputs} == {
        "training": runs["labels_digest"][NOISY],
        "evaluation": runs["labels_digest"]["consistent-1 fold 1 probe"],
    }


def test_a_logged_detector_predicts_what_was_scored(finished):
    run = named(finished, NOISY)
    record, images = record_and_images(finished, "detection", run)
    scored = Boxes(**record.predictions())
    scored = scored[scored.score >= record.best["val_confidence"]]
    found = finished.model(run).predict([images[row] for row in np.unique(scored.image)])
    assert len(found) == len(scored) > 0
    np.testing.assert_allclose(found[CORNERS], scored.xyxy, atol=0.1)


def test_a_logged_classifier_predicts_what_was_scored_after_a_move(moved):
    moved.run_stages("track")
    run = named(moved, ROUND)
    assert run.info.artifact_uri.startswith(moved.folder.as_uri())
    record, images = record_and_images(moved, "classification", run)
    found = moved.model(run).predict(pd.DataFrame({"image": images}))
    expected = record.predictions()["probabilities"].max(axis=1)
    np.testing.assert_allclose(found["score"], expected, atol=1e-3)


def test_deleted_edited_and_duplicated_runs_change_nothing(moved, finished):
    moved.run_stages("track")
    client, twin = moved.client, named(moved, "consistent-1 fold 0 probe")
    copy = client.create_run(twin.info.experiment_id, tags=twin.data.tags).info.run_id
    client.log_batch(copy, params=[Param(*item) for item in twin.data.params.items()])
    client.log_metric(copy, "accurate_map50", 0.999)
    client.set_terminated(copy)
    bereft = named(moved, "consistent-1 fold 1 probe")
    client.delete_logged_model(bereft.outputs.model_outputs[0].model_id)
    shutil.rmtree(moved.folder / "mlartifacts" / "active-labeling")
    moved.client.delete_run(named(moved, NOISY).info.run_id)
    moved.client.log_metric(named(moved, ROUND).info.run_id, "accuracy", 0.123, step=7)
    moved.run_stages("track", "report")
    assert moved.call("git", "status", "--porcelain") == ""
    assert moved.trained() == finished.trained()
    assert len(moved.tracked()) == 20
    for name in (NOISY, ROUND, "consistent-1 fold 1 probe"):
        assert moved.opens(named(moved, name))
    assert named(moved, ROUND).data.metrics["accuracy"] != 0.123


def test_a_deleted_database_is_rebuilt_without_training(moved, finished):
    (moved.folder / "mlflow.db").unlink()
    log = moved.call("dvc", "repro")
    assert re.findall(r"Running stage '(\w+)'", log) == ["check", "track"]
    assert moved.tables() == finished.tables()
    assert len(moved.tracked()) == 19
    assert moved.opens(named(moved, NOISY))


def test_new_models_never_get_the_scores_of_old_ones(moved, monkeypatch):
    moved.set({"noise.probe.steps": 1, "noise.probe.epochs": 1})
    moved.run_stages("train_detectors")
    monkeypatch.setattr("labelworth.tracking.ui.serve", lambda *_: None)
    open_ui(moved.study, 5000)
    new = moved.tracked("params.steps = '1'")
    assert len(new) == 9
    assert not any("accurate_map50" in run.data.metrics for run in new)


def test_a_probe_on_local_weights_outlives_their_path(moved, monkeypatch, tmp_path):
    file = shutil.copy(timm_file(RESNET18, "pretrained"), moved.folder / "own.safetensors")
    monkeypatch.chdir(moved.folder)
    moved.set({"noise.probe.weights": file.name, "noise.only_folds": [1]})
    moved.run_stages("train_detectors")
    trained = moved.trained()
    moved.set({"noise.probe.weights": str(file.rename(tmp_path / "renamed.safetensors"))})
    moved.run_stages("train_detectors")
    assert moved.trained() == trained

    (tmp_path / "renamed.safetensors").unlink()
    (run,) = moved.tracked(f"run_name = '{NOISY}' and params.weights != 'pretrained'")
    assert len(moved.model(run).predict(record_and_images(moved, "detection", run)[1])) > 0


def test_a_relative_database_lies_in_the_study(tmp_path, monkeypatch, finished):
    shutil.copy(finished.folder / "mlflow.db", tmp_path / "mine.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mine.db")
    store = Store(tmp_path)
    assert store.server is None
    assert len(store.client.search_runs([store.experiment("noise")])) == 9


def test_an_idle_track_leaves_mlflow_alone_until_something_changes(moved, monkeypatch):
    passes = []
    monkeypatch.setattr(
        "labelworth.workflows.catch_up.sync", lambda *given: passes.append(1) or sync(*given)
    )

    def asks():
        passes.clear()
        moved.run_stages("track")
        return bool(passes)

    def settle():
        assert [asks() for _ in range(3)] == [True, True, False]

    settle()
    moved.client.delete_run(moved.tracked()[0].info.run_id)
    settle()
    assert len(moved.tracked()) == len(moved.trained())
    lost = (
        moved.study.root / moved.tracked()[0].info.artifact_uri.split("/moved/")[1] / "record.json"
    )
    lost.unlink()
    settle()
    assert lost.exists()
