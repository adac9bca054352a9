"""How many class labels are wrong, as distinct from how often the model is.

A weak model disagrees with many correct labels, but mostly at low confidence. A wrong label
disagrees with it at any confidence. So the labels are fitted as a mixture,

    P(label = j | image) = (1 - rate) q(j) + rate * sum over k of q(k) D[k, j],

where q is the model's out-of-fold probability, recalibrated by a temperature and class biases,
and row k of D says which wrong labels the true class k gets.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

MAX_RATE = 0.85
"""As a fraction of the rate at which labels are random."""
GRID_SIZE = 7
CALIBRATION_VARIANCE, CONFUSION_VARIANCE = 4.0, 0.5
"""Of the normal priors on the log temperature and class biases, and on the logits of D."""
STRONG_MODEL = 0.8
"""The accuracy from which annotators' confusions can be told from the model's own."""


@dataclass(frozen=True)
class ErrorRate:
    """The estimated fraction of wrong labels, with its 95% profile-likelihood interval."""

    rate: float
    low: float
    high: float
    model_accuracy: float
    """On the true classes, as the mixture estimates it."""
    posteriors: NDArray
    """(labels, classes): the probability of each true class, given the image and its label."""


def estimate_error_rate(labels: NDArray, probabilities: NDArray) -> ErrorRate:
    """Estimate from `labels` (N,) and the out-of-fold `probabilities` (N, classes).

    A uniform D misses errors that always go to the same class, and a fitted D counts some of a
    weak model's own confusions. So the model's accuracy chooses the estimate, and the upper
    bound holds for both.
    """
    uniform, fitted = (_Mixture(labels, probabilities, flag).estimate() for flag in (False, True))
    chosen = fitted if fitted.model_accuracy >= STRONG_MODEL else uniform
    return replace(chosen, high=max(uniform.high, fitted.high))


class _Mixture:
    """Its parameters: the log inverse temperature, K class biases, and the K × K logits of D."""

    def __init__(self, labels: NDArray, probabilities: NDArray, fit_confusions: bool) -> None:
        self.labels, self.class_count = labels, probabilities.shape[1]
        self.logits = np.log(probabilities.astype(float).clip(min=1e-12))
        self.identity = np.eye(self.class_count)
        counts = [1 + self.class_count, self.class_count**2]
        self.variances = np.repeat([CALIBRATION_VARIANCE, CONFUSION_VARIANCE], counts)
        limits = np.repeat([8, 8 if fit_confusions else 0], counts)
        self.bounds = optimize.Bounds(-limits, limits)
        self.fits: dict[float, optimize.OptimizeResult] = {}

    def estimate(self) -> ErrorRate:
        resolution = max(0.5 / len(self.labels), 1e-4)
        # The profile can have a second minimum, so a grid brackets the best one.
        grid = np.linspace(0, MAX_RATE * (1 - 1 / self.class_count), GRID_SIZE)
        index = int(np.argmin([self.fit(rate).fun for rate in grid]))
        bracket = grid[max(index - 1, 0)], grid[min(index + 1, GRID_SIZE - 1)]
        best = optimize.minimize_scalar(
            lambda rate: self.fit(rate).fun, bounds=bracket, options={"xatol": resolution}
        )

        def measure_excess(rate: float) -> float:
            return self.fit(rate).fun - best.fun - stats.chi2.ppf(0.95, 1) / 2

        low, high = (
            optimize.brentq(measure_excess, best.x, end, xtol=resolution)
            if measure_excess(end) > 0
            else end
            for end in (0.0, float(grid[-1]))
        )
        ranking_rate = max(best.x, resolution)  # at a rate of 0 no label would be ranked
        calibrated, _, joint = self.compute_probabilities(self.fit(ranking_rate).x, ranking_rate)
        accuracy = float(calibrated.max(axis=1).mean())
        return ErrorRate(float(best.x), low, high, accuracy, joint / joint.sum(1, keepdims=True))

    def fit(self, rate: float) -> optimize.OptimizeResult:
        """Fit all parameters at a fixed error `rate`, starting from the nearest earlier fit."""
        if rate not in self.fits:
            nearest = min(self.fits, key=lambda other: abs(other - rate), default=None)
            start = np.zeros(len(self.variances)) if nearest is None else self.fits[nearest].x
            self.fits[rate] = optimize.minimize(
                self.compute_loss, start, (rate,), jac=True, bounds=self.bounds
            )
        return self.fits[rate]

    def compute_probabilities(
        self, parameters: NDArray, rate: float
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Return q (N, K), D (K, K), and P(true class, given label | image) as (N, K)."""
        biases, confusion_logits = np.split(parameters[1:], [self.class_count])
        calibrated = special.softmax(np.exp(parameters[0]) * self.logits + biases, axis=1)
        off_diagonal = np.where(self.identity, -np.inf, confusion_logits.reshape(-1, len(biases)))
        confusions = special.softmax(off_diagonal, axis=1)
        transitions = (1 - rate) * self.identity + rate * confusions
        return calibrated, confusions, calibrated.clip(min=1e-200) * transitions.T[self.labels]

    def compute_loss(self, parameters: NDArray, rate: float) -> tuple[float, NDArray]:
        """Return the negative log posterior and its gradient."""
        calibrated, confusions, joint = self.compute_probabilities(parameters, rate)
        likelihood = joint.sum(axis=1, keepdims=True)
        posteriors = joint / likelihood
        by_logit = calibrated - posteriors
        error_counts = posteriors.T @ self.identity[self.labels] * (1 - self.identity)
        gradients = [
            [np.exp(parameters[0]) * np.sum(by_logit * self.logits)],
            by_logit.sum(axis=0),
            (confusions * error_counts.sum(axis=1, keepdims=True) - error_counts).ravel(),
        ]
        loss = np.sum(parameters**2 / self.variances) / 2 - np.log(likelihood).sum()
        return loss, np.concatenate(gradients) + parameters / self.variances
