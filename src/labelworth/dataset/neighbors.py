"""Approximate search for similar unit vectors, in O(n log n) time, with random projection trees."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

TREE_COUNT = 16
LEAF_SIZE = 256
"""Vectors in one leaf are compared exhaustively."""


def find_similar_pairs(vectors: NDArray, min_similarity: float) -> NDArray:
    """Return (count, 2) row indices whose inner product exceeds `min_similarity`, highest first.

    Each leaf contributes a maximum spanning forest, which connects every cluster but keeps
    the pair count below `TREE_COUNT * len(vectors)`, even if all vectors are similar.
    """
    rng, count = np.random.default_rng(0), len(vectors)
    depth = (max(count - 1, 0) // LEAF_SIZE).bit_length()
    keys, distances = np.empty(0, np.int64), np.empty(0)
    for _ in range(TREE_COUNT if depth else 1):
        directions = rng.standard_normal((depth, vectors.shape[1]), np.float32)
        all_keys, all_distances = [keys], [distances]
        for leaf in _split_into_leaves(np.arange(count), directions @ vectors.T):
            first, second, leaf_distances = _connect_leaf(vectors[leaf], min_similarity)
            all_keys.append(leaf[first] * count + leaf[second])
            all_distances.append(leaf_distances)
        keys, unique_indices = np.unique(np.concatenate(all_keys), return_index=True)
        distances = np.concatenate(all_distances)[unique_indices]
    return np.column_stack(np.divmod(keys[distances.argsort(kind="stable")], max(count, 1)))


def _split_into_leaves(indices: NDArray, projections: NDArray) -> Iterator[NDArray]:
    """Split near the median of each row of `projections` in turn. Yield sorted indices."""
    if len(indices) <= LEAF_SIZE:
        yield np.sort(indices)
        return
    leaf_count = -(-len(indices) // LEAF_SIZE)
    middle = len(indices) * (leaf_count // 2) // leaf_count
    partitioned = indices[projections[0, indices].argpartition(middle)]
    yield from _split_into_leaves(partitioned[:middle], projections[1:])
    yield from _split_into_leaves(partitioned[middle:], projections[1:])


def _connect_leaf(vectors: NDArray, min_similarity: float) -> tuple[NDArray, NDArray, NDArray]:
    """Return the lower index, higher index and distance of each edge in the spanning forest."""
    similarities = vectors @ vectors.T
    first, second = np.divmod(np.flatnonzero(similarities > min_similarity), len(vectors))
    first, second = first[first < second], second[first < second]
    distances = 2 - similarities[first, second]  # positive, since zero would mean no edge
    if len(distances) < len(vectors) // 2:
        return first, second, distances
    graph = coo_array((distances, (first, second)), shape=similarities.shape)
    forest = minimum_spanning_tree(graph).tocoo()
    return np.minimum(*forest.coords), np.maximum(*forest.coords), forest.data
