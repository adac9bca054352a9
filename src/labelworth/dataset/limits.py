"""What is refused at once, because it would only fill the memory. All are far above real data."""

from pathlib import Path

MAX_PIXELS = 150_000_000
"""Of one image. A mammogram has a tenth of this."""
MAX_BYTES = 2**30
"""Of one image or label file, and of a workbook once it is unpacked."""
MAX_DEPTH = 40
"""Folders within folders."""


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"has more than {MAX_PIXELS:,} pixels; cut it into tiles")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES / 2**30:g} GiB; split it")


def bounded(path: Path) -> Path:
    check_bytes(path.stat().st_size)
    return path
