"""The time of `labelworth inspect` in each format, on synthetic boxes, ten to an image.

python benchmarks/readers.py WORK BOXES...
"""

import io
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from labelworth.formats.layouts import WRITERS, Files, Picture

SIZE, CLASSES, PER_IMAGE = (640, 480), ["a", "b", "c"], 10


def cvat(pictures: list[Picture], _: list[str]) -> Files:
    box = '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format
    image = '<image name="{}" width="640" height="480">{}</image>'.format
    images = (image(p.name, "".join(box(*own) for own in p.boxes)) for p in pictures)
    yield "annotations.xml", f"<annotations>{''.join(images)}</annotations>"


def labelme(pictures: list[Picture], _: list[str]) -> Files:
    for p in pictures:
        shapes = [
            {"label": b[0], "shape_type": "rectangle", "points": [b[1:3], b[3:5]]} for b in p.boxes
        ]
        size = {"imageWidth": 640, "imageHeight": 480}
        yield f"labels/{p.stem}.json", json.dumps({"imagePath": p.name, "shapes": shapes} | size)


def labelstudio(pictures: list[Picture], _: list[str]) -> Files:
    def result(name: str, x0: float, y0: float, x1: float, y1: float, _: str) -> dict:
        value = {"x": x0 / 6.4, "y": y0 / 4.8, "width": (x1 - x0) / 6.4, "height": (y1 - y0) / 4.8}
        size = {"original_width": 640, "original_height": 480}
        return size | {"type": "rectanglelabels", "value": value | {"rectanglelabels": [name]}}

    tasks = [
        {"data": {"image": p.name}, "annotations": [{"result": [result(*b) for b in p.boxes]}]}
        for p in pictures
    ]
    yield "export.json", json.dumps(tasks)


def table(pictures: list[Picture], _: list[str]) -> Files:
    rows = [(p.name, *box[:5]) for p in pictures for box in p.boxes]
    columns = ["image", "class", "xmin", "ymin", "xmax", "ymax"]
    yield "boxes.csv", pd.DataFrame(rows, columns=columns).to_csv(index=False)


def sets(work: Path, boxes: int) -> Iterator[Path]:
    rng, jpeg = np.random.default_rng(0), io.BytesIO()
    corners = np.sort(rng.uniform(0, SIZE, (boxes, 2, 2)), axis=1).round(2)
    pictures = [
        Picture(f"{number}.jpg", SIZE, [[CLASSES[n % 3], *xyxy, ""] for n, xyxy in enumerate(own)])
        for number, own in enumerate(corners.reshape(-1, PER_IMAGE, 4).tolist())
    ]
    Image.new("L", SIZE).save(jpeg, "JPEG")
    (work / "images").mkdir(parents=True)
    for picture in pictures:  # of one size and not identical, so that each has to be hashed
        (work / "images" / picture.name).write_bytes(jpeg.getvalue() + rng.bytes(8))
    writers = {name: own[0] for name, own in WRITERS.items()}
    for name, writer in (
        writers | {w.__name__: w for w in (cvat, labelstudio, labelme, table)}
    ).items():
        for file, text in writer(pictures, CLASSES):
            (work / name / file).parent.mkdir(parents=True, exist_ok=True)
            (work / name / file).write_text(text)
        (work / name / "images").symlink_to(work / "images")
        yield work / name


def seconds(*arguments: object) -> tuple[float, bytes]:
    start = time.perf_counter()
    output = subprocess.check_output(["labelworth", *map(str, arguments)])
    return time.perf_counter() - start, output


if __name__ == "__main__":
    print(f"--help: {min(seconds('--help')[0] for _ in range(3)):.2f} s")
    for count in map(int, sys.argv[2:]):
        for folder in list(sets(Path(sys.argv[1]).resolve() / str(count), count)):
            took, output = seconds("inspect", folder, "--json")
            print(f"{folder.name}: {json.loads(output)['boxes']:,} boxes in {took:.1f} s")
