"""BADGE: k-means++ seeding among the gradients that each label would cause."""

import numpy as np
from numpy.typing import NDArray

from labelworth.active.pool import Pool, weighted_sample

CANDIDATES = 20_000
TINY = 1e-20


def badge(pool: Pool, count: int, rng: np.random.Generator) -> NDArray:
    """The last layer's gradient is the outer product of `error` and the embedding.

    So the inner product of two gradients is a product of two small ones, and none is ever built.
    """
    rows = rng.permutation(pool.unlabeled)[: max(CANDIDATES, count)]
    error, embedded = pool.probabilities(rows).astype(float), pool.embeddings(rows)
    error[np.arange(len(rows)), error.argmax(axis=1)] -= 1
    lengths = (error**2).sum(axis=1) * (embedded**2).sum(axis=1)
    picked, distances = [int(lengths.argmax())] if len(rows) else [], np.full(len(rows), np.inf)
    while len(picked) < min(count, len(rows)):
        last = picked[-1]
        inner = (error @ error[last]) * (embedded @ embedded[last])
        distances = np.minimum(distances, lengths + lengths[last] - 2 * inner)
        free = np.delete(np.arange(len(rows)), picked)
        picked.append(free[weighted_sample(distances[free].clip(min=TINY), 1, rng)[0]])
    return rows[picked]
