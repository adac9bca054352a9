"""The transforms with which benchmarks/duplicates.py makes copies."""

from collections.abc import Callable
from io import BytesIO

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance
from scipy import ndimage

type Transform = Callable[[Image.Image, Generator], Image.Image]


def transpose_image(image, rng):
    return image.transpose(Image.Transpose(rng.integers(7)))


def resize_image(image, rng, low=0.5, high=3.0, keep_aspect=True):
    scales = np.exp(rng.uniform(np.log(low), np.log(high), 1 if keep_aspect else 2))
    size = np.round(scales * image.size).astype(int)
    return image.resize(tuple(size), Image.Resampling(rng.integers(6)))


def recompress_image(image, quality, file_format="JPEG"):
    buffer = BytesIO()
    image.save(buffer, file_format, quality=int(quality))
    return Image.open(buffer).convert("RGB")


def adjust_tone(image, rng):
    image = ImageEnhance.Brightness(image).enhance(rng.uniform(0.85, 1.15))
    return ImageEnhance.Contrast(image).enhance(rng.uniform(0.8, 1.2))


def rotate_image(image, rng, fill="black", expand=False, center=None):
    resample = Image.Resampling(rng.choice([0, 2, 3]))
    return image.rotate(rng.uniform(0, 360), resample, expand, center, fillcolor=fill)


def rotate_reflected(image, rng, expand=False):
    angle = rng.uniform(0, 360)
    return Image.fromarray(
        ndimage.rotate(np.asarray(image), angle, reshape=expand, order=1, mode="reflect")
    )


def rotate_off_center(image, rng):
    """The usual OpenCV call rotates about a point half a pixel from the center."""
    return rotate_image(image, rng, center=(image.width / 2 + 0.5, image.height / 2 + 0.5))


def compose_transforms(*transforms: Transform) -> Transform:
    def apply_all(image, rng):
        for transform in transforms:
            image = transform(image, rng)
        return image

    return apply_all


def compress_randomly(image, rng):
    return recompress_image(image, rng.integers(50, 96))


TRANSFORMS: dict[str, Transform] = {
    "quarter turn or mirror": transpose_image,
    "resize 0.5x to 3x": resize_image,
    "resize 0.5x": lambda image, rng: resize_image(image, rng, 0.5, 0.5),
    "resize, new aspect ratio": lambda image, rng: resize_image(image, rng, keep_aspect=False),
    "JPEG 50": lambda image, rng: recompress_image(image, 50),
    "JPEG 20": lambda image, rng: recompress_image(image, 20),
    "WebP 60": lambda image, rng: recompress_image(image, 60, "WEBP"),
    "grayscale": lambda image, rng: image.convert("L").convert("RGB"),
    "brightness and contrast": adjust_tone,
    "rotate, black corners": rotate_image,
    "rotate, white corners": lambda image, rng: rotate_image(image, rng, "white"),
    "rotate, reflected corners": rotate_reflected,
    "rotate, center off by 0.5 px": rotate_off_center,
    "rotate, expanded, black": lambda image, rng: rotate_image(image, rng, "black", True),
    "rotate, expanded, white": lambda image, rng: rotate_image(image, rng, "white", True),
    "turn + resize + JPEG": compose_transforms(transpose_image, resize_image, compress_randomly),
    "turn + 0.5x + JPEG 50": compose_transforms(
        transpose_image, lambda image, rng: recompress_image(resize_image(image, rng, 0.5, 0.5), 50)
    ),
    "mirror + rotate + tone + resize + JPEG": compose_transforms(
        transpose_image, rotate_image, adjust_tone, resize_image, compress_randomly
    ),
    "rotate, expanded + resize + JPEG": compose_transforms(
        lambda image, rng: rotate_image(image, rng, rng.choice(["black", "white"]), True),
        resize_image,
        compress_randomly,
    ),
}

UNSUPPORTED_TRANSFORMS: dict[str, Transform] = {
    "rotate, expanded, reflected": lambda image, rng: rotate_reflected(image, rng, expand=True),
    "crop to 90%": lambda image, rng: image.crop((0, 0, 0.9 * image.width, 0.9 * image.height)),
}
