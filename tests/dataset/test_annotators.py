import pandas as pd
import pytest

from labelworth.dataset.annotators import WHO, settle_annotators
from labelworth.errors import LabelworthError

NO_READINGS = pd.DataFrame(columns=WHO, dtype=str)


def boxes(*rows):
    table = pd.DataFrame(rows, columns=[*WHO, "xmin"]).assign(ymin=0, ymax=10, **{"class": "a"})
    return table.assign(xmax=table["xmin"] + 10)


def kept(labels, readings=NO_READINGS, *settings):
    return "".join(settle_annotators(labels, readings, *settings)[0]["annotator"])


def test_an_object_drawn_twice_counts_once():
    labels = boxes(("1", "p", 0), ("1", "p", 50), ("1", "q", 2), ("2", "q", 0))
    assert kept(labels) == "qq"
    assert kept(labels, NO_READINGS, "auto", ["p"]) == "ppq"
    assert kept(labels, NO_READINGS, "all") == "ppqq"
    with pytest.raises(LabelworthError, match="the annotators are p, q"):
        kept(labels, NO_READINGS, "auto", ["P"])


def test_people_who_shared_an_image_all_stay_unless_each_read_the_whole():
    labels = boxes(("1", "p", 0), ("1", "q", 50))
    assert kept(labels) == "pq"
    assert kept(labels, labels[WHO]) == kept(labels, NO_READINGS, "one") == "p"


def test_a_preferred_annotator_who_found_nothing_is_believed():
    readings = pd.DataFrame([("1", "p"), ("1", "q")], columns=WHO)
    assert kept(boxes(("1", "p", 0), ("2", "p", 0)), readings, "auto", ["q"]) == "p"


def test_a_class_goes_by_the_majority():
    labels = pd.DataFrame({"image": [*"1112"], "class": [*"abba"], "annotator": [*"pqrp"]})
    found, notes = settle_annotators(labels, NO_READINGS)
    assert found["class"].tolist() == ["b", "a"]
    assert "disagree: 1" in notes[1]
