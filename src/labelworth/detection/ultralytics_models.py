"""Ultralytics' architectures, losses and weights. The only module that imports it."""

import os
from pathlib import Path
from typing import Any

import pooch
import torch
from PIL import Image

from labelworth.errors import LabelworthError
from labelworth.training.weights import CACHE, PRETRAINED, local_file, unavailable

KEY = "noise.yolo.weights"
RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"

# Left alone, the import looks up hosts, writes to the user's own Ultralytics settings, may
# install packages, limits this process and its children to one thread, and replaces Pillow's
# `open` with one that installs a decoder on a bad file.
CACHE.mkdir(parents=True, exist_ok=True)
os.environ.update(
    YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=str(CACHE)
)
os.environ.setdefault("OMP_NUM_THREADS", str(torch.get_num_threads()))
_pillow_open = Image.open

from ultralytics.cfg import get_cfg  # noqa: E402
from ultralytics.nn.tasks import DetectionModel, torch_safe_load  # noqa: E402
from ultralytics.utils.metrics import bbox_iou  # noqa: E402

Image.open = _pillow_open


def checkpoint_file(name: str, weights: str) -> Path | None:
    """The checkpoint that a `weights` setting stands for. COCO weights are downloaded once."""
    if weights != PRETRAINED:
        return local_file(weights)
    file = f"{name}u.pt" if name.startswith("yolov5") else f"{name}.pt"
    try:
        return Path(pooch.retrieve(f"{RELEASE}/{file}", None, fname=file, path=CACHE / "weights"))
    except OSError as error:
        raise unavailable(name, error) from error


def build(name: str, classes: int, epochs: int) -> Any:
    """An untrained model, whose `loss` has Ultralytics' default gains."""
    model: Any = DetectionModel(f"{name}.yaml", nc=classes, verbose=False)
    model.args = get_cfg(overrides={"epochs": epochs})
    return model


def complete_iou(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """Of xyxy boxes (..., 4), broadcast against each other."""
    return bbox_iou(first, second, xywh=False, CIoU=True).squeeze(-1)


def start_from(model: Any, name: str, file: Path) -> None:
    """Load a checkpoint. Only the class branch may differ: the rest loads whole or not at all."""
    try:
        checkpoint, _ = torch_safe_load(str(file.resolve()), safe_only=True)
        stored = (checkpoint.get("ema") or checkpoint["model"]).float().state_dict()
    except Exception as error:  # a foreign file can fail in any way
        raise LabelworthError(f"{KEY} is not an Ultralytics checkpoint: {error}") from error
    wanted: dict[str, torch.Tensor] = model.state_dict()
    fitting = {k: v for k, v in stored.items() if k in wanted and v.shape == wanted[k].shape}
    head = f"model.{len(model.model) - 1}."
    missing = [k for k in wanted if k not in fitting and not (k.startswith(head) and "cv3" in k)]
    if missing:
        raise LabelworthError(
            f"{KEY} is not a checkpoint of {name}: {len(missing)} of its {len(wanted)} tensors "
            "are missing or of another shape. Set noise.detector to the checkpoint's model."
        )
    model.load_state_dict(fitting, strict=False)
