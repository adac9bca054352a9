"""Weights are stored once, and freed when nothing refers to them."""

import shutil

import pytest

from labelworth.errors import LabelworthError


def test_weights_have_four_names_and_the_data_stays_editable(finished):
    for key in finished.report("runs")["run"]:
        assert finished.weights(key).stat().st_nlink >= 4
    data = [file for file in (finished.folder / "data").rglob("*") if file.is_file()]
    assert {file.stat().st_nlink for file in data} == {1}


def test_gc_frees_only_what_nothing_refers_to_and_asks_first(moved, finished):
    moved.set({"noise.alphas": [2, 4, 6], "noise.only_folds": [0]})
    moved.call("dvc", "repro")
    keys = moved.report("runs").set_index("name")["run"]
    dropped, registered = (keys[f"consistent-{alpha} fold 0 probe"] for alpha in (2, 4))
    content = moved.weights(dropped).read_bytes()
    (run,) = moved.tracked(f"tags.`labelworth.key` = '{registered}'")
    moved.client.create_registered_model("best")
    moved.client.create_model_version("best", f"runs:/{run.info.run_id}/model", run.info.run_id)
    moved.client.delete_run(run.info.run_id)
    shutil.copyfile(moved.weights(keys["consistent-6 fold 0 probe"]), moved.folder / "shipped")
    moved.call("dvc", "add", "shipped")
    moved.set({"noise.alphas": [5]})
    moved.call("dvc", "repro", "train_detectors")
    moved.study.output("detection", "runs", "index.json").unlink()  # as if the sweep was killed
    trained = moved.trained()

    shown = moved.ask("gc", input="n\n")
    assert f"{dropped}  consistent-2 fold 0 probe\nRuns that nothing refers to: 1." in shown
    assert moved.trained() == trained
    moved.ask("gc", input="y\n")
    assert trained - moved.trained() == {dropped}
    assert not [f for f in moved.folder.rglob("*") if f.is_file() and f.read_bytes() == content]
    assert not moved.tracked(f"tags.`labelworth.key` = '{dropped}'")
    assert moved.lineage(dropped)["labels"]["train"]["count"] > 0
    assert "nothing to free" in moved.ask("gc")

    moved.set({"noise.alphas": [2, 4, 6]})
    assert "Detector runs: 1 to train" in moved.call("dvc", "repro")
    assert moved.weights(dropped).read_bytes() == content


def test_gc_waits_for_a_training(moved):
    cache, key = moved.study.runs, "0" * 32
    (cache.unfinished / key).mkdir()
    with cache.lock(key), pytest.raises(LabelworthError, match="is training"):
        moved.ask("gc", "--yes")
