"""Image files as people see them: upright, 8-bit RGB."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from labelworth.dataset import high_bit_depth
from labelworth.dataset.dicom import DICOM_SUFFIXES, dicom_pixels, dicom_size, is_dicom
from labelworth.dataset.intensity import quantize_to_uint8, scale_grayscale
from labelworth.dataset.limits import MAX_PIXELS, bounded, check_pixels
from labelworth.errors import refuse
from labelworth.progress import progress

PLAIN_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
IMAGE_SUFFIXES = PLAIN_SUFFIXES | DICOM_SUFFIXES
AT_A_TIME = 16
"""Images that a thread takes."""
_SIDEWAYS = {5, 6, 7, 8}  # the EXIF orientations that swap width and height

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # below that, Pillow would warn of ordinary large images


def open_image(path: Path) -> Image.Image:
    """Decode an image. An OSError or ValueError says why it cannot be."""
    if is_dicom(path):
        return Image.fromarray(quantize_to_uint8(dicom_pixels(path))).convert("RGB")
    with _read_header(path) as header:
        image = _decode_upright(path, header)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def image_size(path: Path) -> tuple[int, int]:
    """Width and height of `open_image(path)`, from the header."""
    if is_dicom(path):
        return dicom_size(path)
    with _read_header(path) as header:
        return header.size


def decoders() -> ThreadPoolExecutor:
    """Threads to open images with. Each holds one at its full size."""
    return ThreadPoolExecutor(min(os.process_cpu_count() or 1, 8))


def describe_images[Fact](
    folder: Path, names: Sequence[str | Path], describe: Callable[[Image.Image], Fact]
) -> list[Fact]:
    """Every image is decoded, so that one error can name all that are broken."""

    def look(start: int) -> list[Fact]:
        facts = []
        for row, name in enumerate(names[start : start + AT_A_TIME], start):
            try:
                facts.append(describe(open_image(folder / name)))
            except (OSError, ValueError) as error:
                reasons[row] = f"{name}: {getattr(error, 'strerror', None) or error}"
            advance(1)
        return facts

    reasons: dict[int, str] = {}
    with progress("Checking images", len(names)) as advance, decoders() as threads:
        facts = [*chain.from_iterable(threads.map(look, range(0, len(names), AT_A_TIME)))]
    problems = [reasons[row] for row in sorted(reasons)]
    refuse("These images cannot be read. Replace them, or remove them and their labels:", problems)
    return facts


def measure_images(paths: Sequence[Path]) -> NDArray:
    """(images, 2): width and height."""
    return np.array(describe_images(Path(), paths, lambda image: image.size), int).reshape(-1, 2)


class _Header(NamedTuple):
    size: tuple[int, int]
    """Width and height after `orientation` is applied."""
    orientation: int
    image: Image.Image | None
    """The unloaded Pillow image, or None for a TIFF that `high_bit_depth` decodes."""


@contextmanager
def _read_header(path: Path) -> Iterator[_Header]:
    try:
        with _open_with_pillow(path) as image:
            yield _parse_header(path, image)
    except Image.DecompressionBombError:
        check_pixels(MAX_PIXELS, 2)
    except SyntaxError as error:
        raise ValueError("is not a readable image") from error


def _open_with_pillow(path: Path) -> AbstractContextManager[Image.Image | None]:
    try:
        return Image.open(bounded(path))
    except UnidentifiedImageError:  # includes valid TIFFs, such as 16-bit grayscale with alpha
        return nullcontext()


def _parse_header(path: Path, image: Image.Image | None) -> _Header:
    needs_tifffile = image is None or _is_high_bit_depth_tiff(image)
    if needs_tifffile and (tiff_header := high_bit_depth.read_tiff_header(path)):
        size, orientation = tiff_header
        if image is not None:  # Pillow also reads the orientation from XMP
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        return _Header(size[::-1] if orientation in _SIDEWAYS else size, orientation, None)
    if image is None:
        raise ValueError("is not a readable image")
    check_pixels(*image.size)
    # PNG's own `getexif` decodes the pixels, and TIFF's size is upright already.
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    is_transposed = orientation in _SIDEWAYS and image.format != "TIFF"
    return _Header(image.size[::-1] if is_transposed else image.size, orientation, image)


def _is_high_bit_depth_tiff(image: Image.Image) -> bool:
    tags = getattr(image, "tag_v2", {})
    return max(tags.get(ExifTags.Base.BitsPerSample, (1,))) > 8


def _decode_upright(path: Path, header: _Header) -> Image.Image:
    """Decode to 8 bits per sample, and apply the orientation."""
    stored = header.image
    if stored is None:
        return _apply_orientation(high_bit_depth.decode_tiff(path), header.orientation)
    if high_bit_depth.is_multichannel_16_bit_png(stored):
        return _apply_orientation(high_bit_depth.decode_png(path), header.orientation)
    if stored.format == "TIFF" and getattr(stored, "n_frames", 1) > 1:
        _refuse_stack(stored)
    image = ImageOps.exif_transpose(stored)
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(quantize_to_uint8(scale_grayscale(np.asarray(image))))
    return image


def _apply_orientation(image: Image.Image, orientation: int) -> Image.Image:
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return ImageOps.exif_transpose(image)


def _refuse_stack(image: Image.Image) -> None:
    """Further pages of a TIFF are slices, unless they are smaller: then they are previews."""
    size = image.size
    image.seek(1)
    if image.size == size:
        raise ValueError(high_bit_depth.MULTIPLE_PAGES_MESSAGE)
    image.seek(0)
