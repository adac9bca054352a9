import pandas as pd

from labelworth.dataset.changes import label_changes
from labelworth.dataset.tables import CORNERS
from labelworth.noise.variants import corrupt


def boxes(*rows):
    return pd.DataFrame(rows, columns=["image", "class", *CORNERS, "annotator"])


def test_each_kind_of_change_is_told_apart():
    same = ("a", "x", 0, 0, 9, 9, "p")
    old = boxes(same, same, *[(name, "x", 10, 10, 20, 20, "p") for name in "bcdef"])
    new = boxes(
        same,
        ("b", "y", 10, 10, 20, 20, "p"),
        ("c", "x", 5, 5, 25, 25, "p"),
        ("d", "y", 5, 5, 25, 25, "p"),
        ("e", "x", 10, 10, 20, 20, "q"),
        ("f", "x", 50, 50, 60, 60, "p"),
    )
    changes = label_changes(old, new)
    assert changes[["image", "change"]].to_numpy().tolist() == [
        ["a", "removed"],
        ["b", "relabeled"],
        ["c", "resized"],
        ["d", "relabeled and resized"],
        ["e", "reassigned"],
        ["f", "removed"],
        ["f", "added"],
    ]
    assert changes.loc[2, ["old_xmin", "new_xmin"]].tolist() == [10, 5]
    assert label_changes(old, old).empty


def test_boxes_that_grow_over_their_neighbours_are_only_resized(squares):
    changes = label_changes(squares.labels, corrupt(squares, "consistent", 9).labels)
    assert changes["change"].value_counts().to_dict() == {"resized": len(squares.labels)}


def test_classes_of_whole_images():
    old = pd.DataFrame({"image": ["a", "b"], "class": "x", "annotator": ""})
    new = pd.DataFrame({"image": ["b", "c"], "class": "y", "annotator": ""})
    assert label_changes(old, new)["change"].tolist() == ["removed", "relabeled", "added"]
