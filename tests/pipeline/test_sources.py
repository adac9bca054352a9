"""From a user's export to the data set that a study uses."""

import json

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from labelworth.dataset.own_splits import own_parts
from labelworth.dataset.settings import DataSettings
from labelworth.dataset.splits import deal
from labelworth.errors import LabelworthError
from labelworth.workflows.init import init
from labelworth.workflows.read import read_study
from labelworth.workflows.sources import Source, check_sources

BOX = "0 0.5 0.5 0.5 0.5"


@pytest.fixture
def write(tmp_path):
    """Write `{name: text or the grey of an image}`, and return the folder."""

    def write(files, folder="set"):
        for name, content in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, int):
                note = PngImagePlugin.PngInfo()
                note.add_text("name", name)  # so that equal pixels are not equal files
                Image.new("L", (32, 32), content).save(path, pnginfo=note)
            else:
                path.write_text(content)
        return tmp_path / folder

    return write


def check(path, task="detection", side_table=None, test=None, parts=1, **settings):
    sources = {task: Source(path, test)}
    return check_sources(sources, side_table, DataSettings(**settings), {task: parts})[task].raw


def yolo(greys):
    files = {f"{name}.png": grey for name, grey in greys.items()}
    return files | {f"{name}.txt": BOX for name in greys}


def test_copies_and_roboflows_versions_of_one_source_share_a_group(write):
    versions = {
        f"{split}/a_jpg.rf.{split[0] * 32}": n for n, split in enumerate(["train", "valid"])
    }
    root = write(yolo(versions | {"b": 5, "c": 5, "d": 6}) | {"c.txt": ""})
    raw = check(root)
    assert raw.data.images.groupby("group").size().tolist() == [2, 1, 2]
    assert "different labels: 1 (b.png and c.png)" in " ".join(raw.notes)


def test_an_own_split_is_kept_and_its_test_set_does_not_leak(write):
    greys = {f"train/{n}": n for n in range(5)} | {"valid/copy": 0, "valid/new": 9, "spare/x": 20}
    raw = check(write(yolo(greys)), own_splits=True)
    split = raw.data.images.set_index("image")["split"]
    assert split.to_dict() == {f"train/{n}.png": "train" for n in range(1, 5)} | {
        "valid/copy.png": "test",
        "valid/new.png": "test",
    }
    parts = own_parts(raw.data.images, lambda images: deal(images["group"], 4, seed=0))
    assert np.bincount(parts).tolist() == [2, 1, 3]
    assert "in no split: 1" in raw.notes[-2]
    with pytest.raises(LabelworthError, match="own_splits needs training images"):
        check(write(yolo({"a": 1, "b": 2}), "flat"), own_splits=True)


def test_vocs_image_sets_are_splits(write):
    corners = "<xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax>"
    xml = f"<annotation><object><name>x</name><bndbox>{corners}</bndbox></object></annotation>"
    files = {f"ImageSets/Main/{s}.txt": f"{n}\n" for n, s in enumerate(["train", "val", "test"])}
    files |= {f"JPEGImages/{n}.png": n for n in range(3)}
    files |= {f"Annotations/{n}.xml": xml for n in range(3)}
    images = check(write(files) / "Annotations", own_splits=True).data.images
    assert images["split"].tolist() == ["train", "validation", "test"]


def test_hicervix_has_its_own_splits_and_leaf_classes(write):
    header = "image_name,class_name,class_id,level_1,level_2,level_3\n"
    rows = (
        "a.png,AGC,1,AGC,,\nb.png,ADC,2,AGC,ADC,\nc.png,ADC-ECC,3,AGC,ADC,ADC-ECC\nd.png,PG,4,n,PG,"
    )
    files = {}
    for place, split in enumerate(["train", "val", "test"]):
        files |= {f"{split}/{name}.png": 4 * place + n for n, name in enumerate("abcd")}
        files[f"{split}.csv"] = header + rows
    data = check(write(files), "classification", own_splits=True, leaf_classes=True).data
    assert data.classes == ["ADC-ECC", "PG"]
    assert data.images["split"].value_counts().to_dict() == {"test": 2, "train": 2, "validation": 2}


def test_a_folder_for_each_annotator_is_told_apart_by_a_pattern(write):
    root = write({"images/a.png": 1, "by_p/a.txt": BOX, "by_q/a.txt": "0 0.5 0.5 0.6 0.6"})
    with pytest.raises(LabelworthError, match="tell them apart with --annotator-by"):
        check(root)
    labels = check(root, annotator_by=r"by_(\w+)/", preferred_annotators=["q"]).data.labels
    assert labels[["xmin", "annotator"]].to_numpy().tolist() == [[6.4, "q"]]


def test_a_side_table_names_patients_and_annotators(write):
    side = (
        write({"who.csv": "File;Patient;Dr\na;1;p\nb.png;1;q\nc;2;q\ngone;3;q"}, "side") / "who.csv"
    )
    raw = check(write(yolo({"a": 1, "b": 2, "c": 3})), side_table=side, annotator_by="dr")
    assert raw.data.images["group"].tolist() == ["1", "1", "2"]
    assert raw.data.labels["annotator"].tolist() == ["p", "q", "q"]
    assert "name no labeled image: 1" in " ".join(raw.notes)


def test_every_usual_column_groups(write):
    rows = "".join(f"{n},{n % 2},s{n // 2},p{n // 4}\n" for n in range(8))
    files = {f"{n}.png": n for n in range(8)} | {
        "labels.csv": f"image,class,slide,PatientID\n{rows}"
    }
    assert check(write(files), "classification").data.images["group"].nunique() == 2


def test_a_side_table_neither_moves_an_external_test_set_nor_passes_for_labels(write):
    table = "image,diagnosis,patient,split\nx/1,u,p,test\ny/2,v,p,train\nx/3,u,q,train"
    near, far = (
        write({"x/1.png": 1, "y/2.png": 2, "who.csv": table}),
        write({"x/3.png": 3, "y/4.png": 4}, "far"),
    )
    with pytest.raises(LabelworthError, match="gives no group for"):
        check(near, "classification", near / "who.csv", far)
    (near / "who.csv").write_text(table + "\ny/4,v,r,val")
    data = check(near, "classification", near / "who.csv", far).data
    assert data.classes == ["x", "y"]
    assert data.images["split"].tolist() == ["test", "test", "train", "train"]


def test_labels_and_images_that_lie_apart_make_a_study_that_reads_the_same(
    workspace, write, tmp_path
):
    labels = write({f"labels/{n}.txt": BOX for n in range(3)} | {"d.yaml": "val: v\nnames: [x]"})
    images = write({f"0123abcd-{n}.png": n for n in range(3)}, ".local/media")
    init(tmp_path / "study", {"detection": Source(labels, images=images)}, DataSettings())
    study = workspace(tmp_path / "study").study
    assert len(read_study(study)["detection"].data.labels) == study.params.noise.folds == 3


def test_all_faults_of_both_sets_come_in_one_error(write):
    boxes = write(yolo({"a": 1, "b": 2}) | {"a.txt": "0 nan 1 1 1\n" + BOX, "b.png": "broken"})
    cells = write({"x/1.png": 1, "y/2.png": "broken"}, "cells")
    sources = {"detection": Source(boxes), "classification": Source(cells)}
    with pytest.raises(LabelworthError) as error:
        check_sources(sources, None, DataSettings(only_classes=["y"]), dict.fromkeys(sources, 5))
    for fault in (
        "a.txt, line 1",
        "b.png: is not",
        "y/2.png: is not",
        "too few for 5",
        "No box has",
    ):
        assert fault in str(error.value)


def test_a_dicom_study_with_an_external_test_set_names_no_patient(
    workspace, dicom, squares, tmp_path
):
    secrets = {"PatientName": "Zyxw^Vuts", "PatientBirthDate": "19311231", "StudyID": "QQ77QQ"}
    for number, (name, boxes) in enumerate(squares.labels.groupby("image")):
        folder = tmp_path / ("far" if number > 15 else "near")
        folder.mkdir(exist_ok=True)
        pixels = np.asarray(Image.open(squares.folder / name))[..., 0].astype(int) * 16
        dicom(folder / f"IM{number}", pixels, PatientID=f"ZZ88ZZ{number // 2}", **secrets)
        shapes = [
            {"label": row[1], "shape_type": "rectangle", "points": [row[2:4], row[4:6]]}
            for row in boxes.to_numpy().tolist()
        ]
        (folder / f"IM{number}.json").write_text(json.dumps({"shapes": shapes}))
    before = {file: file.read_bytes() for file in tmp_path.glob("*/*")}

    init(
        tmp_path / "study",
        {"detection": Source(tmp_path / "near", tmp_path / "far")},
        DataSettings(),
    )
    study = workspace(tmp_path / "study")
    study.set({"noise.alphas": [3], "noise.deltas": [], "noise.repeats": 2, "explain.side": 4})
    study.run_stages()
    study.call(
        "labelworth",
        "convert",
        "outputs/detection/noisy/consistent-3.csv",
        "outputs/y",
        "--to=yolo",
    )

    assert {file: file.read_bytes() for file in before} == before
    assert len([*study.folder.glob("outputs/y/images/*/*.png")]) == 24
    assert study.report("noise")["verdict"].tolist()[-1] == "harmful"
    page = " ".join((study.folder / "reports" / "index.html").read_text("utf-8").split())
    assert "12 images for training, 4 for validation and 8 for testing, keeping each of 12" in page
    made = ("outputs", "reports", "mlartifacts", ".labelworth")
    files = [f for top in made for f in (study.folder / top).rglob("*") if f.is_file()]
    for file in [*files, *study.folder.glob("mlflow.db*")]:
        content = file.read_bytes()
        assert not any(word in content for word in (b"Zyxw", b"19311231", b"QQ77QQ", b"ZZ88ZZ"))


@pytest.mark.parametrize("column", ["patient", "subject_id", "Case ID", "lesion_id"])
def test_an_id_column_groups_by_default_whatever_the_case_of_its_values(write, column):
    rows = [
        f"{name}.png,{name},{value}"
        for name, value in zip("abc", ["P01", "p01", "P02"], strict=True)
    ]
    table = "\n".join([f"image,class,{column}", *rows])
    raw = check(write({"a.png": 1, "b.png": 2, "c.png": 3, "labels.csv": table}), "classification")
    assert raw.data.images["group"].tolist() == ["P01", "P01", "P02"]


def test_images_without_a_lesion_id_stand_alone(write):
    table = "image,class,lesion_id\na.png,x,\nb.png,y,\nc.png,x,L1\nd.png,y,L1"
    root = write({f"{name}.png": grey for grey, name in enumerate("abcd")} | {"labels.csv": table})
    assert check(root, "classification").data.images["group"].tolist() == [
        "a.png",
        "b.png",
        "L1",
        "L1",
    ]


@pytest.mark.parametrize(
    "header", ["patient,lesion_id", "subject_id,case_id", "patient,PatientName", "mrn,subject"]
)
def test_a_counter_or_a_placeholder_joins_no_patients(write, header):
    value = "1" if header.endswith("_id") else "Anonymous"
    table = f"image,class,{header}\na.png,x,P1,{value}\nb.png,y,P2,{value}"
    raw = check(write({"a.png": 1, "b.png": 2, "labels.csv": table}), "classification")
    assert raw.data.images["group"].tolist() == ["P1", "P2"]
