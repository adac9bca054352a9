import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from labelworth.dataset.images import open_image
from labelworth.dataset.intensity import quantize_to_uint8, scale_grayscale

GRADIENT = np.linspace(1000, 1400, 64 * 64).reshape(64, 64).round()


def scale_to_bytes(values):
    return quantize_to_uint8(scale_grayscale(values)).astype(int)


def scale_min_max(values):
    return 255 * (values - values.min()) / np.ptp(values)


@pytest.mark.parametrize("fill", [-2000, -32768, 65535, 4095, (-32768, 65535)])
@pytest.mark.parametrize("hot_pixel", [False, True])
def test_undeclared_padding_leaves_the_contrast(fill, hot_pixel):
    values = np.pad(GRADIENT, 16, constant_values=fill)
    if hot_pixel:
        values[40, 40] = 60000
    assert len(np.unique(scale_to_bytes(values)[16:-16, 16:-16])) > 200


@pytest.mark.parametrize("step", [1, 4])
@pytest.mark.parametrize("outlier", [65535, -32768])
def test_one_outlier_does_not_change_the_other_pixels(step, outlier):
    values = GRADIENT[::step, ::step].copy()
    expected = scale_min_max(values)
    values[8, 8], expected[8, 8] = outlier, 255 * (outlier > 0)
    assert scale_to_bytes(values) == pytest.approx(expected, abs=0.501)


def test_a_small_saturated_marker_does_not_flatten_anatomy():
    values = np.tile(GRADIENT, (4, 4))
    values[100:105, 100:105] = 65535
    assert len(np.unique(scale_to_bytes(values))) == 256


@pytest.mark.parametrize("noise", [0, 5])
@pytest.mark.parametrize("sign", [1, -1])
def test_small_structures_on_a_flat_background_keep_their_gray_levels(noise, sign):
    values = np.random.default_rng(0).normal(100, noise, (256, 256)).round()
    values[50:54, 50:54], values[90:94, 90:94] = np.arange(3000, 4600, 100).reshape(4, 4), 1500
    expected = scale_min_max(sign * values)
    values[200, 200], expected[200, 200] = 65535, 255 * (sign > 0)
    assert scale_to_bytes(sign * values) == pytest.approx(expected, abs=1)


def test_single_pixel_spots_stay_brighter_than_noise():
    values = np.random.default_rng(0).uniform(90, 110, (256, 256))
    values[50, 50] = values[90, 90] = 3000
    assert np.argwhere(scale_to_bytes(values) > 140).tolist() == [[50, 50], [90, 90]]


@pytest.mark.parametrize("background", [0, 4095])
@pytest.mark.parametrize(("low", "high"), [(20, 4000), (1500, 3000)])
def test_a_true_black_or_saturated_background_is_not_padding(background, low, high):
    anatomy = np.linspace(low, high, 64 * 64).reshape(64, 64)
    values = np.pad(anatomy, 24, constant_values=background)
    assert scale_to_bytes(values) == pytest.approx(scale_min_max(values), abs=0.501)


def test_dicom_png_and_tiff_are_scaled_alike(dicom, tmp_path):
    values = np.pad(GRADIENT, 8, constant_values=4095).astype(np.uint16)
    dicom(tmp_path / "image.dcm", values)
    for name in ("image.png", "image.tif"):
        Image.fromarray(values).save(tmp_path / name)
    for name in ("image.dcm", "image.png", "image.tif"):
        assert np.array_equal(open_image(tmp_path / name).getchannel(0), scale_to_bytes(values))


@given(
    arrays(
        np.int32,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.sampled_from([-32768, -2000, 0, 1, 100, 101, 4095, 65535]),
    )
)
def test_scaling_is_monotonic_and_never_blanks_an_image(values):
    scaled = scale_to_bytes(values).ravel()[values.ravel().argsort()]
    assert (np.diff(scaled) >= 0).all()
    assert np.ptp(scaled) == (255 if np.ptp(values) else 0)
