"""Copies of images for an external expert: decoded pixels, with no DICOM header or EXIF tag."""

from pathlib import Path
from typing import Any

from labelworth.dataset.images import open_image
from labelworth.formats.names import suffix

PNG = ".png"
_JPEG_OPTIONS = {"quality": 100, "subsampling": 0}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    PNG: {"compress_level": 1},
    ".jpg": _JPEG_OPTIONS,
    ".jpeg": _JPEG_OPTIONS,
    ".webp": {"lossless": True},
    ".bmp": {},
}
"""By suffix, the formats that a browser displays. Any other, such as DICOM, becomes PNG."""


def name_image_copy(directory: Path, name: str) -> str:
    """Return the name for a copy of `directory / name`, distinct from the other images' names."""
    if suffix(name) in _SAVE_OPTIONS:
        return name
    name += PNG
    while (directory / name).exists():
        name += PNG
    return name


def write_image_copy(source: Path, target: Path) -> None:
    """Write the pixels of `source` to `target`, whose name comes from `name_image_copy`."""
    image = open_image(source)
    image.info.clear()
    target.parent.mkdir(parents=True, exist_ok=True)
    image.save(target, **_SAVE_OPTIONS[suffix(target.name)])
