import json

import pytest
from PIL import Image

from labelworth.dataset.tables import read_table
from labelworth.errors import LabelworthError
from labelworth.workflows.explain_image import explain_image
from labelworth.workflows.explanations import read_index, stage_folder
from labelworth.workflows.split import load_parts

FILES = {"cells.png", "heatmap.png", "summary.json", "values.csv"}


def artifacts(workspace, name):
    """The names of the files of each explanation that MLflow has for a run."""
    (run,) = workspace.tracked(f"run_name = '{name}'")
    listing = workspace.client.list_artifacts
    folders = (listing(run.info.run_id, own.path) for own in listing(run.info.run_id, "shap"))
    return [{file.path.split("/")[-1] for file in files} for files in folders]


def test_one_object_is_explained_under_each_level_and_tracked_once(finished):
    entries = read_index(finished.study)
    assert [entry.level for entry in entries] == [1, 3]
    folders = [stage_folder(finished.study, entry.folder) for entry in entries]
    base, noisy = (json.loads((folder / "summary.json").read_bytes()) for folder in folders)
    assert base["truth"] == noisy["truth"]
    assert noisy["found"][2] - noisy["found"][0] > base["found"][2] - base["found"][0]
    values = read_table(folders[0] / "values.csv")
    assert len(values) == 100
    assert values["value"].sum() == pytest.approx(base["score"] - base["hidden_score"], abs=1e-3)
    top, (x0, y0, x1, y1) = values.loc[values["value"].idxmax()], base["truth"]
    assert abs(top["x"] - (x0 + x1) / 2) < base["size"][0] / 10
    assert abs(top["y"] - (y0 + y1) / 2) < base["size"][1] / 10
    assert artifacts(finished, "consistent-3 fold 0 probe") == [FILES]


def test_pictures_can_be_kept_out_of_mlflow_and_the_report(moved, monkeypatch):
    monkeypatch.delattr("labelworth.runs.explain.explain_detections")  # the values are cached
    moved.set({"explain.track_pictures": False, "report.pictures": False})
    for file in [moved.folder / "mlflow.db", *(moved.folder / "reports" / "figures").iterdir()]:
        file.unlink()
    moved.run_stages("explain", "track", "report")
    assert artifacts(moved, "consistent-3 fold 0 probe") == [{"summary.json", "values.csv"}]
    for file in (moved.folder / "reports").rglob("*.*"):
        assert b"base64" not in file.read_bytes()


def test_a_run_with_a_new_key_and_the_same_weights_is_explained(moved):
    file = moved.study.data("detection") / "annotations.json"
    coco, parts = json.loads(file.read_bytes()), load_parts(moved.study, "detection")
    validating = {
        image["id"] for image, part in zip(coco["images"], parts["part"], strict=True) if part == 1
    }
    next(box for box in coco["annotations"] if box["image_id"] in validating)["bbox"][0] += 0.01
    file.write_text(json.dumps(coco))
    moved.run_stages("read", "split", "corrupt", "train_detectors", "explain", "score", "track")
    assert len(moved.tracked("run_name = 'consistent-3 fold 0 probe'")) == 2
    assert all(entry.folder for entry in read_index(moved.study))


def test_the_command_explains_a_detection_with_its_true_box(moved, tmp_path):
    name, image = "consistent-1 fold 0 probe", read_index(moved.study)[0].image
    file, out = moved.study.data("detection") / image, tmp_path / "new" / "why"
    moved.call("labelworth", "explain", name, file, "--out", out, "--superpixels", "slic")
    assert {own.name for own in out.iterdir()} == FILES | {"heatmap-without-image.png"}
    assert json.loads((out / "summary.json").read_bytes())["share_in_truth"] > 0
    assert artifacts(moved, name) == [FILES] * 2
    with pytest.raises(LabelworthError, match="not an empty folder"):
        explain_image(moved.study, name, file, out)
    with pytest.raises(LabelworthError, match="no box 99"):
        explain_image(moved.study, name, file, tmp_path / "other", box=99)


def test_a_class_is_explained_on_an_image_of_any_shape(moved, source, tmp_path):
    moved.set({"explain.classifier_side": 3, "explain.repeats": 5})
    Image.open(next(source.glob("class*/*/*.jpg"))).resize((120, 70)).save(tmp_path / "$a$.png")
    found = explain_image(
        moved.study, "paper-40 trial 0 probe", tmp_path / "$a$.png", tmp_path / "o"
    )
    assert found.values.shape == (5, 9)
    assert found.values.sum(axis=1) == pytest.approx(found.score - found.hidden_score, abs=1e-4)
    assert read_table(tmp_path / "o" / "values.csv")["x"][4] == pytest.approx(60, abs=2)
