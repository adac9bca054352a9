"""Our mAP against pycocotools', on synthetic boxes: python benchmarks/evaluator.py"""

import timeit

import numpy as np
from coco_reference import coco_map

from labelworth.dataset.boxes import Boxes
from labelworth.detection.metrics import match


def synthetic(images: int, objects: int, guesses: int) -> tuple[Boxes, Boxes]:
    """`objects` true boxes on each image, and `guesses` detections scattered round each."""
    rng, count = np.random.default_rng(0), images * objects
    corner = rng.uniform(0, 600, (count, 2))
    xyxy = np.hstack([corner, corner + rng.uniform(30, 60, (count, 2))])
    truth = Boxes(np.arange(count) // objects, rng.integers(3, size=count), xyxy, np.ones(count))
    near = truth[np.arange(count).repeat(guesses)]
    moved = near.xyxy + rng.uniform(-12, 12, near.xyxy.shape)
    return Boxes(near.image, near.label, moved, rng.random(len(near))), truth


def compare(found: Boxes, truth: Boxes) -> None:
    evaluators = {
        "labelworth": lambda: match(found, truth).mean_ap(),
        "pycocotools": lambda: coco_map(found, truth),
    }
    print(f"{len(found):,} detections, {len(truth):,} boxes")
    for name, evaluate in evaluators.items():
        seconds = min(timeit.repeat(evaluate, number=1, repeat=5))
        print(f"  {name:12}{1000 * seconds:8.1f} ms   mAP50-95 {evaluate()['map50_95']:.6f}")


if __name__ == "__main__":
    compare(*synthetic(images=73, objects=1, guesses=10))
    compare(*synthetic(images=350, objects=13, guesses=10))
