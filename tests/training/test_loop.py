import pytest
import torch

from labelworth.errors import LabelworthError
from labelworth.training.loop import fit
from labelworth.training.optimisers import CosineAdamW, YoloSGD


def run(scores, factor=1.0, **options):
    model, scores, biases = torch.nn.Linear(1, 1), list(scores), []

    def validate(result):
        biases.append(result.bias.item())
        return {"score": scores[len(biases) - 1]}

    def losses(epoch):
        yield model.bias.sum() * factor

    optimiser = CosineAdamW(model, len(scores), 0.1, 0.01, 0)
    return fit(optimiser, losses, validate, len(scores), lambda _: None, **options), biases


def test_the_best_epoch_is_kept_and_patience_ends_the_run():
    result, biases = run([0, 0, 0, 0.5, 0.4, 0.3, 0.9], select_by="score", patience=2)
    assert (result.best_epoch, len(result.history)) == (3, 6)
    assert result.weights["bias"].item() == biases[3] != biases[5]


def test_without_a_metric_the_last_epoch_is_kept():
    result, biases = run([0.9, 0.1])
    assert result.weights["bias"].item() == biases[1]


def test_a_diverged_loss_is_an_error():
    with pytest.raises(LabelworthError, match="diverged in epoch 1"):
        run([0], factor=float("nan"))


def test_yolos_schedule_warms_up_accumulates_and_decays():
    model = torch.nn.Linear(1, 1)
    optimiser, updates = YoloSGD(model, epochs=10, batches=8, batch=16, lr=0.01), []
    for step in range(80):
        model(torch.ones(1)).sum().backward()
        optimiser.step()
        if not model.weight.grad.any():
            updates.append((step, *(group["lr"] for group in optimiser.sgd.param_groups)))
    assert updates[0] == (0, 0.1, 0, 0)
    assert updates[1][0] == 1
    assert updates[-2][0] - updates[-3][0] == 4
    assert updates[-1] == pytest.approx((79, 0.00109, 0.00109, 0.00109))
    torch.testing.assert_close(optimiser.result.weight, model.weight, atol=1e-3, rtol=0)
