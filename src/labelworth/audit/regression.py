"""A robust linear fit, and intervals against the median that hold for all annotators together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats

HUBER, STEPS, DRAWS = 2.0, 15, 4000
LEAST_SPREAD = 1e-3


@dataclass(frozen=True)
class Estimate:
    values: NDArray
    covariance: NDArray

    def differences(self, count: int) -> tuple[NDArray, NDArray]:
        """Between each two of the first `count` values, and their standard errors."""
        values, covariance = self.values[:count], self.covariance[:count, :count]
        variances = covariance.diagonal() + covariance.diagonal()[:, None] - 2 * covariance
        return values[:, None] - values, np.sqrt(variances.clip(min=0))


def spread(residuals: NDArray) -> float:
    """The standard deviation that the bulk of them has."""
    return max(float(stats.median_abs_deviation(residuals, scale="normal")), LEAST_SPREAD)


def robust_fit(design: sparse.csr_array, y: NDArray, kinds: NDArray, clusters: NDArray) -> Estimate:
    """Huber's regression. Rows of one kind share a scale, and those of one cluster their errors."""
    weights = np.ones(len(y))
    for _ in range(STEPS):
        weighted = design.T.multiply(weights)
        values = _inverse(weighted @ design) @ (weighted @ y)
        residuals, scale = y - design @ values, np.empty(len(y))
        for own in (kinds == kind for kind in np.unique(kinds)):
            # The bulk of copied boxes can agree exactly, which says nothing of the others.
            scale[own] = max(spread(residuals[own]), residuals[own].std() / 4)
        weights = HUBER / np.maximum(np.abs(residuals / scale), HUBER) / scale**2
    inside = (np.abs(residuals) <= HUBER * scale) / scale**2
    bread = _inverse(design.T.multiply(inside) @ design)
    member = sparse.csr_array((weights * residuals, (clusters, np.arange(len(y)))))
    scores = member @ design
    fitted = len(np.unique(design.indices))
    shrunk = len(y) / max(len(y) - fitted, 1)  # each fitted value makes the residuals smaller
    return Estimate(values, shrunk * bread @ (scores.T @ scores).toarray() @ bread)


def margins(estimate: Estimate, clusters: NDArray) -> NDArray:
    """Half the width of 95% intervals that hold for all differences at once.

    `clusters` counts those behind each annotator. Few make a standard error small and unsure.
    """
    count = len(clusters)
    errors = estimate.differences(count)[1].clip(min=1e-12)
    draws = np.random.default_rng(0).multivariate_normal(
        np.zeros(count), estimate.covariance[:count, :count], DRAWS, check_valid="ignore"
    )
    largest = np.max(
        [(np.abs(draws - draws[:, [j]]) / errors[j]).max(axis=1) for j in range(count)], 0
    )
    fewest = np.minimum.outer(clusters, clusters)
    student = stats.t.isf(stats.norm.sf(np.quantile(largest, 0.95)), fewest - 1)
    return student * errors * np.sqrt(fewest / (fewest - 1))


def against_median(differences: NDArray) -> NDArray:
    """An effect less the median effect is the median of its differences, and so are its bounds."""
    return np.median(differences, axis=1)


def _inverse(matrix: sparse.csr_array) -> NDArray:
    """Only differences of effects are known, so one eigenvalue is zero but for rounding."""
    return np.linalg.pinv(matrix.toarray(), rtol=1e-10, hermitian=True)
