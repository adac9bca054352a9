"""Train with Ultralytics' own trainer. With test images it writes their boxes, else it is timed.

Other benchmarks run this in a process of its own: python stock_ultralytics.py FOLDER JSON SEED
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import matplotlib
import pandas as pd
import torch
from meeting import Clock


def stock_command(folder: Path, precision: str, **options) -> list:
    """All but the seed."""
    amp = "bf16" if precision == "bfloat16" else False
    return [sys.executable, __file__, folder, json.dumps(options | {"amp": amp})]


def main(folder: Path, seed: int, scratch: Path, model: str = "yolov5n", **options) -> None:
    (scratch / "Ultralytics").mkdir()
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=str(scratch))
    # With a font in place the trainer does not try to download one.
    font = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf"
    shutil.copy(font, scratch / "Ultralytics/Arial.ttf")

    from ultralytics import YOLO, settings

    settings.update(
        {name: False for name in ("sync", "mlflow", "dvc", "raytune") if name in settings}
    )
    model, tested = YOLO(f"{model}.yaml"), folder / "images/test"
    recipe = {"imgsz": 320, "epochs": 100, "batch": 16, "optimizer": "SGD", "lr0": 0.01} | options
    threads = int(os.environ["OMP_NUM_THREADS"])  # left alone, it spares one of two cores
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(threads))
    if not tested.exists():
        model.add_callback("on_fit_epoch_end", Clock(seed, recipe["epochs"]))
        model.add_callback("on_train_start", lambda trainer: vars(trainer).update(final_eval=list))
    fixed = {"patience": 100, "pretrained": False, "cache": "ram", "plots": False}
    model.train(
        data=folder / "data.yaml", project=scratch, seed=seed, workers=threads, **fixed, **recipe
    )
    if tested.exists():
        rows = [
            (Path(result.path).name, *box)
            for result in model.predict(tested, imgsz=recipe["imgsz"], conf=0.001, verbose=False)
            for box in result.boxes.data.tolist()
        ]
        columns = ["image", "xmin", "ymin", "xmax", "ymax", "score", "class"]
        pd.DataFrame(rows, columns=columns).to_csv(folder / f"predictions-{seed}.csv", index=False)


if __name__ == "__main__":
    work, given, number = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir=work) as own:
        main(Path(work).resolve(), int(number), Path(own).resolve(), **json.loads(given))
