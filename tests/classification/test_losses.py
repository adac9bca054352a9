import math

import pytest
import torch
from torch.nn.functional import cross_entropy

from labelworth.classification.losses import psi, weighted_cross_entropy
from labelworth.classification.settings import Weighting


def test_psi_by_hand():
    # Scaled to 0, 0.5 and 1, and with e ** alpha = 4, the weights are as 1 : 2 : 4.
    weights = psi(torch.tensor([0.1, 0.3, 0.5]), Weighting(alpha=math.log(4)))
    assert weights.tolist() == pytest.approx([1 / 7, 2 / 7, 4 / 7])


@pytest.mark.parametrize("alpha", [0.5, 2.5])
def test_divided_by_its_sum_psi_loses_alpha(alpha):
    weights = psi(torch.tensor([0.1, 0.3, 0.5]), Weighting(alpha=alpha, psi="sum"))
    assert weights.tolist() == pytest.approx([0, 1 / 3, 2 / 3])


@pytest.mark.parametrize("reading", ["softmax", "sum"])
@pytest.mark.parametrize("count", [1, 4])
def test_equal_uncertainties_get_equal_weights(count, reading):
    assert (
        psi(torch.full((count,), 0.3), Weighting(alpha=2.5, psi=reading)).tolist()
        == [1 / count] * count
    )


def test_equation_2_by_hand_with_weights_that_are_constants():
    logits = torch.tensor([[0.9, 0.1], [0.4, 0.6]]).log().requires_grad_()
    loss = weighted_cross_entropy(logits, torch.tensor([0, 0]), Weighting(alpha=math.log(3)))
    assert loss.item() == pytest.approx(-0.25 * math.log(0.9) - 0.75 * math.log(0.4))
    loss.backward()
    assert logits.grad[:, 0].tolist() == pytest.approx([0.25 * -0.1, 0.75 * -0.6])


def test_alpha_zero_is_plain_cross_entropy():
    logits, targets = torch.linspace(-2, 3, 12).view(4, 3) ** 2, torch.tensor([0, 2, 1, 1])
    torch.testing.assert_close(
        weighted_cross_entropy(logits, targets, Weighting()), cross_entropy(logits, targets)
    )
