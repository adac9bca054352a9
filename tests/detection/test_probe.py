from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from labelworth.dataset.boxes import areas
from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.detector import Labeled
from labelworth.detection.metrics import match
from labelworth.detection.probe_features import FeatureMaps
from labelworth.detection.probe_head import Head
from labelworth.detection.settings import ProbeRecipe, probe_image_size
from labelworth.noise.variants import corrupt
from labelworth.training.store import ImageStore

TRAIN, VALIDATION, TEST = np.split(np.arange(24), [14, 18])


@pytest.fixture(scope="module")
def probe(squares, tmp_path_factory):
    spec = specify("probe", ProbeRecipe(epochs=3, image_size=160), squares)
    return create_detector(spec, ImageStore.of_dataset(squares, tmp_path_factory.mktemp("arrays")))


def find(probe, boxes, seed=0):
    sides = (Labeled(rows, boxes.on(rows)) for rows in (TRAIN, VALIDATION))
    return probe.detect(probe.restore(probe.fit(*sides, seed, lambda _: None).weights), TEST)


def test_it_finds_two_classes_on_images_of_two_shapes(probe, squares):
    assert match(find(probe, squares.boxes), squares.boxes.on(TEST)).mean_ap()["map50"] > 0.9


def test_it_learns_the_size_that_it_is_shown(probe, squares):
    found = find(probe, squares.with_labels(corrupt(squares, "consistent", 3).labels).boxes)
    ratio = np.median(areas(found.xyxy[found.score > 0.5])) / np.median(areas(squares.boxes.xyxy))
    assert 2.3 < ratio < 3.5


def test_the_seed_alone_decides_a_run(probe, squares):
    first, other, again = (find(probe, squares.boxes, seed).score for seed in (0, 1, 0))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_single_cells_get_the_answers_of_the_whole_map():
    maps = FeatureMaps(np.random.default_rng(0).normal(size=(2, 2, 3, 4, 5)).astype(np.float16))
    head = Head(5, classes=2)
    whole = head(maps.maps.float()).flatten(0, 2)
    torch.testing.assert_close(head.at_cells(*maps.patches(np.arange(48))), whole)


@pytest.mark.parametrize(("side", "expected"), [(15, 1504), (60, 512), (300, 128)])
def test_the_input_size_follows_the_boxes(squares, side, expected):
    images = squares.images.assign(width=1500, height=1100)
    labels = pd.DataFrame(squares.labels).assign(xmin=0, ymin=0, xmax=side, ymax=side)
    assert probe_image_size(replace(squares, images=images, labels=labels)) == expected


@pytest.mark.parametrize(("count", "expected"), [(10, 1504), (1, 128)])
def test_a_rare_class_decides_the_input_size_and_a_stray_box_does_not(squares, count, expected):
    images = squares.images.assign(width=1500, height=1100)
    labels = pd.concat([squares.labels] * 10, ignore_index=True)
    labels = labels.assign(xmin=0, ymin=0, xmax=300, ymax=300, **{"class": "red"})
    labels.loc[: count - 1, ["class", "xmax", "ymax"]] = "blue", 15, 15
    assert probe_image_size(replace(squares, images=images, labels=labels)) == expected
