import shutil

import pytest

from labelworth.dataset.tables import read_table
from labelworth.errors import LabelworthError
from labelworth.workflows.find_run import find_record
from labelworth.workflows.predict import predict_to_file

DETECTOR, CLASSIFIER = "consistent-1 fold 1 probe", "paper-40 trial 0 probe"


@pytest.fixture
def cells(source, tmp_path):
    (tmp_path / "cells" / "ward").mkdir(parents=True)
    for name, image in zip(["=1.jpg", "ward/2.jpg"], source.glob("class*/*/*.jpg"), strict=False):
        shutil.copy(image, tmp_path / "cells" / name)
    return tmp_path / "cells"


def test_a_pulled_detector_finds_boxes(clone, source, tmp_path):
    images, out = source / "detection" / "images", tmp_path / "boxes.csv"
    clone.call("labelworth", "predict", DETECTOR, images, "--out", out)
    found = read_table(out)
    assert list(found) == ["image", "class", "xmin", "ymin", "xmax", "ymax", "score"]
    assert len(found) > 0
    assert set(found["image"]) <= {file.name for file in images.iterdir()}


def test_a_classifier_names_each_image_as_text(moved, cells, tmp_path):
    predict_to_file(moved.study, CLASSIFIER, cells, tmp_path / "all.csv")
    assert read_table(tmp_path / "all.csv")["image"].tolist() == ["'=1.jpg", "ward/2.jpg"]
    one = predict_to_file(moved.study, CLASSIFIER, cells / "ward" / "2.jpg", tmp_path / "one.csv")
    assert one["class"].tolist() == read_table(tmp_path / "all.csv")["class"].tolist()[1:]


def test_a_run_is_found_by_name_key_or_mlflow_id(moved):
    key = moved.report("runs").set_index("name")["run"][DETECTOR]
    (tracked,) = moved.tracked(f"run_name = '{DETECTOR}'")
    for run in (DETECTOR, key, tracked.info.run_id):
        assert find_record(moved.study, run).key == key
    for run in ("best", "0" * 32):
        with pytest.raises(LabelworthError, match=f"no run '{run}'"):
            find_record(moved.study, run)


def test_a_broken_image_is_named_and_no_file_is_overwritten(moved, cells, tmp_path):
    with pytest.raises(LabelworthError, match="exists"):
        predict_to_file(moved.study, CLASSIFIER, cells, cells / "=1.jpg")
    (cells / "cut.jpg").write_bytes((cells / "=1.jpg").read_bytes()[:900])
    with pytest.raises(LabelworthError, match=r"(?s)cannot be read.*cut\.jpg"):
        predict_to_file(moved.study, CLASSIFIER, cells, tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
