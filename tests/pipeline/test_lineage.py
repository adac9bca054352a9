"""Which labels trained which model, under the real Git, DVC and MLflow."""

import json
import shutil

import pandas as pd
import pytest

from labelworth.dataset.tables import read_table, write_table
from labelworth.digests import digest_file
from labelworth.errors import LabelworthError

NOISY, BASE = "consistent-3 fold 1 probe", "consistent-1 fold 1 probe"
ROUND, FIRST_ROUND = "paper-40 trial 0 probe", "paper-20 trial 0 probe"


def key(workspace, name):
    return workspace.report("runs").set_index("name")["run"][name]


def flip_last_byte(file):
    content = file.read_bytes()
    file.chmod(0o644)
    file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def move_one_box(workspace):
    """Returns the name of its image."""
    file = workspace.study.data("detection") / "annotations.json"
    coco = json.loads(file.read_bytes())
    coco["annotations"][0]["bbox"][0] += 1
    file.write_text(json.dumps(coco))
    images = {image["id"]: image["file_name"] for image in coco["images"]}
    name = images[coco["annotations"][0]["image_id"]]
    known = read_table(workspace.study.output("detection", "raw", "images.csv"))["image"]
    return known[known.str.endswith(name)].item()


def test_a_key_a_name_an_id_and_copied_weights_lead_to_one_run(moved, tmp_path):
    (tracked,) = moved.tracked(f"run_name = '{NOISY}'")
    copy = shutil.copy(moved.weights(key(moved, NOISY)), tmp_path / "best.bin")
    first, *others = (
        moved.lineage(run) for run in (key(moved, NOISY), NOISY, tracked.info.run_id, copy)
    )
    assert others == [first] * 3
    assert [step["step"] for step in first["chain"]] == ["raw", "noise"]
    assert first["chain"][1]["level"] == 3
    assert [place["kind"] for place in first["found_in"]] == ["workspace", "commit", "journal"]
    assert first["found_in"][1]["commit"] == moved.call("git", "rev-parse", "HEAD").strip()
    assert "3, seed 0" in moved.ask("lineage", NOISY)
    with pytest.raises(LabelworthError, match="no run 'nothing'"):
        moved.lineage("nothing")


@pytest.mark.parametrize("name", [NOISY, ROUND])
def test_the_export_has_the_very_rows_that_the_key_names(finished, tmp_path, name):
    finished.ask("lineage", name, "--verify", "--export", tmp_path)
    record = finished.weights(key(finished, name)).with_name("record.json")
    inputs = json.loads(record.read_bytes())["inputs"]
    assert digest_file(tmp_path / "train.csv") == inputs["train_labels"]
    train, test = (set(read_table(tmp_path / f"{side}.csv")["image"]) for side in ("train", "test"))
    assert test
    assert not train & test
    if name == NOISY:
        assert digest_file(tmp_path / "validation.csv") == inputs["validation_labels"]
    else:
        rounds = read_table(tmp_path / "rounds.csv").value_counts(["round", "annotator"]).to_dict()
        expert = "simulated-expert"
        assert rounds == {(0, "random-label"): 40, (1, expert): 20, (2, expert): 20}


def test_two_runs_labels_are_compared(finished):
    def counts(old, new):
        changes = pd.DataFrame(finished.lineage(old, "--diff", new)["changes"])
        return changes.value_counts(["side", "change"]).to_dict()

    labels = finished.lineage(BASE)["labels"]
    assert counts(BASE, NOISY) == {
        (s, "resized"): labels[s]["count"] for s in ("train", "validation")
    }
    assert counts(FIRST_ROUND, ROUND) == {("train", "added"): 20}
    assert "train, removed: 20" in finished.ask("lineage", ROUND, "--diff", FIRST_ROUND)


def test_a_changed_byte_of_weights_is_caught_and_mended(moved, finished, tmp_path):
    moved.run_stages("check", "track")
    weights = moved.weights(key(moved, NOISY))
    flip_last_byte(weights)
    for run, message in ((NOISY, "weights.safetensors has the digest"), (weights, "differs from")):
        assert message in moved.call("labelworth", "lineage", run, "--verify", status=1)
    assert "Detector runs: 1 to train" in moved.call("dvc", "repro")
    assert moved.tables() == finished.tables()
    assert moved.lineage(NOISY, "--verify", "--rev", "HEAD")["differences"] == []


def test_a_changed_image_or_output_is_caught(moved):
    image = next(moved.study.data("detection").rglob("*.jpg"))
    image.write_bytes(image.read_bytes() + b"\0")
    with pytest.raises(LabelworthError, match=f"{image.name} has the digest"):
        moved.lineage(NOISY, "--verify")
    file = moved.study.output("classification", "rounds", "paper-trial0-round01.csv")
    write_table(read_table(file)[1:], file)
    with pytest.raises(LabelworthError, match=r"round01\.csv has the digest .* is removed"):
        moved.lineage(ROUND, "--verify")
    assert moved.lineage(ROUND)["chain"][2]["count"] == 20


def test_one_changed_label_among_20000_is_named(workspace, squares, tmp_path):
    rows = [
        (image, "dot", x, y, x + 3, y + 3)
        for image in squares.images["image"]
        for x in range(0, 87, 3)
        for y in range(0, 87, 3)
    ]
    labels = pd.DataFrame(rows, columns=["image", "class", "xmin", "ymin", "xmax", "ymax"])
    assert len(labels) > 20_000
    write_table(labels, shutil.copytree(squares.folder, tmp_path / "dots") / "labels.csv")
    workspace(tmp_path).ask("init", "study", "--detection", "dots")
    study = workspace(tmp_path / "study")
    study.set({"noise.alphas": [], "noise.deltas": [], "noise.only_folds": [0]})
    study.set({"noise.probe.epochs": 1, "noise.probe.steps": 1})
    study.run_stages("read", "split", "corrupt", "train_detectors")
    assert study.lineage("consistent-1 fold 0 probe", "--verify")["differences"] == []
    labels.loc[19_000, "xmax"] += 1
    write_table(labels, study.study.data("detection") / "labels.csv")
    with pytest.raises(LabelworthError, match=f"a label of {labels['image'][19_000]} is resized$"):
        study.lineage("consistent-1 fold 0 probe", "--verify")


def test_a_changed_label_retrains_or_rescores_and_the_old_runs_stay_traced(
    moved, finished, tmp_path
):
    image = move_one_box(moved)
    roles = {m["name"]: m["saw_in"] for m in moved.lineage("--image", image)["models"]}
    moved.call("dvc", "repro")
    before, after = (w.report("runs").set_index("name").loc[[*roles]] for w in (finished, moved))
    tested = pd.Series(roles) == "test"
    assert tested.value_counts().to_dict() == {False: 6, True: 3}
    assert (before["run"] == after["run"]).equals(tested)
    assert len(moved.trained() - finished.trained()) == 6
    assert (before["accurate_map50_95"] != after["accurate_map50_95"])[tested].any()

    moved.commit()
    name = next(name for name, role in roles.items() if role == "train")
    moved.call("git", "clone", ".", tmp_path / "clone")
    clone = type(moved)(tmp_path / "clone")
    clone.call("dvc", "remote", "add", "--local", "-d", "origin", moved.folder / ".dvc" / "cache")
    for study in (moved, clone):
        old = study.lineage(before["run"][name], "--verify")
        assert (old["described_from"]["kind"], old["differences"]) == ("commit", [])
        (change,) = study.lineage(before["run"][name], "--diff", after["run"][name])["changes"]
        assert (change["image"], change["side"], change["change"]) == (image, "train", "resized")


def test_a_run_that_was_never_committed_is_traced_after_the_labels_change(moved):
    moved.set({"noise.alphas": [2]})
    moved.run_stages("corrupt", "train_detectors")
    first = moved.lineage("consistent-2 fold 1 probe")
    move_one_box(moved)
    shutil.rmtree(moved.study.output())
    later = moved.lineage(first["run"], "--verify")
    assert (later["described_from"]["kind"], later["differences"]) == ("journal", [])
    assert later["labels"] == first["labels"]


def test_which_models_saw_an_image_or_a_patient(finished, tmp_path):
    def saw(*question):
        return {m["name"]: m["saw_in"] for m in finished.lineage(*question)["models"]}

    def picked(method):
        file = finished.study.output("classification", "rounds", f"{method}-trial0-round01.csv")
        return set(read_table(file)["image"])

    pool = [i["image"] for i in finished.lineage(ROUND)["images"] if i["role"] == "pool"]
    image = min(set(pool) - picked("paper") - picked("random"))
    roles = saw("--image", image)
    assert roles["random-20 trial 0 probe"] == "pool"
    assert roles[FIRST_ROUND] == "earlier round, pool"
    assert roles[ROUND] == "train, pool"
    copy = shutil.copy(finished.study.data("classification") / image, tmp_path / "consent.png")
    assert saw("--image", copy) == roles
    images = read_table(finished.study.output("classification", "raw", "images.csv"))
    assert saw("--group", images.set_index("image")["group"][image]).keys() >= roles.keys()
    with pytest.raises(LabelworthError, match=r"the image 'nowhere\.png'"):
        saw("--image", "nowhere.png")


def test_an_annotator_is_followed_through_noise_and_the_simulated_expert(moved):
    file = moved.study.data("classification") / "labels.csv"
    labels = read_table(file)
    first = read_table(moved.study.output("classification", "rounds", "random-trial0-round01.csv"))
    theirs = labels["image"] == first["image"][0]
    write_table(labels.assign(annotator=theirs.map({True: "reader 2", False: "reader 1"})), file)
    coco = moved.study.data("detection") / "annotations.json"
    boxes = json.loads(coco.read_bytes())
    boxes["annotations"][0]["annotator"] = "reader 2"
    coco.write_text(json.dumps(boxes))
    moved.run_stages("read", "split", "corrupt", "train_detectors", "label_rounds")
    roles = {m["name"]: m["saw_in"] for m in moved.lineage("--annotator", "reader 2")["models"]}
    assert roles["random-20 trial 0 probe"] == "train"
    assert "paper-0 trial 0 probe" not in roles
    noisy = [roles[f"inconsistent-0.5 fold {fold} probe"] for fold in range(3)]
    assert sorted(noisy) == ["test", "train", "validation"]
    added = moved.lineage("random-20 trial 0 probe")["chain"][-1]["added"]
    assert added == {"reader 1": 19, "reader 2": 1}


def test_an_image_is_followed_through_a_new_name(moved):
    file = moved.study.data("classification") / "labels.csv"
    labels = read_table(file)
    old, new = labels["image"][0], labels["image"][0].replace(".", "-renamed.")
    (file.parent / old).rename(file.parent / new)
    write_table(labels.replace(old, new), file)
    moved.run_stages("read", "split", "label_rounds")
    assert len(moved.lineage("--image", new)["models"]) == 20
    assert moved.lineage("--image", new) == moved.lineage("--image", old)


def test_an_edited_index_is_caught(moved):
    index = moved.study.output("detection", "runs", "index.json")
    index.write_text(index.read_text().replace('"level": 3.0', '"level": 9.0'))
    with pytest.raises(LabelworthError, match=r"index\.json says of this run"):
        moved.lineage(NOISY, "--verify")
    index.write_text("")
    with pytest.raises(LabelworthError, match=r"index\.json cannot be read"):
        moved.lineage(NOISY, "--verify")


def test_history_is_read_past_a_conflict_and_a_move_and_is_not_needed(moved, workspace):
    first = moved.call("git", "rev-parse", "HEAD").strip()
    (moved.folder / "dvc.lock").write_text("<<<<<<< HEAD\nstages: [\n")
    moved.commit()
    names = [path.name for path in moved.folder.iterdir() if path.name != ".git"]
    inner = workspace(moved.folder / "study")
    inner.folder.mkdir()
    for name in names:
        (moved.folder / name).rename(inner.folder / name)
    moved.commit()
    assert [place.get("commit") for place in inner.lineage(NOISY)["found_in"]] == [
        None,
        first,
        None,
    ]
    assert len(inner.lineage("--annotator", "simulated-expert")["not_searched"]) == 2
    shutil.rmtree(moved.folder / ".git")
    assert inner.lineage(NOISY)["described_from"] == {"kind": "workspace"}
