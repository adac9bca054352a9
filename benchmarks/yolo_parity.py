"""YOLOv5n from scratch, in our loop and in Ultralytics' own trainer: accuracy.

    python benchmarks/yolo_parity.py WORK BCCD

Both train on fold 0 of BCCD's platelet images, at 320 px for 100 epochs, with three seeds, and
pycocotools scores both. Trainings that are already in WORK are not repeated.
"""

import os
import subprocess
import sys
from pathlib import Path

import epochs
import numpy as np
import pandas as pd
from coco_reference import coco_map
from stock_ultralytics import stock_command
from yolo_layout import export

from labelworth.dataset.boxes import Boxes
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.settings import DataSettings
from labelworth.dataset.splits import ROLES, deal, fold_roles
from labelworth.dataset.tables import CORNERS
from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.detector import Labeled
from labelworth.detection.settings import YoloRecipe
from labelworth.study import DETECTION
from labelworth.training.store import ImageStore
from labelworth.workflows.sources import Source, check_sources

SEEDS, FOLDS = (0, 1, 2), 5


def platelets(bccd: Path) -> Dataset:
    only = DataSettings(only_classes=["Platelets"])
    checked = check_sources({DETECTION: Source(bccd)}, None, only, {DETECTION: FOLDS})
    data = checked[DETECTION].raw.data
    return data.only(data.labels["image"])


def train_ours(data: Dataset, roles: np.ndarray, given, seed: int) -> pd.DataFrame:
    recipe = YoloRecipe(
        weights="none", image_size=320, epochs=given.epochs, precision=given.precision
    )
    store = ImageStore.of_dataset(data, given.work / "arrays")
    detector = create_detector(specify("yolov5n", recipe, data), store, given.fast)
    test, validation, train = (np.flatnonzero(roles == role) for role in ROLES)
    sides = [Labeled(rows, data.boxes.on(rows)) for rows in (train, validation)]
    found = detector.detect(detector.restore(detector.fit(*sides, seed, id).weights), test)
    table = pd.DataFrame(found.xyxy, columns=CORNERS)
    return table.assign(image=file_names(data)[found.image], score=found.score)


def file_names(data: Dataset) -> pd.Index:
    return pd.Index([Path(name).name for name in data.images["image"]])


def read_boxes(file: Path, data: Dataset) -> Boxes:
    found = pd.read_csv(file)
    rows = file_names(data).get_indexer(found["image"])
    return Boxes(rows, np.zeros_like(rows), found[CORNERS].to_numpy(), found["score"].to_numpy())


def main(given) -> None:
    data = platelets(given.bccd)
    roles = fold_roles(deal(data.images["group"], FOLDS, 0), 0)
    ours, stock = given.work / "labelworth", given.work / "Ultralytics"
    if given.child:
        found = train_ours(data, roles, given, seed := int(given.child[1]))
        found.to_csv(ours / f"predictions-{seed}.csv", index=False)
        return

    ours.mkdir(parents=True, exist_ok=True)
    export(data, roles, stock)
    commands = {
        ours: [sys.executable, *sys.argv, "--child", "labelworth"],
        stock: stock_command(stock, given.precision, epochs=given.epochs),
    }
    threads = {"OMP_NUM_THREADS": str(max(os.cpu_count() // (2 * len(SEEDS)), 1))}
    options = {"env": os.environ | threads, "stdout": subprocess.DEVNULL}
    processes = [
        subprocess.Popen([*map(str, [*command, seed])], **options)
        for folder, command in commands.items()
        for seed in SEEDS
        if not (folder / f"predictions-{seed}.csv").exists()
    ]
    for process in processes:
        process.wait()

    truth = data.boxes.on(np.flatnonzero(roles == "test"))
    for folder in commands:
        runs = [read_boxes(folder / f"predictions-{seed}.csv", data) for seed in SEEDS]
        scores = pd.DataFrame([coco_map(found, truth) for found in runs], index=SEEDS)
        scores.loc["mean"] = scores.mean()
        print(f"\n{folder.name}\n{scores.round(3)}")


if __name__ == "__main__":
    options = epochs.parser(__doc__)
    options.add_argument("bccd", type=Path)
    options.set_defaults(epochs=100)
    main(options.parse_args())
