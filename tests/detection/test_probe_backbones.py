import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.detector import Labeled
from labelworth.detection.metrics import match
from labelworth.detection.probe_head import Head
from labelworth.detection.settings import ProbeRecipe
from labelworth.errors import LabelworthError
from labelworth.training.backbones import Backbone
from labelworth.training.store import ImageStore

SWIN, MAMBAOUT, RESNET = "swin_tiny_patch4_window7_224", "mambaout_femto", "resnet18"
TRAIN, VALIDATION, TEST = np.split(np.arange(24), [14, 18])


def create_probe(dataset, backbone, rows=range(24), image_size=128):
    recipe = ProbeRecipe(backbone=backbone, weights="none", epochs=4, image_size=image_size)
    store = ImageStore.of_files([dataset.folder / dataset.images["image"][row] for row in rows])
    return create_detector(specify("probe", recipe, dataset), store)


@pytest.mark.parametrize("backbone", [SWIN, MAMBAOUT])
def test_channels_last_backbones_detect_on_non_square_images(squares, backbone):
    probe = create_probe(squares, backbone)
    splits = (Labeled(rows, squares.boxes.on(rows)) for rows in (TRAIN, VALIDATION))
    weights = probe.fit(*splits, 0, lambda _: None).weights
    # Images of one orientation give a non-square canvas.
    for rows in (TEST[::2], TEST[1::2]):
        predictor = create_probe(squares, backbone, rows)
        detections = predictor.detect(predictor.restore(weights), np.arange(len(rows)))
        detections.image[:] = rows[detections.image]
        assert match(detections, squares.boxes.on(rows)).mean_ap()["map50"] > 0.8


@pytest.mark.parametrize(("backbone", "channels"), [(SWIN, 288), (MAMBAOUT, 144), (RESNET, 192)])
def test_features_change_most_in_the_cell_that_changed(squares, backbone, channels):
    images = torch.full((2, 3, 96, 128), 0.5)
    images[1, 0, 16:24, 104:112] = 1
    features = create_probe(squares, backbone, [0]).extractor(images)
    assert features.shape == (2, 12, 16, channels)
    difference = (features[1] - features[0]).norm(dim=2)
    assert divmod(int(difference.argmax()), 16) == pytest.approx((2, 13), abs=1)


def test_channels_first_features_are_the_pooled_backbone_stages(squares):
    extractor, images = create_probe(squares, RESNET, [0]).extractor, torch.rand(2, 3, 96, 128)
    stages = [functional.adaptive_avg_pool2d(s, (12, 16)) for s in extractor.backbone(images)]
    assert torch.equal(extractor(images), torch.cat(stages, dim=1).permute(0, 2, 3, 1))


@pytest.mark.parametrize("backbone", [SWIN, "sam2_hiera_tiny"])
def test_backbones_that_reject_crops_are_explained_on_the_whole_canvas(squares, backbone):
    probe = create_probe(squares, backbone, [0])
    assert probe.extractor.reach == math.inf
    assert probe.window(np.array([20, 20]), np.array([128, 96])).tolist() == [0, 0, 128, 96]


def test_a_shape_error_in_the_backbone_names_the_setting(squares):
    with pytest.raises(LabelworthError, match=r"72 × 72 pixels(?s:.*)noise\.probe\.image_size"):
        create_probe(squares, "sam2_hiera_tiny", [0]).extractor(torch.rand(1, 3, 72, 72))


@pytest.mark.parametrize("image_size", [128, 384])  # at 384 the channel count is correct, too
def test_a_head_trained_on_misread_features_must_be_retrained(squares, image_size):
    weights = Head(image_size // 4 + image_size // 8, classes=2).state_dict()
    with pytest.raises(LabelworthError, match="Retrain"):
        create_probe(squares, MAMBAOUT, [0], image_size).restore(weights)


def test_an_unmarked_head_on_a_channels_first_backbone_still_loads(squares):
    head = Head(192, classes=2)
    restored = create_probe(squares, RESNET, [0]).restore(head.state_dict())
    assert torch.equal(restored.out.weight, head.out.weight)


@pytest.mark.parametrize(
    ("name", "channels"), [(SWIN, 1440), (MAMBAOUT, 624), ("sam2_hiera_tiny", 1440)]
)
def test_pooled_features_have_one_value_per_channel(name, channels):
    assert Backbone(name, None, 64).pooled(torch.rand(2, 3, 64, 64)).shape == (2, channels)
