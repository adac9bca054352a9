import numpy as np
import pytest

from labelworth.sample.bitewings import draw_bitewing
from labelworth.sample.cells import CELLS_PER_PATIENT, draw_cell


@pytest.mark.parametrize("index", range(8))
def test_boxes_are_inside_the_image_and_tight_on_the_deposits(index):
    image, boxes = draw_bitewing(0, index, contrast=(0.22, 0.55))
    without_calculus, _ = draw_bitewing(0, index, contrast=(0, 0))
    added = image.astype(int) - without_calculus
    unboxed = added.copy()
    assert len(boxes) <= 5
    for xmin, ymin, xmax, ymax in boxes:
        assert 0 < xmin < xmax < 384
        assert 0 < ymin < ymax < 288
        assert 9 <= xmax - xmin <= 18
        assert 9 <= ymax - ymin <= 18
        deposit = added[ymin:ymax, xmin:xmax]
        assert deposit.max() > 25
        for edge in (deposit[:2], deposit[-2:], deposit[:, :2], deposit[:, -2:]):
            assert edge.max() > 0.15 * deposit.max()
        unboxed[ymin - 1 : ymax + 1, xmin - 1 : xmax + 1] = 0
    assert unboxed.max() < 15


@pytest.fixture(scope="module")
def cells():
    images, labels = zip(*(draw_cell(0, index) for index in range(100)), strict=True)
    return np.stack(images), np.array(labels)


def test_the_dark_area_at_the_centre_grows_with_the_grade(cells):
    images, labels = cells
    dark = (images[:, 32:64, 32:64].mean(axis=-1) < 110).sum(axis=(1, 2))
    normal, low, high = (dark[labels == name].mean() for name in ("superficial", "LSIL", "HSIL"))
    assert normal < low < high


def test_cells_of_one_patient_share_a_cast(cells):
    background = np.quantile(cells[0], 0.95, axis=(1, 2)).reshape(-1, CELLS_PER_PATIENT, 3)
    assert background.mean(axis=1).std(axis=0).mean() > 1.5 * background.std(axis=1).mean()
