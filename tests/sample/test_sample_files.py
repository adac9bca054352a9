import csv
import json
from collections import Counter
from pathlib import Path

import pytest
from PIL import Image

from labelworth.sample import MARKER, write_sample
from labelworth.sample.bitewings import draw_bitewing


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder, bitewings=6, cells=90)
    return folder


def contents(folder: Path, pattern: str = "*.*") -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob(pattern)}


def patient_sizes(rows):
    return list(Counter(row["patient"] for row in rows).values())


def test_the_same_seed_gives_the_same_bytes(sample, tmp_path):
    write_sample(tmp_path, bitewings=6, cells=90)
    assert contents(tmp_path) == contents(sample)


def test_a_small_sample_is_the_start_of_a_larger_one(sample, tmp_path):
    write_sample(tmp_path, bitewings=1, cells=3)
    small = contents(tmp_path, "*.jpg")
    assert len(small) == 4
    assert small.items() <= contents(sample).items()


def test_another_seed_shares_no_image(sample, tmp_path):
    write_sample(tmp_path, seed=1, bitewings=2, cells=5)
    assert set(contents(tmp_path, "*.jpg").values()).isdisjoint(contents(sample).values())


@pytest.mark.parametrize("task", ["detection", "classification"])
def test_each_folder_says_that_it_is_synthetic(sample, task):
    assert "synthetic" in (sample / task / MARKER).read_text()
    assert all(path.name.startswith("synthetic_") for path in (sample / task / "images").iterdir())


def test_bitewings_come_with_coco_boxes(sample):
    coco = json.loads((sample / "detection/annotations.json").read_text())
    assert coco["categories"] == [{"id": 1, "name": "calculus"}]
    assert patient_sizes(coco["images"]) == [2, 2, 2]
    assert len({box["id"] for box in coco["annotations"]}) == len(coco["annotations"]) > 0
    for index, entry in enumerate(coco["images"]):
        with Image.open(sample / "detection/images" / entry["file_name"]) as image:
            assert image.mode == "L"
            assert image.size == (entry["width"], entry["height"]) == (384, 288)
        written = [box["bbox"] for box in coco["annotations"] if box["image_id"] == entry["id"]]
        assert [(x, y, x + w, y + h) for x, y, w, h in written] == draw_bitewing(0, index)[1]


def test_cells_come_with_a_csv_of_six_unbalanced_classes(sample):
    rows = list(csv.DictReader((sample / "classification/labels.csv").read_text().splitlines()))
    assert list(rows[0]) == ["image", "class", "patient"]
    assert patient_sizes(rows) == [20, 20, 20, 20, 10]
    counts = Counter(row["class"] for row in rows).values()
    assert len(counts) == 6
    assert max(counts) > 3 * min(counts)
    for row in rows:
        with Image.open(sample / "classification" / row["image"]) as image:
            assert (image.mode, image.size) == ("RGB", (96, 96))
