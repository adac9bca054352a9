import numpy as np
import pytest
from PIL import ExifTags, Image
from pydicom import Dataset

from labelworth.dataset.images import image_size, measure_images, open_image
from labelworth.errors import LabelworthError


def greys(path):
    return np.asarray(open_image(path))[0, :, 0].tolist()


@pytest.mark.parametrize("name", ["deep.png", "deep.tif"])
def test_deep_grey_keeps_its_contrast_even_with_a_hot_pixel(tmp_path, name):
    Image.fromarray(np.array([[1000, 2000, 4000]], dtype=np.uint16)).save(tmp_path / name)
    assert greys(tmp_path / name) == [0, 85, 255]
    Image.fromarray(np.array([[*range(4000), 65535]], dtype=np.uint16)).save(tmp_path / name)
    assert greys(tmp_path / name)[-2] > 120


@pytest.mark.parametrize("name", ["turned.jpg", "turned.png", "turned.tif", "turned.webp"])
def test_images_are_turned_upright(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (30, 10)).save(tmp_path / name, exif=exif)
    assert open_image(tmp_path / name).size == image_size(tmp_path / name) == (10, 30)


def test_what_is_transparent_is_white(tmp_path):
    Image.fromarray(np.array([[[9, 9, 9, 255], [9, 9, 9, 0]]], np.uint8)).save(tmp_path / "a.png")
    assert greys(tmp_path / "a.png") == [9, 255]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [0, 51, 102, 255]),
        ({"WindowCenter": 200.5, "WindowWidth": 201}, [0, 0, 128, 255]),
        ({"WindowCenter": [200.5, 9], "WindowWidth": [201, 9]}, [0, 0, 128, 255]),
        (
            {
                "RescaleSlope": 2,
                "RescaleIntercept": -1000,
                "WindowCenter": -699.5,
                "WindowWidth": 301,
            },
            [0, 42, 212, 255],
        ),
    ],
)
@pytest.mark.parametrize("inverted", [False, True])
def test_dicom_is_rescaled_windowed_and_inverted(dicom, tmp_path, fields, expected, inverted):
    kind = "MONOCHROME1" if inverted else "MONOCHROME2"
    dicom(tmp_path / "IM1", [[0, 100, 200, 500]], PhotometricInterpretation=kind, **fields)
    shown = np.array(greys(tmp_path / "IM1"))
    assert (255 - shown if inverted else shown) == pytest.approx(expected, abs=1)
    assert image_size(tmp_path / "IM1") == (4, 1)


def test_a_dicom_table_of_greys_takes_the_windows_place(dicom, tmp_path):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [3, 10, 12])
    table.add_new("LUTData", "US", [0, 4000, 4095])
    dicom(tmp_path / "a.dcm", [[0, 11, 900]], VOILUTSequence=[table])
    assert greys(tmp_path / "a.dcm") == [0, 249, 255]


def test_what_is_no_single_image_or_past_a_limit_is_named(dicom, tmp_path):
    page = Image.new("L", (4, 4))
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page])
    page.save(tmp_path / "preview.tif", save_all=True, append_images=[page.resize((2, 2))])
    Image.fromarray(np.array([[np.nan]], np.float32)).save(tmp_path / "nan.tif")
    dicom(tmp_path / "film.dcm", np.zeros((2, 4, 4)))
    dicom(tmp_path / "huge.dcm", [[0]], Rows=20_000, Columns=20_000)
    (tmp_path / "text.dcm").write_text("no picture")
    Image.new("1", (20_000, 20_000)).save(tmp_path / "huge.png")
    with (tmp_path / "heavy.jpg").open("wb") as sparse:
        sparse.truncate(2**30 + 1)
    with pytest.raises(LabelworthError) as error:
        measure_images(sorted(tmp_path.iterdir()))
    expected = """film.dcm: has 2 frames|heavy.jpg: is larger|huge.dcm: has more|huge.png: has more
        |nan.tif: has pixels that|stack.tif: has several|text.dcm: is not a readable DICOM"""
    lines = str(error.value).splitlines()[1:]
    assert all(own.strip() in line for own, line in zip(expected.split("|"), lines, strict=True))
