import pytest
import torch
from torch.nn import functional

from labelworth.training.linear import linear


@pytest.mark.parametrize("bias", [True, False])
def test_it_is_torchs_linear_layer(bias):
    layer, inputs = torch.nn.Linear(7, 5, bias), torch.rand(3, 7, 4).mT
    expected = functional.linear(inputs, layer.weight, layer.bias)
    with torch.no_grad():
        torch.testing.assert_close(linear(inputs, layer.weight, layer.bias), expected)
    linear(inputs, layer.weight, layer.bias).sum().backward()
    torch.testing.assert_close(layer.weight.grad[0], inputs.sum(dim=(0, 1)))
