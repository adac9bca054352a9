import json

import pytest

from labelworth.formats import Options, read_classification, read_detection, read_labels

SIZE = {"original_width": 200, "original_height": 100}
BOX = {"x": 10, "y": 20, "width": 20, "height": 10, "rectanglelabels": ["NA"]}
UPLOAD = "/data/upload/3/0a1b2c3d-my_scan.png"


def annotation(person, *values, **more):
    return {"completed_by": person, "result": [SIZE | {"value": v} for v in values], **more}


def export(*annotations, image=UPLOAD, **more):
    task = {"id": 1, "data": {"image": image, "patient": 7}, "annotations": annotations, **more}
    return {"export.json": json.dumps([task]), "scans/my scan.png": (200, 100)}


@pytest.mark.parametrize(
    "image",
    [UPLOAD, "/data/local-files/?d=scans/my%20scan.png", "s3://bucket/my%20scan.png?signature=1"],
)
def test_an_image_is_found_by_any_address(make, read, image):
    found = read(read_detection, make(export(annotation({"id": 4}, BOX), image=image)))
    assert found.labels.to_numpy().tolist() == [["scans/my scan.png", "NA", 20, 20, 60, 30, "4"]]
    assert found.images["patient"].tolist() == ["7"]


def test_a_box_turns_about_its_top_left_corner(make, read):
    found = read(read_detection, make(export(annotation(1, BOX | {"rotation": 90}))))
    assert found.labels.iloc[0, 2:6].tolist() == pytest.approx([10, 20, 20, 60])


def test_only_finished_annotations_are_labels_and_each_keeps_its_person(make, read):
    other = BOX | {"x": 50}
    annotations = (
        annotation(1, BOX, updated_at="2024-02"),
        annotation(1, other, updated_at="2024-01"),
        annotation(2),
        annotation(3, other, was_cancelled=True),
    )
    found = read(read_detection, make(export(*annotations, predictions=[annotation(0, other)])))
    assert found.labels[["xmin", "annotator"]].to_numpy().tolist() == [[20, "1"]]
    assert {person for _, person in found.readings} == {"1", "2"}
    for reason in ("Predictions", "cancelled", "a later one", "several annotators"):
        assert reason in " ".join(found.notes)


def test_a_task_that_nobody_finished_is_no_background(make, read):
    tasks = json.loads(export(annotation(1, BOX))["export.json"])
    tasks.append({"id": 2, "data": {"image": "b.png"}, "annotations": []})
    root = make(export() | {"export.json": json.dumps(tasks), "b.png": (9, 9)})
    found = read(read_detection, root)
    assert (len(found.images), found.unlabeled) == (1, 1)


def test_a_shape_and_its_class_can_be_two_results(make, read):
    shape = {key: BOX[key] for key in ("x", "y", "width", "height")}
    results = [SIZE | {"id": "r", "value": v} for v in (shape, shape | {"labels": ["x"]})]
    assert read(read_detection, make(export({"result": results}))).labels["class"].tolist() == ["x"]


def test_json_min_reads_as_the_full_export_and_without_its_images(make):
    rows = [{"image": UPLOAD, "label": [BOX | SIZE], "annotator": person} for person in (1, 2)]
    root = make({"min.json": json.dumps(rows)})
    labels = read_labels(root, Options(need_images=False)).labels
    assert labels.iloc[:, 2:].to_numpy().tolist() == [[20, 20, 60, 30, who] for who in "12"]


def test_choices_are_classes(make, read, refusal):
    root = make(export(annotation(1, {"choices": ["001"]}), annotation(2, {"choices": ["b"]})))
    assert read(read_labels, root).labels.iloc[:, 1:].to_numpy().tolist() == [
        ["001", "1"],
        ["b", "2"],
    ]
    make({"export.json": json.dumps([{"image": UPLOAD, "finding": "a", "annotator": 1}] * 2)})
    assert read(read_classification, root).labels["class"].tolist() == ["a"]
    make(export(annotation(1, {"choices": ["a", "b"]})))
    assert "give each image one" in refusal(read_classification, root)
