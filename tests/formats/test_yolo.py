import pytest

from labelworth.formats import read_detection

ROW = "0.5 0.5 0.25 0.5"  # 37.5, 12.5, 62.5, 37.5 in an image of 100x50


@pytest.mark.parametrize("target", ["", "data.yaml"])
@pytest.mark.parametrize("names", ["[001, NO]", "{1: NO, 0: 001}"])
def test_ultralytics_layout(make, read, names, target):
    root = make(
        {
            "data.yaml": f"path: /old/set\ntrain: images/train\nval: images/val\nnames: {names}",
            "images/train/1.jpg": (100, 50),
            "images/train/2.jpg": (100, 50),
            "images/val/1.PNG": (200, 100),
            "images/spare/3.jpg": (100, 50),
            "1.jpg": (8, 8),
            "labels/train/1.txt": f"0 {ROW}\r\n\r\n",
            "labels/val/1.txt": "1 0.25 0.5 0.5 0.25 0.75 0.5 0.5 1.25",
            "labels/spare/3.txt": f"0 {ROW}",
        }
    )
    export = read(read_detection, root / target)
    assert export.labels.to_numpy().tolist() == [
        ["images/train/1.jpg", "001", 37.5, 12.5, 62.5, 37.5, ""],
        ["images/val/1.PNG", "NO", 50, 25, 150, 125, ""],
    ]
    assert len(export.images) == 3
    notes = " ".join(export.notes)
    assert "in no listed split: 1 (labels/spare/3.txt)" in notes
    assert "too large a box: 1 (labels/val/1.txt, line 1)" in notes


def test_darknet_layout(make, read):
    root = make(
        {
            "obj.names": "red cell\nwhite cell\n",
            "train.txt": "data/obj/a.v2.jpg\n",
            "obj/a.v2.jpg": (100, 50),
            "obj/a.v2.txt": f"1 {ROW}",
        }
    )
    export = read(read_detection, root)
    assert export.labels.iloc[0].tolist() == [
        "obj/a.v2.jpg",
        "white cell",
        37.5,
        12.5,
        62.5,
        37.5,
        "",
    ]
    assert export.notes == []


def test_splits_as_lists_and_a_yaml_in_its_own_folder(make, read):
    root = make(
        {
            "cfg/set.yaml": "path: ..\ntrain: train.txt\nval: gone\ntest: test.txt\nnames: [x]",
            "train.txt": "./images/a.jpg\n",
            "test.txt": "./unlabelled/b.jpg\n",
            "images/a.jpg": (100, 50),
            "unlabelled/b.jpg": (100, 50),
            "labels/a.txt": f"0 {ROW}",
        }
    )
    export = read(read_detection, root / "cfg/set.yaml")
    assert export.images["image"].tolist() == ["images/a.jpg"]
    assert "not found: 1" in export.notes[0]


def test_keypoints_are_not_taken_for_a_polygon(make, read):
    files = {"data.yaml": "names: [x]\nkpt_shape: [1, 2]", "a.txt": f"0 {ROW} 0.1 0.1"}
    export = read(read_detection, make({**files, "a.jpg": (100, 50)}))
    assert export.labels.iloc[0, 2:6].tolist() == [37.5, 12.5, 62.5, 37.5]


def test_ids_stand_in_for_missing_names(make, read):
    export = read(read_detection, make({"a.txt": f"3 {ROW}", "a.jpg": (100, 50)}))
    assert export.labels["class"].tolist() == ["3"]
    assert "no file names the classes: 1" in export.notes[0]


def test_every_problem_is_listed_at_once(make, refusal):
    root = make(
        {
            "classes.txt": "x\n",
            "train/labels/a.txt": f"1 {ROW}\n0 {ROW} 0.9\n0 50 25 10 10\n0 nan 0.5 0.1 0.1\n",
            "train/labels/b.txt": f"0 {ROW}",
            "train/labels/c.txt": f"0 {ROW}",
            "val/labels/d.txt": f"0 {ROW}",
            "train/images/c.jpg": "not an image",
            **dict.fromkeys(["train/images/a.jpg", "val/images/b.jpg"], (100, 50)),
            **dict.fromkeys(["val/images/d.jpg", "val/images/d.png"], (100, 50)),
        }
    )
    message = refusal(read_detection, root)
    assert "a.txt, line 1: the class id 1 has no name" in message
    assert "a.txt, line 2: has 6 values" in message
    assert "a.txt, line 3: the coordinates are not fractions" in message
    assert "a.txt, line 4: a coordinate is 'nan'" in message
    assert "train/labels/b.txt: the image 'b' is missing" in message
    assert "train/images/c.jpg: is not a readable image" in message
    assert "'d' could be val/images/d.jpg or val/images/d.png" in message


@pytest.mark.parametrize(
    ("yaml", "expected"),
    [
        ("names: [y, x]", "data.yaml and obj.names name the classes differently"),
        ("names: [x, y", "data.yaml: cannot be read"),
    ],
)
def test_doubtful_configuration_is_refused(make, refusal, yaml, expected):
    root = make({"obj.names": "x\ny", "data.yaml": yaml, "a.txt": f"0 {ROW}", "a.jpg": (9, 9)})
    assert expected in refusal(read_detection, root)


def test_a_stray_list_of_classes_and_decimal_commas_change_nothing(make, read):
    files = {
        "data.yaml": "train: /gone\nnames: {7: é}".encode("cp1252"),
        "labels/classes.txt": "dog\ncat",
    }
    root = make(files | {"labels/a.txt": "7 0,5 0,5 1 0,2\r", "images/a.jpg": (10, 10)})
    assert read(read_detection, root).labels.iloc[0, 1:6].tolist() == ["é", 0, 4, 10, 6]
