import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from labelworth.dataset.images import image_size, open_image

RGB = np.random.default_rng(0).integers(0, [256, 128, 32], (12, 20, 3), dtype=np.uint16)
ENCODINGS = {
    "png": None,
    "tiff": {},
    "big_endian": {"byteorder": ">"},
    "lzw": {"compression": "lzw", "predictor": True},
    "deflate_tiled": {"compression": "zlib", "tile": (16, 16)},
    "planar": {"planarconfig": "separate"},
    "planar_lzw": {"planarconfig": "separate", "compression": "lzw"},
}


def write_image(directory, samples, encoding, orientation=1):
    path = directory / ("image.png" if encoding == "png" else "image.tif")
    if (options := ENCODINGS[encoding]) is None:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        body = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
        chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
        data, header_length = imagecodecs.png_encode(samples), 33
        path.write_bytes(data[:header_length] + chunk + data[header_length:])
        return path
    tifffile.imwrite(
        path,
        np.moveaxis(samples, 2, 0) if "planarconfig" in options else samples,
        photometric="rgb" if samples.shape[2] > 2 else "minisblack",
        extrasamples=None if samples.shape[2] == 3 else ["unassalpha"],
        extratags=[(ExifTags.Base.Orientation, "H", 1, orientation)],
        **options,
    )
    return path


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_color_keeps_the_upper_8_of_the_bits_that_it_uses(tmp_path, encoding, bits):
    samples = ((RGB.astype(int) + 1 << bits - 8) - 1).astype(np.uint16)
    assert np.array_equal(open_image(write_image(tmp_path, samples, encoding)), RGB)


@pytest.mark.parametrize("encoding", ["png", "lzw"])
def test_full_range_color_matches_pillow(tmp_path, encoding):
    samples = np.random.default_rng(0).integers(0, 30000, (12, 20, 3), dtype=np.uint16)
    path = write_image(tmp_path, samples, encoding)
    with Image.open(path) as expected:
        assert open_image(path).tobytes() == expected.tobytes()


def test_a_hot_pixel_does_not_set_the_color_depth(tmp_path):
    samples, expected = RGB << 4, RGB.copy()
    samples[3, 3], expected[3, 3] = 65535, 255
    assert np.array_equal(open_image(write_image(tmp_path, samples, "png")), expected)


@pytest.mark.parametrize("encoding", ["png", "lzw", "planar"])
@pytest.mark.parametrize("opaque", [4095, 65535])
@pytest.mark.parametrize("color", [RGB, np.linspace(0, 255, 240).reshape(12, 20, 1)])
def test_alpha_is_composited_on_white(tmp_path, encoding, opaque, color):
    color = color.astype(np.uint16)
    samples = np.dstack([color << 4, np.full((12, 20), opaque, np.uint16)])
    expected = np.broadcast_to(color, RGB.shape).copy()
    samples[5, :, -1], expected[5] = 0, 255
    assert np.array_equal(open_image(write_image(tmp_path, samples, encoding)), expected)


def test_premultiplied_alpha_is_not_applied_twice(tmp_path):
    samples = np.array([[[32768, 0, 0, 32768]]], np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", extrasamples=["assocalpha"])
    assert open_image(tmp_path / "a.tif").getpixel((0, 0)) == (255, 127, 127)


@pytest.mark.parametrize("encoding", ["png", "tiff", "planar_lzw"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_matches_the_8_bit_image(tmp_path, encoding, orientation):
    expected = open_image(write_image(tmp_path, RGB.astype(np.uint8), "png", orientation))
    path = write_image(tmp_path, RGB << 4, encoding, orientation)
    assert np.array_equal(open_image(path), expected)
    assert image_size(path) == expected.size


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i4", "f4", "f8"])
@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_white_is_zero_is_inverted(tmp_path, dtype, byteorder):
    values = np.array([[0, 55, 255]], dtype)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="miniswhite", byteorder=byteorder)
    assert np.asarray(open_image(tmp_path / "a.tif"))[0, :, 0].tolist() == [255, 200, 0]


@pytest.mark.parametrize("encoding", ["png", "tiff", "deflate_tiled"])
def test_a_truncated_file_is_refused(tmp_path, encoding):
    path = write_image(tmp_path, RGB << 4, encoding)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(ValueError, match="is not a readable"):
        open_image(path)


def test_a_16_bit_stack_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((2, 8, 8), np.uint16), photometric="minisblack")
    with pytest.raises(ValueError, match="several pages"):
        open_image(tmp_path / "a.tif")
