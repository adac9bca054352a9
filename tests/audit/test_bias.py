from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from labelworth.audit.annotators import annotator_table, image_spread
from labelworth.audit.drawn import Drawn
from labelworth.audit.examination import examine
from labelworth.audit.regression import margins, robust_fit
from labelworth.audit.whole_set import to_redraw
from labelworth.dataset.boxes import areas, scale_area
from labelworth.dataset.tables import CORNERS
from labelworth.errors import LabelworthError
from labelworth.noise.kinds import jittered
from labelworth.noise.variants import corrupt


def drawn(data, labels):
    return Drawn.of(data.with_labels(labels), labels, np.arange(150) % 5)


def blamed(table):
    return table["annotator"][(table["low"] > 1) | (table["high"] < 1)].tolist()


@pytest.mark.parametrize("delta", [0.2, 0.9])
def test_factors_are_found_and_only_the_biased_are_repaired(truth, found, delta):
    labels = corrupt(truth, "inconsistent", delta).labels
    result = examine(drawn(truth, labels), lambda *_: found)
    table, repaired = result.annotators, result.steps["whole set"]
    np.testing.assert_allclose(table["area_factor"], [1, 1 + delta, 1 - delta], rtol=0.03)
    assert blamed(table) == ["simulated-large", "simulated-small"]
    accurate = labels["annotator"] == "simulated-accurate"
    assert repaired[accurate].equals(labels[accurate])
    total = areas(repaired[CORNERS].to_numpy()).sum()
    assert total == pytest.approx(areas(truth.boxes.xyxy).sum(), rel=0.02)


def test_truly_larger_objects_blame_nobody(truth, found):
    size = pd.Series(areas(truth.boxes.xyxy)).groupby(truth.label_rows).transform("mean")
    labels = truth.labels.assign(annotator=pd.qcut(size, 3, ["p", "q", "r"]).astype(str))
    assert blamed(annotator_table(drawn(truth, labels), found)) == []


def test_whoever_alone_draws_a_class_or_few_images_gets_no_factor(truth, found):
    people = np.where(truth.label_classes, "alone", np.array(["p", "q"])[truth.label_rows % 2])
    labels = truth.labels.assign(annotator=np.where(truth.label_rows < 2, "few", people))
    table = annotator_table(drawn(truth, labels), found).set_index("annotator")
    assert table["area_factor"].isna().to_dict() == {
        "alone": True,
        "few": True,
        "p": False,
        "q": False,
    }


def test_a_models_own_bias_is_not_taken_for_that_of_the_annotator_whom_it_judges(truth, found):
    person, fold = np.arange(150) % 3, np.arange(150) % 3
    labels = truth.labels.assign(annotator=np.array(["p", "q", "r"])[person[truth.label_rows]])
    for mixed in (0, 60):
        fold[:mixed] = np.arange(mixed) // 20
        larger = replace(found, xyxy=scale_area(found.xyxy, 1 + fold[found.image]))
        table = annotator_table(Drawn.of(truth.with_labels(labels), labels, fold), larger)
        assert (blamed(table), table["area_factor"].notna().all()) == ([], bool(mixed))


def test_images_labeled_twice_need_no_model(truth, found):
    second = corrupt(truth, "consistent", 1.44).labels[:40].assign(annotator="second")
    first = truth.labels.assign(annotator="first")
    both = Drawn.of(truth.with_labels(first), pd.concat([first, second]), np.zeros(150, int))
    factors = annotator_table(both, found[np.arange(0)])["area_factor"]
    np.testing.assert_allclose(factors, [1 / 1.2, 1.2], rtol=1e-3)


def test_width_and_offset_are_told_apart(truth, found):
    labels = truth.labels.assign(annotator=np.array(["p", "q", "r"])[truth.label_rows % 3])
    labels.loc[labels["annotator"] == "r", "xmax"] += 12
    row = annotator_table(drawn(truth, labels), found).iloc[2]
    assert [row["width_factor"], row["height_factor"]] == pytest.approx([1.3, 1], abs=0.04)
    assert [row["x_offset"], row["y_offset"]] == pytest.approx([0.15, 0], abs=0.02)


def test_without_names_the_spread_between_images_shows(truth, found):
    noisy = corrupt(truth, "inconsistent", 0.5).labels.assign(annotator="")
    assert image_spread(drawn(truth, truth.labels), found) < 0.1
    assert image_spread(drawn(truth, noisy), found) == pytest.approx(0.45, abs=0.08)


def test_only_trusted_boxes_show_a_bias_of_the_whole_set(truth, found):
    doubled = drawn(truth, corrupt(truth, "consistent", 2).labels)
    assert examine(doubled, lambda *_: found).steps["whole set"].equals(doubled.data.labels)
    redrawn = truth.only(to_redraw(doubled)["image"]).labels
    trusted = truth.with_labels(jittered(truth.with_labels(redrawn), 0.1, 0)).boxes
    result = examine(doubled, lambda *_: found, trusted)
    assert 1.8 < result.biases[0].low < 2 < result.biases[0].high < 2.3
    accurate = drawn(truth, truth.labels)
    assert examine(accurate, lambda *_: found, trusted).steps["whole set"].equals(truth.labels)
    with pytest.raises(LabelworthError, match="on 1 images"):
        examine(doubled, lambda *_: found, trusted[np.arange(2)])


def test_trusted_boxes_speak_only_for_classes_that_they_cover_and_that_agree(truth, found):
    labels, first = truth.labels.copy(), truth.label_classes == 0
    labels.loc[first, CORNERS] = scale_area(truth.boxes.xyxy[first], 2)
    for trusted in (truth.boxes[:80], truth.boxes[first][:40]):
        repaired = examine(drawn(truth, labels), lambda *_: found, trusted).steps["whole set"]
        np.testing.assert_allclose(repaired[CORNERS], truth.labels[CORNERS], atol=0.01)


def test_a_checker_who_accepts_boxes_hides_no_bias(truth, found):
    labels = corrupt(truth, "inconsistent", 0.5).labels
    checked = pd.concat([labels, labels[:120].assign(annotator="checker")])
    table = annotator_table(Drawn.of(truth.with_labels(labels), checked, np.zeros(150, int)), found)
    assert blamed(table) == ["simulated-large", "simulated-small"]


def test_the_users_own_test_set_is_not_corrected(truth, found):
    truth = replace(truth, images=truth.images.assign(split=["test"] * 30 + ["train"] * 120))
    labels = corrupt(truth, "inconsistent", 0.5).labels
    repaired = examine(drawn(truth, labels), lambda *_: found).steps["whole set"]
    assert repaired[:120].equals(labels[:120])
    assert not repaired.equals(labels)


def test_rounding_does_not_blow_up_an_interval():
    rng = np.random.default_rng(0)
    for _ in range(30):
        person, stratum = rng.integers(3, size=3000), rng.integers(3, 23, size=3000)
        design = sparse.csr_array(np.eye(23)[person] + np.eye(23)[stratum])
        estimate = robust_fit(design, rng.normal(size=3000), stratum % 4, np.arange(3000) // 6)
        assert margins(estimate, np.full(3, 400)).max() < 0.15
