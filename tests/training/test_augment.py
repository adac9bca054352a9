import numpy as np
import pytest
import torch
from torchvision.transforms.v2 import InterpolationMode
from torchvision.transforms.v2.functional import affine

from labelworth.dataset.boxes import Boxes, centres, sides
from labelworth.training.augment import Augmentation
from labelworth.training.pixels import Pixels
from labelworth.training.store import PADDING, ImageStore, Preparation


@pytest.fixture(scope="module")
def pixels(squares):
    store = ImageStore.of_files([squares.folder / name for name in squares.images["image"]])
    return Pixels(store.array(Preparation(squares.sizes)))


@pytest.mark.parametrize("mosaic", [True, False])
def test_boxes_follow_their_objects(squares, pixels, mosaic):
    rng = np.random.default_rng(0)
    augment = Augmentation(128, mosaic, mirror=True, zoom=0.5, shift=0.1, colour=False)
    images, boxes = augment(
        pixels, squares.sizes, squares.boxes, rng.integers(24, size=(16, 4)), rng
    )
    coloured = (images[:, 0] - images[:, 2]).abs() > 0.9
    boxes = boxes[sides(boxes.xyxy).min(axis=1) > 5]
    assert len(boxes) > 20
    for image, label, xyxy in zip(boxes.image, boxes.label, boxes.xyxy, strict=True):
        x0, y0, x1, y1 = xyxy.round().astype(int)
        assert images[image, [2, 0][label], y0 + 2 : y1 - 2, x0 + 2 : x1 - 2].min() > 0.95
        coloured[image, y0:y1, x0:x1] = False
    assert coloured.sum() < 0.001 * coloured.numel()  # slivers at the edge have no box


def test_with_everything_off_an_image_is_only_centred(squares, pixels):
    augment = Augmentation(128, mosaic=False, mirror=False, zoom=0, shift=0, colour=False)
    tiny = Boxes(np.array([0]), np.array([0]), np.array([[9.0, 9, 10, 10]]), np.ones(1))
    images, boxes = augment(
        pixels, squares.sizes, tiny, np.zeros((1, 4), int), np.random.default_rng()
    )
    expected = torch.from_numpy(pixels.array[0, :96]).permute(2, 0, 1) / 255
    torch.testing.assert_close(images[0, :, 16:112], expected)
    assert boxes.xyxy.tolist() == [[9, 25, 10, 26]]  # a box of one pixel is not dropped


@pytest.mark.parametrize("seed", range(3))
def test_zoom_and_shift_are_torchvisions(squares, pixels, seed):
    """The box says where the image went."""
    augment = Augmentation(128, mosaic=False, mirror=False, zoom=0.5, shift=0.1, colour=False)
    middle = Boxes(np.array([0]), np.array([0]), np.array([[63.0, 63, 65, 65]]), np.ones(1))
    rows, rng = np.zeros((1, 4), int), np.random.default_rng(seed)
    images, moved = augment(pixels, squares.sizes, middle, rows, rng)
    zoom, shift = float(sides(moved.xyxy)[0, 0] / 2), (centres(moved.xyxy)[0] - 64).tolist()
    bare = pixels[rows[:, 0]] - PADDING / 255
    expected = affine(bare, 0, shift, zoom, 0, InterpolationMode.BILINEAR) + PADDING / 255
    torch.testing.assert_close(images, expected, atol=1e-4, rtol=0)
