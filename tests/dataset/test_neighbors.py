import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from labelworth.dataset.neighbors import TREE_COUNT, find_similar_pairs


def normalize_rows(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("pair_count", [0, 1, 128, 129, 1500])
def test_perturbed_vectors_are_paired_in_order_of_similarity(pair_count):
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(pair_count, 100))
    vectors = normalize_rows(np.vstack([sources, sources + rng.normal(0, 0.2, sources.shape)]))
    pairs = find_similar_pairs(vectors, 0.75)
    assert sorted(pairs.tolist()) == [[index, index + pair_count] for index in range(pair_count)]
    similarities = (vectors[pairs[:, 0]] * vectors[pairs[:, 1]]).sum(axis=1)
    assert (np.diff(similarities) < 1e-5).all()


def test_one_large_cluster_is_connected_by_a_linear_number_of_pairs():
    count = 1000
    vectors = normalize_rows(np.random.default_rng(0).normal(1, 0.1, (count, 100)))
    pairs = find_similar_pairs(vectors, 0.75)
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    assert len(pairs) < TREE_COUNT * count
    assert connected_components(graph, directed=False)[0] == 1
