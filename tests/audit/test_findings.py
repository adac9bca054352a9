import numpy as np
import pandas as pd

from labelworth.audit.accepted import proposed, with_accepted
from labelworth.audit.drawn import Drawn
from labelworth.audit.findings import box_findings, class_findings
from labelworth.audit.repair import change_list
from labelworth.dataset.boxes import paired_iou
from labelworth.dataset.tables import CORNERS, canonical

KINDS = ["too large", "too small", "shifted", "wrong class", "missing"]
KINDS += ["spurious", "duplicate", "degenerate"]


def accept(labels, changes):
    return with_accepted(labels, labels, np.ones(len(labels), bool), changes, {})


def with_one_of_each(truth):
    """Image n has the nth kind of fault."""
    labels = truth.labels.copy()
    labels.loc[0, CORNERS] += np.array([-12, -12, 12, 12])
    labels.loc[4, CORNERS] += np.array([8, 8, -8, -8])
    labels.loc[8, CORNERS] += 10
    labels.loc[12, "class"] = "b"
    added = labels.loc[[20, 24, 28]]
    added.loc[20, CORNERS] = [180, 180, 220, 220]
    added.loc[28, CORNERS] = [200, 200, 200, 230]
    return canonical(pd.concat([labels.drop(16), added]))


def test_each_kind_is_found_and_accepting_all_mends_the_labels(truth, found):
    labels = with_one_of_each(truth)
    top = box_findings(Drawn.of(truth, labels, np.zeros(150, int)), found)[:8].sort_values("image")
    assert top["kind"].tolist() == KINDS
    assert top["score"].min() > 0.5

    changes = [proposed(row, {}) for row in top.to_dict("records")]
    repaired = accept(labels, changes * 2)
    assert change_list(labels, {"review": repaired})["image"].tolist() == top["image"].tolist()
    assert len(repaired) == len(truth.labels)
    pairs = repaired.merge(truth.labels.reset_index(), on=["image", "class"])
    boxes = (pairs[[name + side for name in CORNERS]].to_numpy(float) for side in ("_x", "_y"))
    assert pd.Series(paired_iou(*boxes)).groupby(pairs["index"]).max().min() > 0.6
    assert accept(truth.labels, changes).equals(truth.labels)


def test_a_change_is_of_the_annotator_in_use_and_follows_a_later_correction(truth):
    old = ["a", 10.0, 10.0, 30.0, 30.0]
    rows = [["i", *old, "used"], ["i", *old, "other"], ["i", "a", 50.0, 50.0, 70.0, 70.0, "other"]]
    labels, shared = pd.DataFrame(rows, columns=truth.labels.columns), {"image": "i", "scale": 1}
    changes = [
        shared | {"kind": "spurious", "old": old, "new": None, "by": "used"},
        shared | {"kind": "missing", "old": None, "new": ["a", 40, 40, 80, 80], "by": ""},
    ]
    repaired = with_accepted(labels, labels, np.arange(3) == 0, changes[::-1], {"a": 4})
    assert repaired.to_numpy().tolist() == [*rows[1:], ["i", "a", 50, 50, 70, 70, "used"]]


def test_a_model_that_finds_nothing_accuses_nothing(truth, found):
    findings = box_findings(Drawn.of(truth, truth.labels, np.zeros(150, int)), found[np.arange(0)])
    assert (len(findings), findings["score"].max()) == (600, 0)


def test_classes_are_ranked_by_the_probability_of_an_error():
    labels = pd.DataFrame({"image": ["p", "q", "r"], "class": "a", "annotator": ""})
    probabilities = np.array([[0.3, 0.35, 0.35], [0.9, 0.1, 0], [0.2, 0, 0.8]])
    findings = class_findings(labels, np.zeros(3, int), probabilities, ["a", "b", "c"])
    assert findings["image"].tolist() == ["r", "p", "q"]
    assert proposed(findings.iloc[0], {})["new"] == ["c"]
