"""The audit as a command and as a stage, with a real detector and the review page."""

import shutil

import pytest
from playwright.sync_api import expect

from labelworth.dataset.tables import read_table, write_table
from labelworth.errors import LabelworthError
from labelworth.formats import Options, read_labels
from labelworth.noise.variants import corrupt

expect.set_options(timeout=60_000)


@pytest.fixture
def biased(squares, tmp_path):
    """Three annotators who disagree, and one box without area."""
    labels = corrupt(squares, "inconsistent", 0.6).labels
    labels.loc[len(labels)] = ["00.png", "red", 5, 5, 5, 9, labels["annotator"][0]]
    write_table(
        labels, shutil.copytree(squares.folder, tmp_path / "set" / "images").parent / "labels.csv"
    )
    return tmp_path / "set"


def decide(page, address, keys):
    page.goto(address)
    for key in keys:
        expect(page.locator("#stage img")).to_be_visible()
        before = page.locator("#progress").text_content()
        page.keyboard.press(key)
        expect(page.locator("#progress")).not_to_have_text(before)


def test_the_command_repairs_annotators_unasked_and_boxes_when_accepted(
    biased, workspace, server, page, tmp_path
):
    here, out, original = (
        workspace(tmp_path),
        tmp_path / "out",
        (biased / "labels.csv").read_bytes(),
    )
    assert "cannot be seen from inside" in here.ask("audit", biased, "--out", out)
    factors = read_table(out / "annotators.csv")["area_factor"]
    assert factors.tolist() == pytest.approx([1, 1.6, 0.4], rel=0.15)
    assert read_table(out / "findings.csv").loc[0, ["image", "kind"]].tolist() == [
        "00.png",
        "degenerate",
    ]
    assert set(read_table(out / "changes.csv")["annotator"]) == {
        "simulated-large",
        "simulated-small",
    }
    assert len(read_table(out / "repaired.csv")) == 49

    decide(
        page,
        server(here, "review", out, "--port", 0, "--annotator", "reader 1")[1],
        ["y", "y", "Backspace", "n"],
    )
    expect(page.locator("#progress")).to_have_text("1 accepted, 1 rejected.")
    here.ask("audit", biased, "--out", out, "--to", "coco")
    assert read_table(out / "changes.csv")["reason"].value_counts()["review"] == 1
    assert len(read_labels(out / "coco", Options(need_images=False)).labels) == 48
    assert (biased / "labels.csv").read_bytes() == original
    with pytest.raises(LabelworthError, match="not an audit's folder"):
        here.ask("audit", biased, "--out", tmp_path)


def test_the_stage_trains_on_the_repair_and_tests_only_on_what_it_left(
    biased, squares, workspace, tmp_path
):
    workspace(tmp_path).ask("init", "study", "--detection", biased)
    study = workspace(tmp_path / "study")
    study.set(
        {"noise.alphas": [2], "noise.deltas": [0.9], "noise.only_folds": [0], "explain.objects": 0}
    )
    study.set(
        {
            f"noise.{kind}": [0.2]
            for kind in ("missing", "spurious", "swapped", "shifted", "jittered")
        }
    )
    study.call("dvc", "repro")
    assert study.report("noise")["kind"].nunique() == 7
    runs = study.report("runs").set_index("name")["run"]
    assert runs["audit as-drawn fold 0 probe"] == runs["consistent-1 fold 0 probe"]
    account = study.lineage("audit repaired fold 1 probe", "--verify")
    assert account["chain"][1]["changes"] == {"annotator": 32}
    assert set(account["labels"]["test"]["annotators"]) == {"simulated-accurate"}
    report = (study.folder / "reports" / "index.html").read_text("utf-8")
    assert "On the 8 images that it left alone" in report
    assert "your labels, by the audit" in report

    study.study.data("trusted").mkdir()
    write_table(
        corrupt(squares, "consistent", 0.5).labels[:20], study.study.data("trusted") / "boxes.csv"
    )
    study.run_stages("audit", "score", "report")
    report = (study.folder / "reports" / "index.html").read_text("utf-8")
    assert "times the area of the trusted ones" in report
    assert "No gain is claimed" in report


def test_a_wrong_class_is_ranked_high_and_changes_once_accepted(moved, server, page):
    moved.set({"audit.enabled": True})
    shutil.rmtree(moved.study.data("detection"))
    moved.run_stages("audit")
    folder = moved.study.output("classification", "audit")
    surest = read_table(folder / "findings.csv").iloc[-1]
    file = moved.study.data("classification") / "labels.csv"
    labels = read_table(file).set_index("image")
    labels.loc[surest["image"], "class"] = surest["new_class"]
    labels.to_csv(file)
    moved.run_stages("read", "audit")
    findings = read_table(folder / "findings.csv")
    assert surest["image"] in findings["image"][:6].tolist()

    decide(page, server(moved, "review", "--port", 0, "--annotator", "reader 1")[1], ["y"])
    moved.run_stages("audit", "score", "report")
    (change,) = read_table(folder / "changes.csv").itertuples()
    assert (change.image, change.new_class) == (findings["image"][0], findings["new_class"][0])
    assert moved.lineage("audit classes fold 2 probe", "--verify")["labels"]["train"]["count"] == 40
