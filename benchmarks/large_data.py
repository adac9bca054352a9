"""Large synthetic data sets, drawn as the sample is.

python benchmarks/large_data.py OUT --radiographs 20000 --cells 200000
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from PIL import Image

from labelworth.dataset.tables import CORNERS
from labelworth.sample.bitewings import draw_bitewing
from labelworth.sample.cells import draw_cell
from labelworth.sample.files import MARKER

IMAGES_PER_PATIENT = 10


def write(folder: Path, count: int, draw: Callable, rows_of: Callable) -> None:
    rows = []
    for index in range(count):
        pixels, truth = draw(0, index)
        name, patient = f"{index // 1000:03d}/{index:06d}.jpg", f"p{index // IMAGES_PER_PATIENT}"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)
        rows += [{"image": name, "patient": patient} | row for row in rows_of(truth)]
    if count:
        pd.DataFrame(rows).to_csv(folder / "labels.csv", index=False)
        (folder / MARKER).write_text("These images are synthetic.\n")


def box_rows(boxes: list) -> list[dict]:
    return [{"class": "calculus", **dict(zip(CORNERS, box, strict=True))} for box in boxes] or [{}]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--radiographs", type=int, default=0)
    parser.add_argument("--cells", type=int, default=0)
    given = parser.parse_args()
    write(given.out / "detection", given.radiographs, draw_bitewing, box_rows)
    write(given.out / "classification", given.cells, draw_cell, lambda label: [{"class": label}])
