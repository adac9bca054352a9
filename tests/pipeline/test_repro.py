"""The pipeline under the real DVC."""

import json
import re
import shutil

import pytest
from ruamel.yaml import YAML

from labelworth.dataset.tables import read_table, write_table
from labelworth.digests import digest_file
from labelworth.errors import LabelworthError
from labelworth.workflows import STAGES
from labelworth.workflows.plan import plan


def test_both_studies_end_in_their_tables(finished):
    noise = finished.report("noise").set_index(["kind", "level", "test_labels"])["mean"]
    assert len(noise) == 6
    assert noise["consistent", 1, "accurate"] > 0.3
    assert noise["consistent", 3, "accurate"] < 0.1 < noise["consistent", 3, "noisy"]
    points = finished.report("active")[["method", "labels"]].to_numpy().tolist()
    assert points == [["paper", 20], ["paper", 40], ["random", 20], ["random", 40]]
    assert "budget of 600 labels is cut to the pool of 40" in finished.log
    assert tuple(YAML().load(finished.folder / "dvc.yaml")["stages"]) == STAGES


def test_every_run_names_its_versioned_labels_and_model(finished):
    runs = finished.report("runs")
    assert runs["study"].value_counts().to_dict() == {"noise": 9, "active": 10}
    for run in runs.itertuples():
        assert digest_file(finished.folder / run.labels_file) == run.labels_digest
        (weights,) = finished.folder.glob(f"outputs/*/runs/{run.run}/weights.safetensors")
        assert digest_file(weights) == run.model_digest


def test_no_test_image_is_labeled_and_no_patient_is_on_two_sides(finished):
    for task in ("detection", "classification"):
        parts = read_table(finished.study.output(task, "split", "parts.csv"))
        patients = parts["image"].str.extract(r"(patient\d+)")[0]
        assert (parts.groupby(patients)["part"].nunique() == 1).all()
    rounds = list(finished.study.output("classification", "rounds").iterdir())
    labeled = {image for file in rounds for image in read_table(file)["image"]}
    assert labeled == set(parts["image"][parts["part"] > 0])


def test_outputs_hold_no_path_of_the_machine(finished):
    files = [f for top in ("outputs", "reports") for f in (finished.folder / top).rglob("*.*")]
    assert len(files) > 50
    assert [f for f in files if bytes(finished.folder.parent) in f.read_bytes()] == []


def test_a_second_repro_runs_only_the_light_stages(finished):
    log = finished.call("dvc", "repro")
    assert re.findall(r"Running stage '(\w+)'", log) == ["check", "track"]
    assert finished.call("git", "status", "--porcelain") == ""


def test_dvc_shows_metrics_and_plots(finished):
    metrics = json.loads(finished.call("dvc", "metrics", "show", "--json"))[""]["data"]
    base = metrics["reports/metrics.json"]["data"]["map50"]["base"]
    assert base == pytest.approx(finished.report("noise")["mean"][0], abs=1e-4)
    plots = json.loads(finished.call("dvc", "plots", "show", "--json"))
    assert "errors" not in plots
    points = [len(plot["content"]["data"]["values"]) for (plot,) in plots["data"].values()]
    assert points == [4, 4, 8]


def test_a_clone_trains_nothing_and_one_more_alpha_trains_one_run_a_fold(clone, finished):
    assert re.findall(r"Running stage '(\w+)'", clone.call("dvc", "repro")) == ["check", "track"]
    assert clone.tables() == finished.tables()
    assert all(map(clone.opens, clone.tracked("params.level = '3' and params.fold = '0'")))
    assert clone.weights(clone.report("runs")["run"][0]).stat().st_nlink == 4
    clone.set({"noise.alphas": [3, 0.5]})
    assert "Detector runs: 3 to train, of 12." in clone.call("dvc", "repro")
    assert len(clone.trained() - finished.trained()) == 3
    assert clone.report("active").equals(finished.report("active"))
    assert len(clone.tracked()) == 22


def test_the_papers_models_in_an_experiment_reach_the_one_store(moved):
    settings = """noise.detector=yolov5n noise.yolo.weights=none noise.yolo.epochs=2
        noise.yolo.image_size=64 noise.alphas=[] noise.deltas=[] noise.only_folds=[1]
        explain.side=2 active.learner=resnet18 active.trials=1 active.network.image_size=32
        active.network.epochs=2 active.network.rounds=1 active.network.lr=1e-5
        noise.yolo.precision=bfloat16"""
    moved.call("dvc", "exp", "run", "--temp", "-n", "papers", *(f"-S{s}" for s in settings.split()))
    runs = moved.tracked("tags.`dvc.experiment` = 'papers'")
    assert sorted(run.data.params["model"] for run in runs) == ["resnet18"] * 3 + ["yolov5n"]
    image = next((moved.folder / "data").rglob("*.jpg"))
    for run in runs:
        columns = set(moved.model(run).predict([str(image)]))
        assert ("xmin" in columns) == (run.data.params["model"] == "yolov5n")
        assert run.data.params["lr"] in ("1e-05", "0.01")
    moved.call("dvc", "exp", "apply", "papers")
    assert (moved.folder / "reports/index.html").read_text().count("bfloat16 mixed precision") == 1


def test_a_wrong_value_is_refused_before_any_training(moved, finished):
    moved.set({"noise.alphas": [7], "active.trials": -1})
    log = moved.call("dvc", "repro", status=255)
    assert "active.trials is -1" in log
    assert "Traceback" not in log
    assert moved.trained() == finished.trained()


def test_a_missing_checkpoint_is_refused_by_name(moved):
    moved.set({"noise.detector": "yolov5s", "noise.yolo.weights": "gone.pt"})
    with pytest.raises(LabelworthError, match=r"noise\.yolo\.weights: 'gone\.pt'"):
        moved.run_stages("check")


def test_training_again_gives_the_same_models(moved, finished):
    shutil.rmtree(moved.study.runs.folder)
    moved.run_stages(*STAGES[1:])
    assert moved.trained() == finished.trained()
    assert moved.call("git", "status", "--porcelain") == ""


def test_changed_test_labels_rescore_and_do_not_retrain(moved, finished):
    parts = read_table(moved.study.output("classification", "split", "parts.csv"))
    file = moved.study.data("classification") / "labels.csv"
    labels = read_table(file)
    labels.loc[labels["image"].isin(parts["image"][parts["part"] == 0]), "class"] = "SCC"
    write_table(labels, file)
    moved.run_stages()
    assert moved.trained() == finished.trained()
    assert not moved.report("active")["accuracy"].equals(finished.report("active")["accuracy"])
    edited = digest_file(moved.study.output("classification", "raw", "labels.csv"))
    assert len(moved.tracked(f"tags.scored_on = '{edited}'")) == 10


@pytest.mark.parametrize(
    ("absent", "empty"), [("detection", "noise"), ("classification", "active")]
)
def test_a_study_can_have_one_kind_of_data(moved, absent, empty):
    shutil.rmtree(moved.study.data(absent))
    moved.run_stages()
    assert moved.report(empty).empty
    assert set(moved.report("runs")["study"]) == {"noise", "active"} - {empty}


def test_plan_counts_what_is_missing_and_trains_nothing(moved, finished):
    moved.set({"noise.alphas": [3, 0.5], "active.trials": 3})
    plans = plan(moved.study)
    assert [(row.runs, row.pending) for row in plans] == [(12, 3), (15, 5)]
    assert all(row.cost.seconds > 0 and row.cost.bytes > 0 for row in plans)
    assert moved.trained() == finished.trained()


def test_images_without_boxes_can_be_dropped(moved):
    file = moved.study.output("detection", "split", "parts.csv")
    boxed = set(read_table(moved.study.output("detection", "raw", "labels.csv"))["image"])
    assert set(read_table(file)["image"]) > boxed
    moved.set({"noise.drop_empty_images": True})
    moved.run_stages("split")
    assert set(read_table(file)["image"]) == boxed


@pytest.mark.parametrize(
    "wrong",
    [
        {"active.probe.weights": "params.yaml"},
        {"active.learner": "inception_v3", "active.network.image_size": 32},
    ],
)
def test_a_learner_that_cannot_train_is_refused_before_any_detector(
    moved, finished, monkeypatch, wrong
):
    monkeypatch.chdir(moved.folder)
    moved.set({"noise.seed": 1} | wrong)
    with pytest.raises(LabelworthError, match=r"^active\.(probe|network) cannot train"):
        moved.run_stages("train_detectors")
    assert moved.trained() == finished.trained()


def test_the_report_names_classes_that_the_split_leaves_short(moved):
    file = moved.study.data("detection") / "annotations.json"
    coco = json.loads(file.read_bytes())
    coco["categories"].append({"id": 2, "name": "caries"})
    coco["annotations"][0]["category_id"] = 2
    file.write_text(json.dumps(coco))
    moved.run_stages("read", "report")
    page = (moved.folder / "reports" / "index.html").read_text("utf-8")
    assert "caries&#39; has boxes in only 1 of the 3 test sets" in page
    assert "calculus&#39; has boxes" not in page
    assert re.search(r"SCC&#39; has only \d in the pool", page)


def test_a_pipeline_from_before_an_upgrade_is_refused_with_the_step(moved):
    file = moved.folder / "dvc.yaml"
    file.write_text(file.read_text().replace("  audit:", "  other:"))
    with pytest.raises(LabelworthError, match="labelworth upgrade"):
        moved.run_stages("check")
