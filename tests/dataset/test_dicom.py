import numpy as np
import pytest
from pydicom import Dataset, uid
from pydicom.pixels import apply_windowing

from labelworth.dataset.dicom import first_of_patient
from labelworth.dataset.images import open_image

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
RAMP = np.linspace(0, 255, 256)


def create_item(**fields):
    item = Dataset()
    item.update(fields)
    return item


def create_lut(entries, first_value, bits, vr="US"):
    item, entries = Dataset(), np.round(entries).astype("<u2")
    descriptor = [len(entries) % 2**16, first_value, bits]
    item.add_new("LUTDescriptor", "SS" if first_value < 0 else "US", descriptor)
    if vr == "packed":
        item.add_new("LUTData", "OW", entries.astype(np.uint8).tobytes())
    else:
        item.add_new("LUTData", vr, entries.tobytes() if vr == "OW" else entries.tolist())
    return item


@pytest.fixture
def decode(tmp_path):
    """Write a DICOM file and return its decoded pixels, one channel if it is grayscale."""

    def write_and_decode(values, dtype=np.uint16, *, implicit=False, elements=(), **fields):
        values = np.atleast_2d(values).astype(dtype)
        dataset = create_item(SOPClassUID=uid.SecondaryCaptureImageStorage)
        photometric = "RGB" if values.ndim == 3 else "MONOCHROME2"
        dataset.set_pixel_data(values, photometric, 8 * values.itemsize)
        dataset.update(fields)
        for element in elements:
            dataset.add_new(*element)
        if implicit:
            dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        dataset.save_as(tmp_path / "image.dcm", enforce_file_format=True)
        pixels = np.asarray(open_image(tmp_path / "image.dcm")).astype(int)
        return (pixels[..., 0] if "MONO" in dataset.PhotometricInterpretation else pixels).squeeze()

    return write_and_decode


@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize("first_value", [0, 100, -2048])
@pytest.mark.parametrize(
    ("bits", "vr"), [(8, "US"), (8, "OW"), (8, "packed"), (12, "US"), (12, "OW"), (16, "OW")]
)
def test_voi_lut_maps_and_clamps(decode, bits, vr, first_value, implicit):
    lut = create_lut(np.linspace(0, 1, 4096) ** 2 * (2**bits - 1), first_value, bits, vr)
    values = first_value + np.array([-500, 0, 1024, 2048, 4095, 9000])
    pixels = decode(values, np.int16, implicit=implicit, VOILUTSequence=[lut])
    assert pixels == pytest.approx([0, 0, 16, 64, 255, 255], abs=1)


def test_descriptor_count_zero_means_65536_entries(decode):
    lut = create_lut(np.arange(2**16)[::-1], 0, 16, "OW")
    assert decode([0, 16384, 65535], VOILUTSequence=[lut]).tolist() == [255, 191, 0]


def test_12_bit_entries_declared_as_16_bit_reach_white(decode):
    lut = create_lut(np.arange(4096), 0, 16)
    assert decode([0, 1024, 4095], VOILUTSequence=[lut]).tolist() == [0, 64, 255]


@pytest.mark.parametrize("implicit", [False, True])
def test_rescale_precedes_a_lut_with_a_negative_first_value(decode, implicit):
    fields = {"RescaleSlope": 2, "RescaleIntercept": -1000}
    lut = create_lut(RAMP, -100, 8)
    pixels = decode([0, 460, 500, 900], implicit=implicit, VOILUTSequence=[lut], **fields)
    assert pixels.tolist() == [0, 20, 100, 255]


def test_modality_lut_precedes_the_window(decode):
    fields = {"WindowCenter": 2048, "WindowWidth": 4096}
    lut = create_lut(np.linspace(0, 4095, 1001), -500, 12, "OW")
    pixels = decode([-32000, -300, 500, 32767], np.int16, ModalityLUTSequence=[lut], **fields)
    assert pixels.tolist() == [0, 51, 255, 255]


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
@pytest.mark.parametrize("width", [1, 6, 100])
def test_window_functions_match_pydicom(decode, function, width):
    fields = {"WindowCenter": [90, 9], "WindowWidth": [width, 9], "VOILUTFunction": function}
    reference = create_item(
        PhotometricInterpretation="MONOCHROME2", BitsStored=8, PixelRepresentation=0, **fields
    )
    assert decode(RAMP, **fields) == pytest.approx(apply_windowing(RAMP, reference), abs=0.501)


@pytest.mark.parametrize(
    ("photometric", "shape", "expected"),
    [
        ("MONOCHROME2", "IDENTITY", [0, 255]),
        ("MONOCHROME2", "INVERSE", [255, 0]),
        ("MONOCHROME1", "INVERSE", [255, 0]),
    ],
)
def test_polarity_is_inverted_at_most_once(decode, photometric, shape, expected):
    pixels = decode([5, 900], PhotometricInterpretation=photometric, PresentationLUTShape=shape)
    assert pixels.tolist() == expected


def test_negative_slope_inverts_an_image_without_a_window(decode):
    assert decode([0, 100, 500], RescaleSlope=-1, RescaleIntercept=0).tolist() == [255, 204, 0]


@pytest.mark.parametrize("group", ["Shared", "PerFrame"])
def test_functional_groups_supply_rescale_and_window(decode, group):
    item = create_item(
        PixelValueTransformationSequence=[create_item(RescaleSlope=1, RescaleIntercept=-1024)],
        FrameVOILUTSequence=[create_item(WindowCenter=128, WindowWidth=256)],
    )
    fields = {f"{group}FunctionalGroupsSequence": [item], "NumberOfFrames": 1}
    assert decode([0, 1034, 1224, 4000], **fields).tolist() == [0, 10, 200, 255]


@pytest.mark.parametrize(
    "fields",
    [
        {"WindowCenter": 30000, "WindowWidth": 10},
        {"WindowCenter": 100, "WindowWidth": 0},
        {"WindowCenter": "", "WindowWidth": 10},
        {"WindowCenter": [30000, 1128], "WindowWidth": [10, 256]},
        {"VOILUTSequence": [create_lut(RAMP, 0, 8)]},
        {"ModalityLUTSequence": [create_lut([7], 0, 16)]},
        {"RescaleSlope": 0, "RescaleIntercept": 0},
    ],
)
def test_a_transform_that_blanks_the_image_is_skipped(decode, fields):
    assert decode(1000 + RAMP, **fields).tolist() == RAMP.tolist()


def test_padding_does_not_hide_that_a_window_blanks_the_image(decode):
    values = np.pad(1000 + RAMP.reshape(16, 16), 4, constant_values=-2000)
    assert len(np.unique(decode(values, np.int16, WindowCenter=40, WindowWidth=80))) > 200


@pytest.mark.parametrize(
    ("fill", "elements"),
    [
        (900, [("PixelPaddingValue", "SS", 900)]),
        (1400, [("PixelPaddingValue", "SS", 1400)]),
        (-2000, [("PixelPaddingValue", "US", 63536)]),
        ((10, 500), [("PixelPaddingValue", "SS", 600), ("PixelPaddingRangeLimit", "SS", 0)]),
    ],
)
def test_declared_padding_is_black_and_outside_the_range(decode, fill, elements):
    values = np.pad(1000 + RAMP.reshape(16, 16), 4, constant_values=fill)
    pixels = decode(values, np.int16, elements=elements)
    assert np.array_equal(pixels, np.pad(RAMP.reshape(16, 16), 4))


def test_interior_pixels_with_the_padding_value_are_kept(decode):
    values = RAMP.reshape(16, 16)
    assert np.array_equal(decode(values, elements=[("PixelPaddingValue", "US", 120)]), values)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_color_is_scaled_by_the_bits_that_it_uses(decode, bits):
    values = np.array([[[1, 0.4, 0.2]]]) * (2**bits - 1)
    assert decode(values) == pytest.approx([255, 102, 51], abs=1)


def test_dark_8_bit_color_is_unchanged(decode):
    assert decode([[[15, 7, 0]]], np.uint8).tolist() == [15, 7, 0]


def test_palette_clamps_values_outside_its_table(decode):
    elements = []
    for color, entries in {"Red": RAMP, "Green": RAMP[::-1], "Blue": 0 * RAMP}.items():
        elements.append((f"{color}PaletteColorLookupTableDescriptor", "US", [256, 0, 8]))
        elements.append((f"{color}PaletteColorLookupTableData", "OW", bytes(entries.astype("u1"))))
    pixels = decode([10, 256], elements=elements, PhotometricInterpretation="PALETTE COLOR")
    assert pixels.tolist() == [[10, 245, 0], [255, 0, 0]]


def test_errors_quote_no_header_value(decode):
    with pytest.raises(ValueError, match="not a readable DICOM") as error:
        decode([0, 1], PhotometricInterpretation="SECRET")
    assert "SECRET" not in str(error.value)
    assert error.value.__suppress_context__


@pytest.fixture
def group_files(dicom, tmp_path):
    def write_and_group(keyword, values, studies, **fields):
        paths = [tmp_path / f"{index}.dcm" for index in range(len(values))]
        for path, value, study in zip(paths, values, studies, strict=True):
            dicom(path, [[0]], StudyInstanceUID=f"1.2.{study}", **{keyword: value}, **fields)
        return first_of_patient(paths)

    return write_and_group


@pytest.mark.parametrize("keyword", ["PatientID", "PatientName"])
@pytest.mark.parametrize(
    "placeholder",
    [
        *("", " ", "^^^^", "-", "***", "0", "000000", "000-00", "999999", "XXXX", "N/A", "None"),
        *("Anonymous", "ANON^ANON", "Anonymized^^", "Unknown", "removed", "De-identified"),
        *("Anonymous Patient", "NO_NAME", "Doe^John", "Last^First"),
    ],
)
def test_placeholders_fall_through_to_the_study(group_files, keyword, placeholder):
    assert group_files(keyword, [placeholder] * 3, [1, 2, 1]) == [0, 1, 0]


@pytest.mark.parametrize(
    "names",
    [
        ["Anon^017", "Anon^018", "ANON^017^^^"],
        ["Anon^000", "Anon^001", "Anon^000"],
        ["山田^太郎", "山田^花子", "山田^太郎"],
    ],
)
def test_a_placeholder_id_falls_through_to_the_name(group_files, names):
    fields = {"PatientID": "0", "SpecificCharacterSet": "ISO_IR 192"}
    assert group_files("PatientName", names, [1, 2, 3], **fields) == [0, 1, 0]


def test_ids_ignore_only_case_and_surrounding_spaces(group_files):
    ids = ["P01", " p01 ", "P1", "1-11", "11-1"]
    assert group_files("PatientID", ids, range(5)) == [0, 0, 2, 3, 4]
