"""The synthetic sample on disk: COCO boxes for the bitewings, a CSV of classes for the cells."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from labelworth.sample.bitewings import BITEWINGS_PER_PATIENT, draw_bitewing
from labelworth.sample.cells import CELLS_PER_PATIENT, draw_cell

MARKER = "SYNTHETIC.txt"

_NOTICE = "These images are synthetic: they were made by labelworth and show no patient."


def write_sample(folder: Path, seed: int = 0, bitewings: int = 150, cells: int = 2000) -> None:
    """Write synthetic data to `folder/detection` and `folder/classification`.

    Image i depends only on `(seed, i)`, so a small sample is the start of a larger one.
    """
    _write_bitewings(folder / "detection", seed, bitewings)
    _write_cells(folder / "classification", seed, cells)


def _write_bitewings(folder: Path, seed: int, count: int) -> None:
    _start(folder)
    images: list[dict] = []
    annotations: list[dict] = []
    for index in range(count):
        patient, view = divmod(index, BITEWINGS_PER_PATIENT)
        name = f"synthetic_patient{patient:03d}_{view + 1}.jpg"
        pixels, boxes = draw_bitewing(seed, index)
        _write_jpeg(folder / "images" / name, pixels)
        height, width = pixels.shape
        image = {"id": index + 1, "file_name": name, "width": width, "height": height}
        images.append(image | {"patient": f"patient{patient:03d}"})
        for xmin, ymin, xmax, ymax in boxes:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": index + 1,
                    "category_id": 1,
                    "bbox": [xmin, ymin, xmax - xmin, ymax - ymin],
                    "area": (xmax - xmin) * (ymax - ymin),
                    "iscrowd": 0,
                }
            )
    coco = {
        "info": {"description": _NOTICE},
        "categories": [{"id": 1, "name": "calculus"}],
        "images": images,
        "annotations": annotations,
    }
    _write_lines(folder / "annotations.json", [json.dumps(coco, indent=1)])


def _write_cells(folder: Path, seed: int, count: int) -> None:
    _start(folder)
    rows = ["image,class,patient"]
    for index in range(count):
        patient, number = divmod(index, CELLS_PER_PATIENT)
        image = f"images/synthetic_patient{patient:03d}_{number:04d}.jpg"
        pixels, label = draw_cell(seed, index)
        _write_jpeg(folder / image, pixels)
        rows.append(f"{image},{label},patient{patient:03d}")
    _write_lines(folder / "labels.csv", rows)


def _start(folder: Path) -> None:
    """Write the marker first, so that even an interrupted sample says that it is synthetic."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    _write_lines(folder / MARKER, [_NOTICE])


def _write_lines(path: Path, lines: list[str]) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _write_jpeg(path: Path, pixels: np.ndarray) -> None:
    Image.fromarray(pixels).save(path, quality=90)
