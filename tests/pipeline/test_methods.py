"""The second paper's baselines and ablations, through the pipeline."""

import shutil

import pytest

from labelworth.active.methods import METHODS
from labelworth.dataset.tables import read_table, write_table


def labels_of(workspace, name):
    return read_table(workspace.study.output("classification", "rounds", f"{name}.csv"))


def test_every_method_is_trained_as_it_says_and_reported(moved):
    moved.set({"active.methods": list(METHODS)})
    moved.run_stages("label_rounds", "score", "report")
    table = moved.report("active")
    assert set(table["method"]) == set(METHODS)
    assert ((table["p"] == "") == (table["method"] == "random")).all()
    assert {"loss", "alpha"} < {file.stem for file in moved.folder.glob("reports/figures/*")}

    first = [run.data.params for run in moved.tracked("params.round = '1' and params.trial = '0'")]
    assert {
        run["method"]: (run["loss_alpha"], run["loss_psi"]) for run in first if "views" not in run
    } == {
        "random": ("0", "softmax"),
        "semi_supervised": ("0", "softmax"),
        **dict.fromkeys(["margin", "badge", "coverage"], ("0", "softmax")),
        "paper": ("1", "softmax"),
        "paper_cross_entropy": ("0", "softmax"),
        "paper_alpha_0.5": ("0.5", "softmax"),
        "paper_alpha_2.5": ("2.5", "softmax"),
        "paper_psi_sum": ("1", "sum"),
    }
    assert set(table["baseline"][table["method"] == "default"]) == {"default_random"}
    same = [labels_of(moved, f"{name}-trial1-round01") for name in ("random", "default_random")]
    assert same[0].equals(same[1])

    semi, pool = (
        labels_of(moved, f"{n}-trial0-round0{r}")
        for n, r in [("semi_supervised", 1), ("random", 2)]
    )
    guessed = semi["annotator"] == "pseudo-label"
    assert semi[~guessed].reset_index(drop=True).equals(labels_of(moved, "random-trial0-round01"))
    assert 7 <= guessed.sum() <= 13
    assert semi["image"].is_unique
    assert set(semi["image"]) < set(pool["image"])


def test_the_confusion_matrix_adds_up_to_the_accuracy(finished):
    paper = finished.report("confusion").query("method == 'paper'")
    right = paper["images"][paper["class"] == paper["predicted"]].sum()
    assert paper["images"].sum() == pytest.approx(20)
    accuracy = finished.report("active").set_index(["method", "labels"])["accuracy"]
    assert right / 20 == pytest.approx(accuracy["paper", 40])


def test_a_class_name_stays_text_in_page_and_sheet(moved):
    file = moved.study.data("classification") / "labels.csv"
    write_table(read_table(file).replace({"superficial": "=<b>1"}), file)
    moved.run_stages()
    assert "'=<b>1" in set(moved.report("confusion")["predicted"])
    page = (moved.folder / "reports" / "index.html").read_text("utf-8")
    assert "=&lt;b&gt;1" in page
    assert "<b>" not in page


def test_picks_are_versioned_so_that_a_clone_needs_no_features(moved):
    moved.set({"active.methods": ["default"], "active.trials": 1})
    moved.run_stages("label_rounds")
    shutil.rmtree(moved.study.state)
    moved.run_stages("check", "label_rounds")
    assert not moved.study.arrays.exists()


def test_a_network_picks_by_its_own_embeddings(moved):
    moved.set({"active.methods": ["default", "badge"], "active.trials": 1})
    moved.set({"active.learner": "resnet18", "active.network.image_size": 32})
    moved.set({"active.network.epochs": 1, "active.network.rounds": 2})
    moved.run_stages("label_rounds")
    picked = [
        set(labels_of(moved, f"{name}-trial0-round01")["image"]) for name in ("default", "badge")
    ]
    assert len(picked[0]) == len(picked[1]) == 20
    assert picked[0] != picked[1]
