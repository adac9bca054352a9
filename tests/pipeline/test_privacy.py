"""No pixel, header field or file name of a user's image reaches Git or a remote MLflow."""

import json
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import ExifTags, Image

from labelworth.dataset.images import open_image
from labelworth.dataset.tables import CORNERS, read_table, write_table
from labelworth.explain.explanation import Explanation
from labelworth.workflows.explanations import write_explanation

HEADER = {"PatientName": "SYNTHETIC^NAME", "PatientBirthDate": "19011231"}
HEADER_VALUES = (b"SYNTHETIC^NAME", b"19011231", b"SYNTHETIC-ID")
NAME_PREFIX = "record-number"


@pytest.fixture
def dicom_study(squares, dicom, workspace, tmp_path):
    """A study whose boxes, classes and unlabeled images are all DICOM files."""
    names = {name: f"{NAME_PREFIX}-{name[:2]}.dcm" for name in squares.images["image"]}
    for task in ("detection", "classification", "unlabeled"):
        (tmp_path / task).mkdir()
        for index, (name, dicom_name) in enumerate(names.items()):
            pixels = np.asarray(open_image(squares.folder / name))[..., 0].astype(int) * 16
            dicom(tmp_path / task / dicom_name, pixels, PatientID=f"SYNTHETIC-ID-{index}", **HEADER)
    labels = squares.labels.assign(image=squares.labels["image"].map(names))
    write_table(labels, tmp_path / "detection" / "labels.csv")
    classes = (
        labels.drop_duplicates("image").drop(columns=CORNERS).assign(**{"class": [*"ab"] * 12})
    )
    write_table(classes, tmp_path / "classification" / "labels.csv")
    options = [f"--{task}={task}" for task in ("detection", "classification", "unlabeled")]
    workspace(tmp_path).ask("init", "study", *options, "--classes", "a,b")
    study = workspace(tmp_path / "study")
    study.set({"noise.alphas": [], "noise.deltas": [], "noise.folds": 3, "noise.probe.steps": 25})
    study.set({"explain.side": 4, "explain.repeats": 1, "active.methods": [], "active.trials": 1})
    study.set({"active.probe.image_size": 28, "active.probe.rounds": 1, "active.test_parts": 2})
    return study


def test_git_and_a_server_get_nothing_of_dicom_images(dicom_study, team_server, tmp_path):
    study, run = dicom_study, "consistent-1 fold 0 probe"
    image = study.study.data("detection") / f"{NAME_PREFIX}-00.dcm"
    study.ask("next", "--count", 10, "--out", "sheet [1].csv", "--copy-images", "to send")
    sheet = read_table(study.folder / "sheet [1].csv").assign(**{"class": [*"ab"] * 5})
    write_table(sheet, study.folder / "returned.csv")
    study.ask("answer", "returned.csv")
    with team_server():
        study.call("dvc", "repro")
        study.ask("explain", run, image, "--out", "why")
    study.ask("predict", run, image, "--out", "boxes.csv")
    study.ask("lineage", run, "--export", "export")
    study.ask("convert", "data/detection", "yolo", "--to", "yolo")
    study.ask("inspect", "data/detection", "--sheet", "contact.png")
    study.call("git", "add", "--all")

    assert "base64" in (study.folder / "reports" / "index.html").read_text("utf-8")
    tracked = study.call("git", "ls-files", "-z").strip("\0").split("\0")
    assert {name for name in tracked if name.endswith((".png", ".svg", ".html", ".dcm"))} == set()
    for name in tracked:
        forbidden = [*HEADER_VALUES, b"base64"] + [NAME_PREFIX.encode()] * ("answers/" not in name)
        assert not any(value in (study.folder / name).read_bytes() for value in forbidden), name
    sent = [file for file in (tmp_path / "server").rglob("*") if file.is_file()]
    assert {file.name for file in sent if file.suffix == ".png"} == {"heatmap-without-image.png"}
    for file in sent:
        assert not any(v in file.read_bytes() for v in [*HEADER_VALUES, NAME_PREFIX.encode()]), file
    for row in sheet.itertuples():
        copy, original = (
            study.folder / "to send" / row.copy,
            study.study.data("unlabeled") / row.image,
        )
        assert np.array_equal(Image.open(copy, formats=["PNG"]), open_image(original))
        assert not any(value in copy.read_bytes() for value in HEADER_VALUES)


def test_tasks_that_name_png_copies_are_answered(dicom_study, tmp_path):
    file = tmp_path / "tasks.json"
    dicom_study.ask("next", "--count", 3, "--out", file, "--copy-images", tmp_path / "copies")
    tasks = json.loads(file.read_bytes())
    for task in tasks:
        assert (tmp_path / "copies" / unquote(task["data"]["image"].partition("?d=")[2])).exists()
        task["annotations"] = [{"result": [{"type": "choices", "value": {"choices": ["a"]}}]}]
    file.write_text(json.dumps(tasks))
    assert "New answers: 3." in dicom_study.ask("answer", file)


def test_a_copy_of_a_jpeg_has_no_exif(live, tmp_path):
    for file in live.study.data("unlabeled").rglob("*.jpg"):
        exif = Image.Exif()
        exif[ExifTags.Base.ImageDescription] = HEADER["PatientName"]
        open_image(file).save(file, exif=exif, comment=HEADER["PatientName"])
    live.ask("next", "--count", 2, "--out", tmp_path / "s.csv", "--copy-images", tmp_path / "out")
    copies = [file.read_bytes() for file in (tmp_path / "out").rglob("*.jpg")]
    assert [HEADER_VALUES[0] in content for content in copies] == [False, False]


def test_the_remote_heatmap_does_not_depend_on_the_image(squares, tmp_path):
    cells = np.arange(4).reshape(2, 2).repeat(8, axis=0).repeat(8, axis=1)
    explanation = Explanation(cells, np.array([[0.1, 0.5, -0.2, 0]]), "red", [128, 96], 0.9, 0.5)
    for name in ("00.png", "02.png"):
        write_explanation(explanation, squares.folder / name, "run", tmp_path / name)
    for name, expected_count in (("heatmap.png", 2), ("heatmap-without-image.png", 1)):
        assert len({file.read_bytes() for file in tmp_path.glob(f"*/{name}")}) == expected_count
