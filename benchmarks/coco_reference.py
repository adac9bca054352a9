"""mAP by pycocotools, the reference for the benchmarks and the tests."""

import contextlib
import io

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from labelworth.dataset.boxes import Boxes, areas, sides


def coco_map(found: Boxes, truth: Boxes) -> dict[str, float]:
    both = Boxes.join([found, truth])
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_as_coco(truth, both), _as_coco(found, both), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, np.inf]], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    precision = np.ma.masked_less(evaluation.eval["precision"], 0)  # -1: a class without boxes
    return {"map50": float(precision[0].mean()), "map50_95": float(precision.mean())}


def _as_coco(boxes: Boxes, both: Boxes) -> COCO:
    columns = {
        "id": np.arange(len(boxes)) + 1,
        "image_id": boxes.image,
        "category_id": boxes.label,
        "bbox": np.hstack([boxes.xyxy[:, :2], sides(boxes.xyxy)]),
        "area": areas(boxes.xyxy),
        "score": boxes.score,
        "iscrowd": np.zeros(len(boxes), dtype=int),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in np.unique(both.image).tolist()],
        "categories": [{"id": number} for number in np.unique(both.label).tolist()],
        "annotations": [dict(zip(columns, row, strict=True)) for row in rows],
    }
    coco.createIndex()
    return coco
