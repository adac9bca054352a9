"""A YOLO's time for an epoch, against Ultralytics' trainer at its best, on synthetic radiographs.

    python benchmarks/yolo_speed.py WORK [--model yolov5x] [--size 640] [--images 1048 349]

Both train from scratch with mosaic, validate and save in each epoch, and track nothing.
"""

import sys
from pathlib import Path

import epochs
import numpy as np
import pandas as pd
import torch
from large_data import box_rows, write
from meeting import Clock
from stock_ultralytics import stock_command
from yolo_layout import export

from labelworth.dataset.dataset import Dataset
from labelworth.dataset.survey import survey
from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.detector import Labeled
from labelworth.detection.settings import YoloRecipe
from labelworth.sample.bitewings import draw_bitewing
from labelworth.training.store import ImageStore


def radiographs(folder: Path, count: int) -> Dataset:
    if not (folder / "labels.csv").exists():
        write(folder, count, draw_bitewing, box_rows)
    table = pd.read_csv(folder / "labels.csv")
    names, labels = table["image"].drop_duplicates(), table.dropna().drop(columns="patient")
    return survey(folder, names, names, labels.assign(annotator=""))[0]


def main(given) -> None:
    work = given.work / "-".join(map(str, given.images))
    data = radiographs(work / "data", sum(given.images))
    roles = np.repeat(["train", "validation"], given.images)
    recipe = YoloRecipe(
        weights="none", image_size=given.size, epochs=given.epochs, precision=given.precision
    )
    store = ImageStore.of_dataset(data, work / "arrays")
    detector = create_detector(specify(given.model, recipe, data), store, given.fast)
    if given.child:
        number, rows = int(given.child[1]), np.split(np.arange(len(roles)), given.images[:1])
        sides = [Labeled(own, data.boxes.on(own)) for own in rows]
        detector.fit(*sides, number, Clock(number, given.epochs), epochs.checkpoint(number))
        return

    export(data, roles, work)
    shared = {"model": given.model, "imgsz": given.size, "epochs": given.epochs}
    shared |= {"deterministic": False, "close_mosaic": 10 * (given.epochs > 10)}
    commands = {"labelworth": [sys.executable, *sys.argv, "--child", "labelworth"]}
    commands["Ultralytics"] = stock_command(work, given.precision, **shared)
    if given.fast:
        shared["compile"] = "reduce-overhead"
        commands["Ultralytics, compiled"] = stock_command(work, given.precision, **shared)
    rows = epochs.race(commands, given.processes, work)
    step = epochs.bare_step(
        detector.engine, detector._build(), given.size, lambda heads: sum(map(torch.sum, heads[0]))
    )
    grid_epochs = 185 * 300 * 1048 / given.images[0]
    epochs.show(rows, step * given.images[0] / recipe.batch, "185 runs of 300 epochs", grid_epochs)


if __name__ == "__main__":
    options = epochs.parser(__doc__)
    options.add_argument("--model", default="yolov5s")
    options.add_argument("--size", type=int, default=640)
    options.add_argument("--images", type=int, nargs=2, default=[1048, 349])
    main(options.parse_args())
