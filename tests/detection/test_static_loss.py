"""The loss for CUDA graphs, against Ultralytics' own."""

import numpy as np
import pytest
import torch

from labelworth.dataset.boxes import Boxes, centres, sides
from labelworth.detection import ultralytics_models
from labelworth.detection.yolo_loss import YoloLoss, heads

SIDE, EPOCH = 96, 3


def random_boxes(count, rng):
    """From one pixel to most of the image. The last of three images has none."""
    corner = rng.uniform(0, SIDE - 2, (count, 2))
    xyxy = np.hstack([corner, corner + np.exp(rng.uniform(0, 4.3, (count, 2)))]).clip(0, SIDE)
    return Boxes(
        np.sort(rng.integers(2, size=count)), rng.integers(3, size=count), xyxy, np.ones(count)
    )


def reference(model, images, boxes):
    criterion = model.init_criterion()
    for _ in range(EPOCH * hasattr(criterion, "update")):
        criterion.update()
    cxcywh = np.hstack([centres(boxes.xyxy), sides(boxes.xyxy)]) / SIDE
    columns = {"batch_idx": boxes.image, "cls": boxes.label, "bboxes": cxcywh}
    targets = {name: torch.tensor(values).float() for name, values in columns.items()}
    return criterion(model(images), targets)[0].sum()


@pytest.mark.parametrize("count", [0, 7, 90])
@pytest.mark.parametrize("name", ["yolov5n", "yolov10n", "yolo26n"])
def test_value_and_gradients_are_ultralytics(name, count):
    torch.manual_seed(0)
    model = ultralytics_models.build(name, classes=3, epochs=10)
    images = torch.rand(3, 3, SIDE, SIDE).contiguous(memory_format=torch.channels_last)
    boxes = random_boxes(count, np.random.default_rng(count))
    weights = [weight for weight in model.parameters() if weight.requires_grad]

    def with_gradients(loss):
        parts = torch.autograd.grad(loss, weights, materialize_grads=True)
        return loss.item(), torch.cat([part.flatten() for part in parts])

    value, gradients = with_gradients(reference(model, images, boxes))
    for static in (False, True):
        loss = YoloLoss(model, SIDE, batch=16, static=static)
        ours, our_gradients = with_gradients(loss(heads(model, images), boxes, EPOCH))
        assert ours == pytest.approx(value, rel=1e-4)
        assert (our_gradients - gradients).norm() < 1e-3 * gradients.norm()
