"""Cluster images that are rotated, mirrored, resized or recompressed copies of each other."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import batched

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from labelworth.dataset.image_similarity import (
    DESCRIPTOR_SIZE,
    compute_descriptors,
    correlate_details,
    extract_detail,
    measure_detail_energy,
)
from labelworth.dataset.neighbors import find_similar_pairs
from labelworth.dataset.thumbnails import ThumbnailStore

MIN_DETAIL_ENERGY = 0.08
"""Thumbnails with less are blank or nearly so, and match nothing."""
MIN_DESCRIPTOR_SIMILARITY = 0.75
MIN_CORRELATION_BY_SIDE = {48: 0.92, 96: 0.95, 192: 0.96}
"""Interpolated at the shortest side of a pair, in pixels: a small copy retains less detail."""
MIN_ROOT_CORRELATION = 0.8
"""Two clusters merge only if their roots correlate this well, which stops a chain of matches."""
MAX_REJECTIONS = 2
"""A pair is skipped once both thumbnails have this many, so verification takes linear time."""
BATCH_SIZE = 64


def cluster_near_duplicates(
    store: ThumbnailStore, thumbnail_indices: Sequence[range], short_sides: Sequence[int]
) -> list[int]:
    """Return a cluster label for each image, given its indices in `store` and its shorter side."""
    store_indices = [index for indices in thumbnail_indices for index in indices]
    image_indices = np.repeat(np.arange(len(short_sides)), [*map(len, thumbnail_indices)])
    descriptors, has_detail = _describe_thumbnails(store, store_indices)
    image_indices = image_indices[has_detail]
    candidates = find_similar_pairs(descriptors, MIN_DESCRIPTOR_SIMILARITY)
    min_correlations = np.interp(
        short_sides, list(MIN_CORRELATION_BY_SIDE), list(MIN_CORRELATION_BY_SIDE.values())
    )
    verifier = _Verifier(
        store, np.array(store_indices)[has_detail], min_correlations[image_indices]
    )
    clusters = DisjointSet(range(len(short_sides)))
    for pair in candidates:
        first_image, second_image = image_indices[pair].tolist()
        if not clusters.connected(first_image, second_image) and verifier.verify_pair(*pair):
            clusters.merge(first_image, second_image)
    return [clusters[index] for index in range(len(short_sides))]


def _describe_thumbnails(store: ThumbnailStore, indices: list[int]) -> tuple[NDArray, NDArray]:
    """Return the descriptors of the thumbnails that have detail, and a mask of those."""
    descriptors = np.empty((len(indices), DESCRIPTOR_SIZE), np.float32)
    has_detail: list[bool] = []
    count = 0
    for batch in batched(indices, BATCH_SIZE, strict=False):
        details = extract_detail(store.read(batch))
        mask = measure_detail_energy(details) >= MIN_DETAIL_ENERGY
        descriptors[count : count + mask.sum()] = compute_descriptors(details)[mask]
        count += int(mask.sum())
        has_detail += mask.tolist()
    return descriptors[:count], np.array(has_detail, bool)


class _Verifier:
    """Accepts or rejects candidate pairs of thumbnails, and clusters the accepted ones."""

    def __init__(
        self, store: ThumbnailStore, store_indices: NDArray, min_correlations: NDArray
    ) -> None:
        self._min_correlations = min_correlations
        self._clusters = DisjointSet()
        self._rejection_counts: Counter[int] = Counter()
        self._load_detail = lru_cache(maxsize=1024)(
            lambda index: extract_detail(store.read([store_indices[index]]))[0]
        )

    def verify_pair(self, first: int, second: int) -> bool:
        if min(self._rejection_counts[first], self._rejection_counts[second]) >= MAX_REJECTIONS:
            return False
        self._clusters.add(first)
        self._clusters.add(second)
        roots = self._clusters[first], self._clusters[second]
        min_correlation = min(self._min_correlations[first], self._min_correlations[second])
        if self._correlate_pair(first, second) >= min_correlation and (
            roots == (first, second) or self._correlate_pair(*roots) >= MIN_ROOT_CORRELATION
        ):
            self._clusters.merge(first, second)
            return True
        self._rejection_counts.update((first, second))
        return False

    def _correlate_pair(self, first: int, second: int) -> float:
        return correlate_details(self._load_detail(first), self._load_detail(second))
