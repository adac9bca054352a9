"""The default method's learner: a probe that also learns from the images without a label.

It is a logistic regression on the pool's principal components, fitted anew in each round. Its
guesses for unlabeled images are averaged over their nearest neighbours, and it is fitted again
with the surer of those. The result is an ordinary `LinearHead`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from labelworth.classification.linear_head import LinearHead
from labelworth.training.checkpoints import detached
from labelworth.training.loop import Fit, OnEpoch

COMPONENTS, WHITENING = 256, 0.15
"""Each component is divided by its variance to this power. A half would whiten in full."""
PENALTY, BIAS_PENALTY = 0.05, 0.05
RARE_CLASSES = 0.5
"""A label weighs its class's count to the minus this."""
FITS, ITERATIONS = 3, 25
UNLABELED, NEIGHBOURS = 4000, 8
DROPPED, WORTH = 0.2, 300
"""The least sure share of each class's guesses is dropped. The rest weigh as so many labels."""
CALIBRATED_ON = 8192


@dataclass(frozen=True)
class Space:
    """The pool's main directions. They depend on no label, so all rounds share them."""

    scaling: LinearHead
    basis: Tensor
    """(channels, components), scaled so that an image's squared length is 1 on average."""

    @classmethod
    def of(cls, features: NDArray, pool: NDArray) -> Self:
        sample = torch.from_numpy(features[pool[:: len(pool) // CALIBRATED_ON + 1]])
        scaling = LinearHead(sample.shape[1], 0)
        scaling.calibrate(sample)
        centred = scaling.standardised(sample)
        variances, directions = torch.linalg.eigh(centred.T @ centred / len(centred))
        count = min(COMPONENTS, max(len(centred) - 1, 1))
        variances = variances[-count:].clamp(min=1e-6)
        gains = variances**-WHITENING
        return cls(scaling, directions[:, -count:] * gains / (variances * gains**2).sum().sqrt())

    def __call__(self, features: NDArray) -> Tensor:
        return self.scaling.standardised(torch.from_numpy(features)) @ self.basis


@dataclass(frozen=True)
class Examples:
    points: Tensor  # (N, components)
    classes: Tensor  # (N,)
    weights: Tensor  # (N,)

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(torch.cat, pairs))


def self_train(
    space: Space,
    views: NDArray,
    labels: NDArray,
    classes: int,
    unlabeled: NDArray,
    on_epoch: OnEpoch,
) -> Fit:
    """`views` (N, V, channels) has the features of each labeled image, as it is and then turned.

    `unlabeled` (M, channels) has those of a sample of the other images. A fit counts as an epoch.
    """
    points, truth, count = space(views), torch.from_numpy(labels).long(), views.shape[1]
    weights = torch.bincount(truth)[truth] ** -RARE_CLASSES
    weights = (weights / weights.mean() / count).repeat_interleave(count)
    known = Examples(points.flatten(0, 1), truth.repeat_interleave(count), weights)
    history = []
    for loss, layer in _fits(known, points[:, 0], truth, classes, space(unlabeled)):
        right = (points[:, 0] @ layer[1:] + layer[0]).argmax(dim=1) == truth
        history.append({"train_loss": loss, "train_accuracy": right.float().mean().item()})
        on_epoch(history[-1])
    head = space.scaling.state_dict() | {"weight": (space.basis @ layer[1:]).T, "bias": layer[0]}
    return Fit(detached(head), history, len(history) - 1)


def sample_unlabeled(pool: NDArray, labeled: NDArray, seed: int) -> NDArray:
    return np.sort(np.random.default_rng(seed).permutation(np.setdiff1d(pool, labeled))[:UNLABELED])


def _fits(
    known: Examples, labeled: Tensor, truth: Tensor, classes: int, others: Tensor
) -> Iterator[tuple[float, Tensor]]:
    loss, layer = _regression(known, classes)
    yield loss, layer
    if not len(others):
        return
    unit = functional.normalize(torch.cat([others, labeled]))
    # In a small pool, the neighbours of a rare class's image would all be of other classes.
    count = min(NEIGHBOURS, max(len(unit) // (8 * classes), 1))
    neighbours = (unit[: len(others)] @ unit.T).topk(count).indices
    for _ in range(FITS - 1):
        guessed = (others @ layer[1:] + layer[0]).softmax(dim=1)
        votes = torch.cat([guessed, functional.one_hot(truth, classes)])[neighbours].mean(dim=1)
        sureness, guess = votes.max(dim=1)
        kept = torch.zeros(len(others), dtype=torch.bool)
        for own in (guess == label for label in guess.unique()):
            kept |= own & (sureness >= sureness[own].quantile(DROPPED))
        weights = torch.full_like(sureness[kept], min(WORTH / kept.sum().item(), 0.2))
        loss, layer = _regression(known + Examples(others[kept], guess[kept], weights), classes)
        yield loss, layer


def _regression(examples: Examples, classes: int) -> tuple[float, Tensor]:
    """The loss, and (1 + components, classes): the biases and then the weights."""
    layer = torch.zeros(1 + examples.points.shape[1], classes, requires_grad=True)
    solver = torch.optim.LBFGS(
        [layer], max_iter=ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        solver.zero_grad()
        logits = examples.points @ layer[1:] + layer[0]
        misfit = functional.cross_entropy(logits, examples.classes, reduction="none")
        size = PENALTY / 2 * layer[1:].square().sum() + BIAS_PENALTY * layer[0].square().sum()
        total = (misfit @ examples.weights + size) / examples.weights.sum()
        total.backward()
        return total

    solver.step(loss)
    return loss().item(), layer.detach()
