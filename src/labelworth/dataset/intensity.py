"""Display ranges for images that have more than 8 bits per sample and declare no window."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

OUTLIER_FRACTION = 0.001
"""Fraction of the pixels at each end of the histogram that can be outliers."""
PADDING_MARGIN = 1 / 8
"""Distance kept between undeclared padding and the content, relative to the content's range."""
MAX_NOISE_CORRELATION = 0.5
"""Below this correlation between adjacent pixels, an image is a background with noise."""
MAX_HOT_PIXELS = 3
"""Outliers that are tolerated even where `OUTLIER_FRACTION` is less than one pixel."""
MIN_PIXELS_PER_OUTLIER = 16


def scale_grayscale(values: NDArray, padding: NDArray | None = None) -> NDArray:
    """Map (H, W) `values` linearly to [0, 1], clipping padding and outliers.

    `padding` masks the pixels that the file declares not to be part of the image.
    """
    values = values.astype(np.result_type(values.dtype, np.float32))
    if not np.isfinite(values).all():
        raise ValueError("has pixels that are NaN or infinite")
    valid = np.ones(values.shape, bool) if padding is None or padding.all() else ~padding
    dark_padding, bright_padding = find_undeclared_padding(values, valid)
    content = valid & ~dark_padding & ~bright_padding
    low, high = _compute_trimmed_range(values[content])
    black = -_compute_upper_limit(-values, content, -high, -low)
    white = _compute_upper_limit(values, content, low, high)
    margin = PADDING_MARGIN * (white - black)
    if dark_padding.any():
        black = max(black - margin, float(values[dark_padding].max()))
    if bright_padding.any():
        white = min(white + margin, float(values[bright_padding].min()))
    if black == white and values.min() < black:  # constant content above its declared padding
        black = float(values.min())
    return ((values - black) / (white - black or 1)).clip(0, 1)


def find_undeclared_padding(values: NDArray, valid: NDArray) -> tuple[NDArray, NDArray]:
    """Masks of the dark and the bright padding among the `valid` pixels.

    Padding is one extreme value that reaches the image border and is separated from all content
    by a gap in the histogram. A true black or saturated background has no such gap.
    """
    border = np.concatenate([values[[0, -1]].ravel(), values[1:-1, [0, -1]].ravel()])
    samples = values[valid]
    low, high = _compute_trimmed_range(samples)
    has_dark, has_bright = (np.count_nonzero(border == limit) > 2 for limit in (low, high))
    if has_dark:
        samples = samples[samples > low]
    if has_bright:
        samples = samples[samples < high]
    if not samples.size or not (has_dark or has_bright):
        return np.zeros_like(valid), np.zeros_like(valid)
    content_low, content_high = _compute_trimmed_range(samples)
    spread, fraction = content_high - content_low, samples.size / np.count_nonzero(valid)
    has_dark &= _is_padding(low, content_low - low, spread, fraction)
    has_bright &= _is_padding(high, high - content_high, spread, fraction)
    return valid & (values <= low) & has_dark, valid & (values >= high) & has_bright


def infer_bit_depth(samples: NDArray, declared_bits: int) -> int:
    """The smallest of 8, 10, 12, ..., `declared_bits` that holds all but a few hot pixels.

    `samples` is (H, W, channels). One depth for all channels preserves the color balance.
    """
    if declared_bits <= 8:
        return declared_bits
    brightest = samples.max(axis=2).ravel()
    index = -1 - min(brightest.size // MIN_PIXELS_PER_OUTLIER, MAX_HOT_PIXELS)
    peak = int(np.partition(brightest, index)[index] or brightest.max())
    return next((bits for bits in range(8, declared_bits, 2) if peak < 2**bits), declared_bits)


def quantize_to_uint8(values: NDArray) -> NDArray:
    """Map [0, 1] to the nearest of 0, ..., 255."""
    return (255 * values.clip(0, 1)).round().astype(np.uint8)


def _is_padding(value: float, gap: float, spread: float, content_fraction: float) -> bool:
    """Whether `value`, at distance `gap` from content of range `spread`, is padding.

    Negative values and the 16-bit maxima are the usual fill values. Any other value, such as 0,
    is more often a true background, so it takes a wider gap and a larger `content_fraction`.
    """
    is_fill_value = value < 0 or value in (2**15 - 1, 2**16 - 1)
    min_gap, min_fraction = (PADDING_MARGIN, 0.05) if is_fill_value else (3, 0.2)
    return 0 < min_gap * spread < gap and content_fraction >= min_fraction


def _compute_trimmed_range(samples: NDArray) -> tuple[float, float]:
    """The minimum and maximum of 1-D `samples` without the possible outliers."""
    count = max(
        int(samples.size * OUTLIER_FRACTION),
        min(samples.size // MIN_PIXELS_PER_OUTLIER, MAX_HOT_PIXELS),
    )
    low, high = (np.partition(samples, index)[index] for index in (count, -1 - count))
    return float(low), float(high)


def _compute_upper_limit(values: NDArray, content: NDArray, low: float, high: float) -> float:
    """The value that maps to white, given the trimmed range [`low`, `high`] of the `content`.

    Outliers are more than that range above `high`, and are clipped. If the other pixels are only
    noise, the outliers are the subject of the image, so only the isolated ones are clipped.
    """
    threshold = 2 * high - low
    outliers = content & (values > threshold)
    if outliers.any() and _is_noise(values.clip(low, high), content):
        windows = sliding_window_view(
            np.pad(np.where(content, values, low), 1, constant_values=low), (3, 3)
        )
        # The third largest value of a 3 x 3 window is an outlier only in a connected structure.
        peak = float(np.sort(windows[outliers].reshape(-1, 9))[:, -3].max())
        if peak <= threshold:
            return threshold if high > low else float(values[outliers].max())
        threshold = 2 * peak - low
    return float(values[content & (values <= threshold)].max())


def _is_noise(values: NDArray, content: NDArray) -> bool:
    """Whether horizontally adjacent `content` pixels are constant or barely correlated."""
    differences = np.diff(values)[content[:, 1:] & content[:, :-1]]
    if not differences.size:
        return False
    # For a correlation r, the mean squared difference is 2 * (1 - r) * variance.
    limit = 2 * (1 - MAX_NOISE_CORRELATION) * values[content].var(dtype=float)
    return bool(np.square(differences, dtype=float).mean() >= limit)
