"""The DICOM display pipeline (PS3.3 C.11): modality transform, VOI transform and polarity.

pydicom's lookup functions cast indices to the entry type before clipping them, so values outside
a table wrap. They also ignore functional groups.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelworth.dataset.intensity import (
    find_undeclared_padding,
    infer_bit_depth,
    quantize_to_uint8,
    scale_grayscale,
)

PADDING_KEYWORDS = (
    ("PixelPaddingValue", "PixelPaddingRangeLimit"),
    ("FloatPixelPaddingValue", "FloatPixelPaddingRangeLimit"),
    ("DoubleFloatPixelPaddingValue", "DoubleFloatPixelPaddingRangeLimit"),
)


def render_pixels(stored: NDArray, dataset: Any) -> NDArray:
    """Map the `stored` values of a single-frame `dataset` to (H, W) or (H, W, 3) in [0, 1]."""
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return _apply_palette(stored, dataset)
    if stored.ndim == 3:
        return stored / (2 ** infer_bit_depth(stored, dataset.BitsStored) - 1)
    padding = _find_declared_padding(stored, dataset)
    display = _render_grayscale(stored, dataset, padding)
    # MONOCHROME1 files also declare INVERSE. Together they describe one inversion.
    is_inverse = dataset.get("PresentationLUTShape") == "INVERSE"
    if is_inverse or dataset.PhotometricInterpretation == "MONOCHROME1":
        display = 1 - display
    if padding.any():
        display[_select_border_regions(padding)] = 0
    return display


def _render_grayscale(stored: NDArray, dataset: Any, padding: NDArray) -> NDArray:
    """Apply the first VOI transform that leaves contrast, or else scale to the data's range."""
    content = ~padding
    if stored.dtype.itemsize > 1:
        content &= ~np.logical_or(*find_undeclared_padding(stored, content))
    is_constant = _is_constant(stored[content])
    modality = _get_functional_group(dataset, "PixelValueTransformationSequence")
    slope = float(modality.get("RescaleSlope") or 1)
    if tables := list(_read_luts(modality, "ModalityLUTSequence", stored, dataset)):
        values = _apply_lut(stored, *tables[0][:2])
        # A modality LUT replaces the rescale, unless it leaves no contrast.
        if is_constant or not _is_constant(values[content]):
            stored, slope = values, 1
    else:
        values = stored.astype(float) * slope + float(modality.get("RescaleIntercept") or 0)
    for display in _apply_voi_transforms(values, dataset):
        if is_constant or not _is_constant(quantize_to_uint8(display[content])):
            return display
    display = scale_grayscale(stored, padding)
    return display if slope > 0 else 1 - display


def _apply_voi_transforms(values: NDArray, dataset: Any) -> Iterator[NDArray]:
    """Yield `values` in [0, 1] under each VOI LUT, then under each window of positive width."""
    voi = _get_functional_group(dataset, "FrameVOILUTSequence")
    for entries, first_value, bits in _read_luts(voi, "VOILUTSequence", values, dataset):
        yield _apply_lut(values, entries, first_value) / _compute_full_scale(entries, bits)
    centers, widths = (_get_numbers(voi, keyword) for keyword in ("WindowCenter", "WindowWidth"))
    for center, width in zip(centers, widths, strict=False):
        if width > 0:
            yield _apply_window(values, center, width, voi.get("VOILUTFunction"))


def _apply_window(values: NDArray, center: float, width: float, function: str | None) -> NDArray:
    if function == "SIGMOID":
        return (1 + np.tanh(2 * (values - center) / width)) / 2
    if function != "LINEAR_EXACT" and width >= 1:  # LINEAR is undefined for a width below 1
        center, width = center - 0.5, width - 1
    if width == 0:
        return (values > center).astype(float)
    return ((values - center) / width + 0.5).clip(0, 1)


def _apply_palette(stored: NDArray, dataset: Any) -> NDArray:
    from pydicom.pixels import apply_color_lut

    descriptor = dataset.RedPaletteColorLookupTableDescriptor
    first_value = _resolve_first_value(descriptor, stored)
    if "RedPaletteColorLookupTableData" in dataset:
        data = (dataset[f"{c}PaletteColorLookupTableData"].value for c in ("Red", "Green", "Blue"))
        table = np.stack([_read_entries(descriptor, channel, dataset) for channel in data], axis=1)
    else:  # segmented tables, which pydicom expands
        inputs = descriptor[1] + np.arange(descriptor[0] or 2**16)
        table = apply_color_lut(inputs, dataset)[:, :3]
    return _apply_lut(stored, table, first_value) / _compute_full_scale(table, descriptor[2])


def _apply_lut(values: NDArray, entries: NDArray, first_value: int) -> NDArray:
    indices = (values.astype(float).round() - first_value).clip(0, len(entries) - 1)
    return entries[indices.astype(np.intp)]


def _read_luts(
    parent: Any, keyword: str, values: NDArray, dataset: Any
) -> Iterator[tuple[NDArray, int, int]]:
    """Yield the entries, first mapped value and entry bits of each LUT in a sequence."""
    for item in parent.get(keyword) or ():
        descriptor, data = item.get("LUTDescriptor"), item.get("LUTData")
        if descriptor and data is not None:
            entries = _read_entries(descriptor, data, dataset)
            yield entries, _resolve_first_value(descriptor, values), descriptor[2]


def _read_entries(descriptor: Any, data: Any, dataset: Any) -> NDArray:
    """Decode LUT `data` of VR US or OW. 8-bit entries take a word each, or two share one."""
    count = descriptor[0] % 2**16 or 2**16
    if isinstance(data, bytes):
        is_little_endian = dataset.original_encoding[1]
        data = np.frombuffer(data, "<u2" if is_little_endian else ">u2")
    words = np.atleast_1d(data).astype("<u2")
    is_packed = len(words) < count and len(words) == (count + 1) // 2
    return (words.view(np.uint8) if is_packed else words)[:count]


def _resolve_first_value(descriptor: Any, values: NDArray) -> int:
    """The first mapped value, read as signed or unsigned so that the table covers `values`.

    Its VR is absent from implicit VR files, and often wrong after a rescale to negative values.
    """
    count, declared = descriptor[0] % 2**16 or 2**16, int(descriptor[1])
    if 0 <= declared < 2**15:
        return declared
    candidates = (declared, declared + 2**16 if declared < 0 else declared - 2**16)
    return max(candidates, key=lambda v: np.count_nonzero((values >= v) & (values < v + count)))


def _compute_full_scale(entries: NDArray, declared_bits: int) -> int:
    """The entry that maps to white. Many files declare 16 bits for 12-bit entries."""
    used_bits = max(int(entries.max()).bit_length(), 8)
    return 2 ** (declared_bits if 0 <= declared_bits - used_bits <= 1 else used_bits) - 1


def _find_declared_padding(stored: NDArray, dataset: Any) -> NDArray:
    for keywords in PADDING_KEYWORDS:
        if limits := [value for keyword in keywords for value in _get_numbers(dataset, keyword)]:
            if stored.dtype.itemsize == 2:  # the VR, US or SS, may contradict PixelRepresentation
                limits = np.array(limits, int).astype(stored.dtype).tolist()
            padding = (stored >= min(limits)) & (stored <= max(limits))
            if not padding.all():
                return padding
    return np.zeros(stored.shape, bool)


def _select_border_regions(mask: NDArray) -> NDArray:
    """The regions of `mask` that reach the border. Tissue may have the padding value, too."""
    from scipy import ndimage

    labels = ndimage.label(np.pad(mask, 1, constant_values=True))[0]
    return labels[1:-1, 1:-1] == labels[0, 0]


def _get_functional_group(dataset: Any, keyword: str) -> Any:
    """The per-frame item `keyword`, else the shared one, else `dataset` itself."""
    for sequence in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        if (groups := dataset.get(sequence)) and (items := groups[0].get(keyword)):
            return items[0]
    return dataset


def _get_numbers(item: Any, keyword: str) -> list[float]:
    value = item.get(keyword)
    return [] if value in (None, "") else np.atleast_1d(value).astype(float).tolist()


def _is_constant(samples: NDArray) -> bool:
    return bool(samples.min() == samples.max())
