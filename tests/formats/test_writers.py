from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from labelworth.dataset.tables import CORNERS, canonical, read_table
from labelworth.errors import LabelworthError
from labelworth.formats import Export, Options, read_detection, write_labels

SIZES = {"a b.jpg": (640, 480), "é/1.png": (37, 1001), "x/1.png": (2500, 80), "-1.v2.png": (9, 9)}
NAMES = st.sampled_from(["NA", "001", "no", "=1+1", "'-a", 'a, "b"', "<é>&", "a: b", "牙", "1.0"])
SHARE = st.floats(0, 1)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for name, size in SIZES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        Image.new("L", size).save(folder / name)
    return folder


def export_of(folder, boxes):
    rows = [("x/1.png", "NA", 5, 5, 20.25, 20, "")]
    for image, name, x0, x1, y0, y1 in boxes:
        (x0, x1), (y0, y1), (width, height) = sorted((x0, x1)), sorted((y0, y1)), SIZES[image]
        person = f"reader {len(image)}" * (image != "x/1.png")
        rows.append((image, name, x0 * width, y0 * height, x1 * width, y1 * height, person))
    labels = canonical(pd.DataFrame(rows, columns=["image", "class", *CORNERS, "annotator"]))
    return Export("table", folder, pd.DataFrame({"image": sorted(SIZES)}), labels, [], [])


@pytest.mark.parametrize(
    ("name", "format"),
    [("t.csv", None), ("t.json", None), ("t", "coco"), ("t", "voc"), ("t", "yolo")],
)
@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from([*SIZES]), NAMES, SHARE, SHARE, SHARE, SHARE), max_size=9)
)
def test_what_is_written_reads_back_the_same(images, tmp_path_factory, name, format, boxes):
    export, out = export_of(images, boxes), tmp_path_factory.mktemp("out") / name
    write_labels(export, out, format)
    back = read_detection(out, Options(images=None if format else images))
    full = {
        image: next(own for own in SIZES if image.endswith(own)) for image in back.images["image"]
    }
    expected = export.labels.assign(annotator="") if format == "yolo" else export.labels
    found = canonical(back.labels.assign(image=back.labels["image"].map(full)))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert len(full) == (found["image"].nunique() if name == "t.csv" else len(SIZES))


def test_no_cell_of_the_table_is_a_formula(images, tmp_path):
    write_labels(export_of(images, [("-1.v2.png", "=1+1", 0, 1, 0, 1)]), tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv").iloc[0, :2].tolist() == ["./-1.v2.png", "'=1+1"]


def test_yolo_gets_each_object_once(make, tmp_path):
    text = "image,class,xmin,ymin,xmax,ymax,annotator\na,x,1,1,5,5,r1\na,x,1,1,5,6,r2"
    notes = write_labels(
        read_detection(make({"t.csv": text, "a.png": (9, 9)})), tmp_path / "y", "yolo"
    )
    assert len((tmp_path / "y/labels/a.txt").read_text().splitlines()) == 1
    assert "Labels left out: 1" in notes[0]


def test_a_name_cannot_lead_out_of_the_folder(make, tmp_path):
    text = "image,class,xmin,ymin,xmax,ymax,width,height\n../../a.png,x,1,1,5,5,9,9"
    export = read_detection(make({"t.csv": text}), Options(need_images=False))
    write_labels(export, tmp_path / "out", "voc")
    assert [f.relative_to(tmp_path) for f in tmp_path.rglob("*.xml")] == [
        Path("out/Annotations/a.xml")
    ]


def test_nothing_is_overwritten(make, tmp_path):
    text = "image,class,xmin,ymin,xmax,ymax\na.png,x,1,1,5,5\na.jpg,x,1,1,5,5"
    root = make({"t.csv": text, "a.png": (9, 9), "a.jpg": (9, 9)})
    cases = [(root, "voc", "exists"), (root / "t.csv", None, "exists")]
    cases += [(tmp_path / "y", "yolo", "would share"), (tmp_path / "y.csv", "yolo", "Name a .csv")]
    for out, format, message in cases:
        with pytest.raises(LabelworthError, match=message):
            write_labels(read_detection(root), out, format)
    assert [file.name for file in tmp_path.iterdir()] == ["set"]


def test_ultralytics_finds_the_labels_of_each_image(make, tmp_path):
    import labelworth.detection.ultralytics_models  # noqa: F401, I001  (keeps it offline)
    from ultralytics.data.utils import img2label_paths

    files = {f"{split}/images/1.png": (9, 9) for split in ("train", "valid")}
    files |= {f"{split}/labels/1.txt": "0 0.5 0.5 1 1" for split in ("train", "valid")}
    write_labels(read_detection(make(files)), tmp_path / "y", "yolo")
    labels = img2label_paths([str(file) for file in (tmp_path / "y").rglob("*.png")])
    assert [Path(file).exists() for file in labels] == [True, True]
