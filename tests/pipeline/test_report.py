"""What the report says of a study."""

import re

import pytest

from labelworth.dataset.tables import read_table


def text_of(workspace):
    return " ".join((workspace.folder / "reports" / "index.html").read_text("utf-8").split())


def test_the_tables_by_image_add_up(finished):
    images, runs = finished.report("images"), finished.report("runs").set_index("name")
    labels = read_table(finished.study.output("detection", "raw", "labels.csv"))
    assert len(images) == 18
    assert images.set_index("image")["boxes"].loc[lambda n: n > 0].to_dict() == (
        labels["image"].value_counts().to_dict()
    )
    fold = images[images["fold"] == 1]
    recall = float(runs["accurate_recall"]["consistent-1 fold 1 probe"])
    assert fold["found"].sum() / fold["boxes"].sum() == pytest.approx(recall, abs=1e-5)


def test_every_link_has_its_target_and_the_design_is_judged(finished):
    page = text_of(finished)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]+)"', page)) - set(ids) == {"closed"}
    assert "With 3 folds, no test can reach p &lt; 0.05" in page
    assert "The probe sees only a small area" in page


def test_repeats_add_seeds_and_keep_the_first(moved, finished):
    moved.set({"noise.repeats": 2, "noise.alphas": [], "noise.deltas": [], "explain.objects": 0})
    moved.run_stages()
    assert len(moved.trained() - finished.trained()) == 3
    runs = moved.report("runs").query("study == 'noise'")
    assert runs["model_digest"].nunique() == 6
    assert "the scores of 2 training seeds were averaged" in text_of(moved)


def test_a_detector_that_learns_nothing_is_marked_and_not_believed(moved):
    moved.set({"noise.probe.lr": 1e-9, "noise.probe.steps": 1, "noise.deltas": []})
    moved.run_stages()
    assert set(moved.report("noise")["verdict"]) == {"", "inconclusive"}
    assert len(moved.tracked("metrics.collapsed = 1 and tags.study = 'noise'")) >= 3
    page = text_of(moved)
    assert "training collapsed, so no level can be judged" in page
    assert "Training collapsed in" in page
    assert ">training collapsed</text>" in page
