"""PNG and TIFF files with more than 8 bits per sample, which Pillow truncates or cannot open."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from labelworth.dataset.intensity import infer_bit_depth, quantize_to_uint8, scale_grayscale
from labelworth.dataset.limits import check_pixels

WHITE_IS_ZERO, BLACK_IS_ZERO, RGB = 0, 1, 2
"""Values of the TIFF tag PhotometricInterpretation."""
ASSOCIATED_ALPHA, UNASSOCIATED_ALPHA = 1, 2
"""Values of the TIFF tag ExtraSamples."""
MAX_SAMPLES_PER_PIXEL = 4
MULTIPLE_PAGES_MESSAGE = "has several pages; save each that is labeled as an image"


def is_multichannel_16_bit_png(image: Image.Image) -> bool:
    """Whether Pillow would keep only the upper byte of each sample of the unloaded `image`."""
    tiles = getattr(image, "tile", ()) if image.format == "PNG" else ()
    return any(tile.args in ("RGB;16B", "RGBA;16B", "LA;16B") for tile in tiles)


def decode_png(path: Path) -> Image.Image:
    """Decode a 16-bit PNG with several channels to 8 bits, without applying its orientation."""
    import imagecodecs

    try:
        samples = imagecodecs.png_decode(path.read_bytes())
    except imagecodecs.PngError as error:
        raise ValueError("is not a readable image") from error
    return _convert_samples(samples, 16, has_alpha=samples.shape[2] in (2, 4))


def read_tiff_header(path: Path) -> tuple[tuple[int, int], int] | None:
    """The stored size and the orientation, or None if `decode_tiff` does not support the file."""
    try:
        with _open_tiff(path) as tiff:
            page = tiff.pages.first
            if not _is_supported(page):
                return None
            size = page.imagewidth, page.imagelength
            orientation = int(page.tags.valueof(ExifTags.Base.Orientation, 1))
    except ValueError:
        return None
    check_pixels(*size)
    return size, orientation


def decode_tiff(path: Path) -> Image.Image:
    """Decode a grayscale or RGB TIFF to 8 bits, without applying its orientation."""
    with _open_tiff(path) as tiff:
        page = tiff.pages.first
        is_stack = len(tiff.pages) > 1 and tiff.pages[1].shape == page.shape
        # The axes are (planar samples, depth, H, W, interleaved samples).
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        photometric = page.tags.valueof(ExifTags.Base.PhotometricInterpretation)
    if is_stack:
        raise ValueError(MULTIPLE_PAGES_MESSAGE)
    samples = np.concatenate(planes, axis=2)
    has_alpha = _has_alpha(page)
    return _convert_samples(
        samples[..., : (3 if photometric == RGB else 1) + has_alpha],
        page.bitspersample,
        has_alpha=has_alpha,
        is_premultiplied=page.extrasamples[:1] == (ASSOCIATED_ALPHA,),
        is_inverted=photometric == WHITE_IS_ZERO,
    )


@contextmanager
def _open_tiff(path: Path) -> Iterator[Any]:
    import tifffile

    try:
        with tifffile.TiffFile(path) as tiff:
            yield tiff
    except Exception as error:  # tifffile and each of its codecs have their own exception types
        raise ValueError(f"is not a readable TIFF image: {error}") from error


def _is_supported(page: Any) -> bool:
    if page.bitspersample <= 8 or page.imagedepth > 1 or 0 in page.shape:
        return False
    if page.samplesperpixel == 1:
        return page.photometric in (WHITE_IS_ZERO, BLACK_IS_ZERO) and page.dtype.kind in "uif"
    if page.dtype.kind != "u" or page.samplesperpixel > MAX_SAMPLES_PER_PIXEL:
        return False
    if page.photometric == RGB:
        return page.samplesperpixel >= 3
    return page.photometric in (WHITE_IS_ZERO, BLACK_IS_ZERO) and _has_alpha(page)


def _has_alpha(page: Any) -> bool:
    if page.extrasamples:
        return page.extrasamples[0] in (ASSOCIATED_ALPHA, UNASSOCIATED_ALPHA)
    return page.photometric == RGB and page.samplesperpixel == 4


def _convert_samples(
    samples: NDArray,
    declared_bits: int,
    *,
    has_alpha: bool,
    is_premultiplied: bool = False,
    is_inverted: bool = False,
) -> Image.Image:
    """Convert (H, W, channels) `samples` to an image of mode L, LA, RGB or RGBA."""
    color, alpha = (samples[..., :-1], samples[..., -1:]) if has_alpha else (samples, None)
    is_gray = color.shape[2] == 1
    bits = infer_bit_depth(color, declared_bits) if has_alpha or not is_gray else declared_bits
    if alpha is not None:
        # With 12-bit color, opaque is 4095 in some files and 65535 in others.
        alpha_bits = bits if bits == declared_bits else infer_bit_depth(alpha, declared_bits)
        alpha = _reduce_to_uint8(alpha, alpha_bits)
    if is_gray:
        gray = (
            color * (255 / alpha.clip(min=1)) if alpha is not None and is_premultiplied else color
        )
        display = scale_grayscale(gray[..., 0], None if alpha is None else alpha[..., 0] == 0)
        pixels = quantize_to_uint8(1 - display if is_inverted else display)
    else:
        pixels = _reduce_to_uint8(color, bits)
    if alpha is None:
        return Image.fromarray(pixels)
    pixels = np.dstack([pixels, alpha])
    if is_premultiplied and not is_gray:
        return Image.frombytes("RGBa", pixels.shape[1::-1], pixels.tobytes()).convert("RGBA")
    return Image.fromarray(pixels)


def _reduce_to_uint8(samples: NDArray, bits: int) -> NDArray:
    return (samples >> (bits - 8)).clip(max=255).astype(np.uint8)
