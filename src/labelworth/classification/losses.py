"""The second paper's uncertainty-weighted loss."""

import torch
from torch import Tensor
from torch.nn import functional

from labelworth.classification.settings import Weighting


def psi(uncertainty: Tensor, weighting: Weighting) -> Tensor:
    """Weights (B,) that sum to 1, from alpha times the min-max scaled uncertainty.

    The paper leaves the normalisation open. Dividing by the sum cancels alpha, which its ablation
    shows to matter, so a softmax is the default. Equal uncertainties get equal weights in both.
    """
    above = uncertainty - uncertainty.min()
    scaled = weighting.alpha * above / above.max().clamp(min=torch.finfo(above.dtype).tiny)
    if weighting.psi == "softmax":
        return scaled.softmax(dim=0)
    return torch.where(scaled.sum() > 0, scaled / scaled.sum(), 1 / len(scaled))


def weighted_cross_entropy(logits: Tensor, targets: Tensor, weighting: Weighting) -> Tensor:
    """The loss of equation 2, with u = 1 - max p. At alpha 0 it is plain cross-entropy."""
    weights = psi(1 - logits.detach().softmax(dim=1).amax(dim=1), weighting)
    return weights @ functional.cross_entropy(logits, targets, reduction="none")
