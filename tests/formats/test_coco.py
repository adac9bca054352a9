import json

import pytest

from labelworth.formats import read_detection


def coco(images, *boxes):
    """`images` are file names or records, numbered from 0. A box is (image, category, bbox)."""
    records = [{"file_name": one} if isinstance(one, str) else one for one in images]
    return json.dumps(
        {
            "images": [{"id": i, "width": 100, "height": 50, **r} for i, r in enumerate(records)],
            "categories": [{"id": 3, "name": "NA"}, {"id": 90, "name": "cell"}],
            "annotations": [{"image_id": i, "category_id": c, "bbox": b} for i, c, b in boxes],
        }
    )


BOX = [10, 20, 5.5, 6]


def test_boxes_and_extra_fields(make, read):
    first = {"file_name": "D:\\old\\a.jpg", "patient": 7, "annotator": "r1", "tags": ["x"]}
    text = coco([first, "b.jpg"], (0, 90, BOX), ("0", 3.0, [0, 0, 0, 1]))
    files = {"x.JSON": text, "images/a.jpg": (100, 50), "images/b.jpg": (100, 50), "y.json": "[]"}
    export = read(read_detection, make(files))
    assert export.images.to_dict("list") == {
        "image": ["images/a.jpg", "images/b.jpg"],
        "patient": ["7", ""],
        "annotator": ["r1", ""],
    }
    assert export.labels.to_numpy().tolist() == [
        ["images/a.jpg", "cell", 10, 20, 15.5, 26, "r1"],
        ["images/a.jpg", "NA", 0, 0, 0, 1, "r1"],
    ]
    assert export.notes == ["Files skipped because they are not the set's coco labels: 1 (y.json)."]


@pytest.mark.parametrize(
    ("labels", "image"),
    [
        ("{}/_annotations.coco.json", "{}/1.jpg"),
        ("annotations/instances_{}.json", "images/{}/1.jpg"),
        ("{}.json", "{}/1.jpg"),
    ],
)
def test_splits_reuse_ids_and_file_names(make, read, labels, image):
    for split, category in (("train", 3), ("val", 90)):
        text = coco(["1.jpg"], (0, category, BOX))
        root = make({labels.format(split): text, image.format(split): (100, 50)})
    found = read(read_detection, root).labels[["image", "class"]].to_numpy().tolist()
    assert found == [[image.format("train"), "NA"], [image.format("val"), "cell"]]


def test_one_file_with_its_images_one_folder_up(make, read):
    files = {f"annotations/{n}.json": coco([f"{n}.jpg"], (0, 3, BOX)) for n in "ab"}
    root = make({**files, "images/a.jpg": (100, 50), "images/b.jpg": (100, 50)})
    export = read(read_detection, root / "annotations/a.json")
    assert export.root == root
    assert [name.as_posix() for name in export.files] == ["annotations/a.json", "images/a.jpg"]


def test_an_image_in_two_files_must_have_the_same_boxes(make, read, refusal):
    text = coco(["a.jpg"], (0, 3, BOX))
    root = make({"all.json": text, "train.json": text, "a.jpg": (100, 50)})
    assert len(read(read_detection, root).labels) == 1
    make({"train.json": coco(["a.jpg"], (0, 90, BOX))})
    assert "a.jpg has different labels in all.json" in refusal(read_detection, root)


def test_every_problem_is_listed_at_once(make, refusal):
    images = ["a.jpg", "gone.jpg", "twin.jpg", {"id": 0, "file_name": "b.jpg"}]
    text = coco(images, (0, 4, BOX), (9, 3, BOX), (0, 3, [1, 2, float("nan"), 4]), (0, 3, []))
    files = dict.fromkeys(["a.jpg", "p/twin.jpg", "q/twin.jpg"], (100, 50))
    message = refusal(read_detection, make({"x.json": text, "y.json": '{"images": [', **files}))
    assert "x.json, images[3]: id 0 is used twice" in message
    assert "x.json, annotations[0]: category_id 4 is not listed" in message
    assert "x.json, annotations[1]: image_id 9 is not listed" in message
    assert "x.json, annotations[2]: a bbox value is nan" in message
    assert "x.json, annotations[3]: bbox is []" in message
    assert "x.json, image 1: the image 'gone.jpg' is missing" in message
    assert "'twin.jpg' could be p/twin.jpg or q/twin.jpg" in message
    assert "y.json: cannot be read: Expecting value: line 1" in message


def test_fractions_are_not_taken_for_pixels(make, refusal):
    root = make({"x.json": coco(["a.jpg"], (0, 3, [0.1, 0.2, 0.3, 0.4])), "a.jpg": (100, 50)})
    assert "give pixels, not fractions" in refusal(read_detection, root)
