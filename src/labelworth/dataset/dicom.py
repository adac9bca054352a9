"""DICOM files as a viewer shows them. No field of their header leaves this module."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelworth.dataset.dicom_display import render_pixels
from labelworth.dataset.limits import bounded, check_pixels
from labelworth.dataset.patient_identifiers import normalize_identifier

DICOM_SUFFIXES = frozenset({".dcm", ".dicom", ".ima"})
PATIENT_FIELDS = ("PatientID", "PatientName", "StudyInstanceUID")
"""The first of these that is neither empty nor a placeholder identifies the patient."""
MALFORMED_HEADER = "its header is missing or malformed"


def is_dicom(path: Path) -> bool:
    """By its extension. Scanners also write files with none, or with a number for one."""
    if path.suffix[1:2].isalpha():
        return path.suffix.lower() in DICOM_SUFFIXES
    if path.name.upper() == "DICOMDIR" or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def dicom_size(path: Path) -> tuple[int, int]:
    return _get_size(_read_dataset(path, stop_before_pixels=True))


def dicom_pixels(path: Path) -> NDArray:
    """(H, W) or (H, W, 3) in [0, 1]: rescaled, windowed, and with dense tissue bright."""
    dataset = _read_dataset(path, stop_before_pixels=False)
    _get_size(dataset)
    with _redact_errors("its pixel data is incomplete, corrupt or in an unsupported encoding"):
        stored = dataset.pixel_array
    if not np.isfinite(stored).all():
        raise ValueError("has pixels that are NaN or infinite")
    with _redact_errors("its rescale, window or lookup table is malformed"):
        return render_pixels(stored, dataset)


def first_of_patient(paths: Sequence[Path | None]) -> list[int]:
    """For each file, the position of its patient's first. Other files stand for themselves."""
    first: dict[object, int] = {}
    keys = (_read_patient_key(path) for path in paths)
    return [first.setdefault(key or index, index) for index, key in enumerate(keys)]


def _read_patient_key(path: Path | None) -> tuple[str, str] | None:
    if not path or not is_dicom(path):
        return None
    try:
        header = _read_dataset(path, stop_before_pixels=True)
        with _redact_errors(MALFORMED_HEADER):
            for keyword in PATIENT_FIELDS:
                if identifier := normalize_identifier(header.get(keyword)):
                    return keyword, identifier
    except OSError, ValueError:
        pass  # `describe_images` reports the file
    return None


def _get_size(header: Any) -> tuple[int, int]:
    if "Rows" not in header:
        raise ValueError("is a DICOM file without an image")
    with _redact_errors(MALFORMED_HEADER):
        width, height = int(header.Columns), int(header.Rows)
        frame_count = int(header.get("NumberOfFrames") or 1)
    if frame_count > 1:
        raise ValueError(f"has {frame_count} frames; save each that is labeled as an image")
    check_pixels(width, height)
    return width, height


def _read_dataset(path: Path, stop_before_pixels: bool) -> Any:
    import pydicom

    # The warnings quote header values. A temporary filter would not be thread-safe.
    warnings.filterwarnings("ignore", module=f"pydicom|{__name__}")
    with bounded(path).open("rb") as file, _redact_errors(MALFORMED_HEADER):
        return pydicom.dcmread(file, stop_before_pixels=stop_before_pixels)


@contextmanager
def _redact_errors(reason: str) -> Iterator[None]:
    """Replace any exception with a ValueError that gives `reason`. pydicom's quote the header."""
    try:
        yield
    except Exception:  # pydicom and its decoders raise many unrelated types
        raise ValueError(f"is not a readable DICOM file: {reason}") from None
