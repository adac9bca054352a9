"""Compare thumbnails by the band-pass detail of their inscribed disc, at any rotation or mirror."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage, sparse

from labelworth.dataset.thumbnails import SIDE

RADIUS = SIDE / 2 - 1.5
FINE_SIGMA, COARSE_SIGMA, CONTRAST_SIGMA = 0.8, 2.0, 3.0
"""Gaussian widths in thumbnail pixels: the two of the band-pass, and that of local contrast."""
NOISE_LEVEL = 1.0
"""Band-pass amplitude, in 8-bit levels, below which detail is not amplified."""
RING_COUNT, HARMONIC_COUNT = 6, 9
FIRST_HARMONIC = 2
"""Harmonic 1 of a round cell mostly measures its offset, which resampling changes."""
DESCRIPTOR_SIZE = HARMONIC_COUNT * RING_COUNT * (RING_COUNT - 1) // 2

_CENTER = (SIDE - 1) / 2
_Y, _X = np.indices((SIDE, SIDE)) - _CENTER
_DISC = (np.hypot(_X, _Y) <= RADIUS).astype(np.float32)
_INTERIOR = np.hypot(_X, _Y) <= RADIUS - 1.5
_RADII = np.arange(2, RADIUS - 1, 1.5)
_POLAR_ANGLE_COUNT, _ROTATION_COUNT = 96, 720


class _DiscBlur:
    """Gaussian blur that ignores pixels outside the disc, which a rotation does not preserve."""

    def __init__(self, sigma: float) -> None:
        identity = np.eye(SIDE, dtype=np.float32)
        self._kernel = ndimage.gaussian_filter1d(identity, sigma, mode="constant")
        self._scale = _DISC / np.maximum(self._kernel @ _DISC @ self._kernel, 1e-6)

    def __call__(self, images: NDArray) -> NDArray:
        """`images` must be zero outside the disc."""
        return self._kernel @ images @ self._kernel * self._scale


def _create_harmonic_basis() -> NDArray:
    """Return (SIDE², harmonics × rings × 2): the cosine and sine of each harmonic on each ring."""
    radius, angle = np.hypot(_X, _Y).ravel(), np.arctan2(_Y, _X).ravel()
    ring_radii = np.linspace(5, RADIUS - 2.5, RING_COUNT)
    rings = np.exp(-0.5 * ((radius[:, None] - ring_radii) / 1.6) ** 2) / np.sqrt(ring_radii)
    phases = angle[:, None] * (FIRST_HARMONIC + np.arange(HARMONIC_COUNT))
    waves = np.stack([np.cos(phases), np.sin(phases)], axis=-1)
    return (waves[:, :, None] * rings[:, None, :, None]).reshape(SIDE**2, -1).astype(np.float32)


def _create_radial_basis() -> NDArray:
    """Return an orthonormal basis of the rotationally symmetric images on the interior."""
    radius = np.hypot(_X, _Y)[_INTERIOR]
    rings = np.maximum(0, 1 - np.abs(radius[:, None] - np.arange(1, RADIUS - 1)))
    return np.linalg.qr(rings).Q.astype(np.float32)


def _create_polar_sampler() -> sparse.csr_array:
    """Return the bilinear map from a flattened thumbnail to (radii × angles), weighted by area."""
    angles = np.linspace(0, 2 * np.pi, _POLAR_ANGLE_COUNT, endpoint=False)
    y, x = (
        np.maximum(0, 1 - np.abs(np.outer(_RADII, wave(angles)).reshape(-1, 1) - _X[0]))
        for wave in (np.sin, np.cos)
    )
    y *= np.sqrt(_RADII).repeat(_POLAR_ANGLE_COUNT)[:, None]
    weights = y.astype(np.float32)[:, :, None] * x.astype(np.float32)[:, None]
    return sparse.csr_array(weights.reshape(-1, SIDE**2))


_blur_fine, _blur_coarse, _blur_contrast = map(
    _DiscBlur, (FINE_SIGMA, COARSE_SIGMA, CONTRAST_SIGMA)
)
_HARMONIC_BASIS, _POLAR_SAMPLER = _create_harmonic_basis(), _create_polar_sampler()
_RADIAL_BASIS = _create_radial_basis()


def extract_detail(thumbnails: NDArray) -> NDArray:
    """Return the band-pass of (count, SIDE, SIDE) `thumbnails`, divided by its local amplitude.

    The division gives faint texture, which only copies share, the weight of strong outlines,
    which similar images share too.
    """
    discs = thumbnails * _DISC
    band = _blur_fine(discs) - _blur_coarse(discs)
    return band / np.sqrt(_blur_contrast(band**2) + NOISE_LEVEL**2)


def measure_detail_energy(details: NDArray) -> NDArray:
    """Return the mean square of each detail map, from 0 (blank) to about 1 (textured throughout).

    The rotationally symmetric part is excluded: distinct images share a circular field of
    view, or the outline of a centered round cell.
    """
    return np.square(_remove_symmetric_part(details[:, _INTERIOR])).mean(axis=1)


def compute_descriptors(details: NDArray) -> NDArray:
    """Return (count, DESCRIPTOR_SIZE) unit vectors that are invariant to rotation and mirroring.

    A rotation shifts the phase of an angular harmonic equally on all rings, and a mirror
    negates it, so both preserve the inner product of two rings' coefficients.
    """
    coefficients = details.reshape(-1, SIDE**2) @ _HARMONIC_BASIS
    coefficients = coefficients.reshape(-1, HARMONIC_COUNT, RING_COUNT, 2)
    coefficients /= np.sqrt(np.linalg.norm(coefficients, axis=-1, keepdims=True)) + 1e-6
    inner, outer = np.triu_indices(RING_COUNT, 1)
    cosine, sine = coefficients[..., 0], coefficients[..., 1]
    products = cosine[..., inner] * cosine[..., outer] + sine[..., inner] * sine[..., outer]
    descriptors = products.reshape(-1, DESCRIPTOR_SIZE)
    return descriptors / (np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-6)


def correlate_details(first: NDArray, second: NDArray) -> float:
    """Return the correlation of two detail maps after alignment, which is at most 1."""
    angle, mirrored = _estimate_rotation(first, second)
    cosine, sine = np.cos(angle), np.sin(angle)
    matrix = np.array([[cosine, -sine], [sine, cosine]])
    offset = _CENTER * (1 - matrix.sum(axis=1))
    aligned = ndimage.affine_transform(
        second[::-1] if mirrored else second, matrix, offset, order=1
    )
    # Regression on the gradients absorbs a sub-pixel shift, scale and angle error (Lucas-Kanade).
    dy, dx = (gradient[_INTERIOR] for gradient in np.gradient(first + aligned))
    x, y = _X[_INTERIOR], _Y[_INTERIOR]
    rows = [first[_INTERIOR], aligned[_INTERIOR], dx, dy, dx * x + dy * y, dx * y - dy * x]
    pair, motion = np.split(_remove_symmetric_part(np.array(rows, np.float32)), [2])
    pair /= np.linalg.norm(pair, axis=1, keepdims=True) + 1e-9
    difference = pair[0] - pair[1]
    step = np.linalg.solve(motion @ motion.T + 1e-6 * np.eye(len(motion)), motion @ difference)
    return float(1 - np.square(difference - step @ motion).sum() / 2)


def _remove_symmetric_part(rows: NDArray) -> NDArray:
    return rows - rows @ _RADIAL_BASIS @ _RADIAL_BASIS.T


def _estimate_rotation(first: NDArray, second: NDArray) -> tuple[float, bool]:
    """Return the angle in radians, and the mirroring, that best map `second` onto `first`."""
    fixed, moving = (
        fft.rfft((_POLAR_SAMPLER @ detail.ravel()).reshape(len(_RADII), -1))
        for detail in (first, second)
    )
    spectra = np.stack([(fixed * moving.conj()).sum(axis=0), (fixed * moving).sum(axis=0)])
    mirrored, index = divmod(int(fft.irfft(spectra, _ROTATION_COUNT).argmax()), _ROTATION_COUNT)
    return 2 * np.pi * index / _ROTATION_COUNT, bool(mirrored)
