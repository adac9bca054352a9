import os
from pathlib import Path

from labelworth.formats import Options, read_classification, read_detection, read_labels


def test_an_unknown_format_lists_what_is_read(make, refusal):
    root = make({"a.jpg": b"", "other.xml": "<list/>", "a.json": "{}", "notes.txt": "hello"})
    for path in (root, root / "other.xml", root / "a.json", root / "a.jpg"):
        assert "Pascal VOC, COCO, YOLO" in refusal(read_detection, path)
    assert "labels.csv" in refusal(read_classification, root)
    assert "does not exist" in refusal(read_detection, root / "gone")


def test_what_is_past_a_limit_is_refused(make, refusal):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    root = make({"deep.json": "[" * 100_000, "heavy.json": ""})
    os.truncate(root / "heavy.json", 2**30 + 1)
    message = refusal(read_labels, root)
    assert "deep.json: is nested" in message
    assert "heavy.json: cannot be read: is larger than 1 GiB" in message
    bomb = f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><annotation>&e12;</annotation>'
    assert "bomb.xml: cannot be read" in refusal(read_labels, make({"bomb.xml": bomb}))
    assert "more than 40 folders deep" in refusal(read_labels, make({"a/" * 42 + "b.jpg": b""}))


def test_two_formats_are_refused_until_one_file_is_given(make, read, refusal):
    yolo = {"data.yaml": "names: [x]", "a.txt": "0 0.5 0.5 1 1"}
    root = make({"a.jpg": (8, 8), "a.xml": "<annotation/>", **yolo})
    message = refusal(read_detection, root)
    assert "voc, such as a.xml" in message
    assert "yolo, such as a.txt" in message
    assert read(read_detection, root / "data.yaml").format == "yolo"
    assert read_detection(root, Options(format="yolo")).format == "yolo"


def test_linked_folders_are_followed_but_not_in_circles(make, read, monkeypatch):
    root = make({"store/1.jpg": b"", "data/a/1.jpg": b""})
    (root / "data/b").symlink_to(root / "store")
    (root / "data/a/back").symlink_to(root / "data")
    monkeypatch.chdir(root / "data")
    assert read(read_classification, Path()).images["image"].tolist() == ["a/1.jpg", "b/1.jpg"]


def test_accents_match_however_the_file_system_spells_them(make, read):
    root = make({"labels.csv": "image,class\n\u00e9.jpg,e\u0301", "e\u0301.jpg": b""})
    assert read(read_classification, root).labels["class"].tolist() == ["\u00e9"]


def test_class_names_that_look_alike_are_pointed_out(make, read):
    text = "image,class\n1,red cell\n2,Red\u00a0cell.\n3,ASC-H\n4,ASC+H"
    root = make({"labels.csv": text, **{f"{n}.jpg": b"" for n in "1234"}})
    assert read(read_classification, root).notes == [
        "Classes kept apart that are spelled almost alike: 1 ('Red cell.', 'red cell')."
    ]
