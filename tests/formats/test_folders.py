import pytest

from labelworth.formats import read_classification


@pytest.mark.parametrize(
    ("pattern", "columns"),
    [
        ("{}/1.jpg", {}),
        ("unzipped/data/{}/1.JPG", {}),
        ("{}/images/1.png", {}),
        ("train/{}/1.jpg", {"split": ["train", "train"]}),
        ("{}/Val/1.jpg", {"split": ["Val", "Val"]}),
        ("{0}/slide {0}/1.jpg", {"subfolder": ["slide 001", "slide NA"]}),
    ],
)
def test_layouts(make, read, pattern, columns):
    images = [pattern.format(name) for name in ("001", "NA")]
    export = read(read_classification, make(dict.fromkeys(images, b"")))
    assert export.format == "folders"
    assert export.images.to_dict("list") == {"image": images, **columns}
    assert export.labels.to_numpy().tolist() == [[images[0], "001", ""], [images[1], "NA", ""]]


def test_what_is_skipped_is_counted(make, read):
    names = [
        "train/a/1.jpg",
        "val/b/1.jpg",
        "test/1.jpg",
        "cover.png",
        "val/b/2.gif",
        "val/.x/1.jpg",
    ]
    export = read(read_classification, make(dict.fromkeys(names, b"")))
    assert export.labels["class"].tolist() == ["a", "b"]
    assert export.notes == [
        "Files skipped because they are not images of a type that is read: 1 (val/b/2.gif).",
        "Images skipped because the labels do not cover them: 2 (first: cover.png).",
    ]


def test_a_class_may_be_named_like_a_split(make, read):
    export = read(read_classification, make({"valid/1.jpg": b"", "invalid/1.jpg": b""}))
    assert export.labels["class"].tolist() == ["invalid", "valid"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a/1.jpg"], "at least two classes"),
        (["train/1.jpg", "test/1.jpg"], "at least two classes"),
        (["north/a/1.jpg", "south/a/1.jpg"], "either level could be the class"),
        (["train/a/1.jpg", "train/b/1.jpg", "spare/1.jpg"], "spare: is outside the split folders"),
    ],
)
def test_doubtful_layouts_are_refused(make, refusal, names, expected):
    assert expected in refusal(read_classification, make(dict.fromkeys(names, b"")))
