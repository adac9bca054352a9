"""A data set as Ultralytics' trainer reads it."""

import json
import shutil
from pathlib import Path

import numpy as np

from labelworth.dataset.boxes import centres, sides
from labelworth.dataset.dataset import Dataset


def export(data: Dataset, roles: np.ndarray, folder: Path) -> None:
    """`roles` says of each image whether it is for train, validation or test."""
    boxes = data.boxes
    for row, (name, role) in enumerate(zip(map(Path, data.images["image"]), roles, strict=True)):
        for kind in ("images", "labels"):
            (folder / kind / role).mkdir(parents=True, exist_ok=True)
        shutil.copy(data.folder / name, folder / "images" / role)
        xyxy = boxes.xyxy[boxes.image == row]
        shares = np.hstack([centres(xyxy), sides(xyxy)]) / np.tile(data.sizes[row], 2)
        np.savetxt(folder / "labels" / role / f"{name.stem}.txt", shares, "0" + " %.6f" * 4)
    layout = {"path": str(folder), "train": "images/train", "val": "images/validation"}
    (folder / "data.yaml").write_text(json.dumps(layout | {"names": data.classes}))
