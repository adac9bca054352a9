"""What `compute.fast` does on a GPU, as far as a CPU can show it."""

from functools import partial

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounter
from torch.utils._python_dispatch import TorchDispatchMode

from labelworth.classification.probe import create_classifier
from labelworth.classification.settings import ClassifierSpec, Recipe, Weighting
from labelworth.detection import ultralytics_models
from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.detector import Labeled
from labelworth.detection.settings import YoloRecipe
from labelworth.detection.yolo_loss import YoloLoss
from labelworth.training import loop
from labelworth.training.device import device
from labelworth.training.pixels import Pixels
from labelworth.training.store import ImageStore

ROWS = np.arange(10)  # two full batches, and a part of one
NETWORKS = ["yolov5n", "resnet18"]


def trainer(name, data, cache, fast, precision="float32"):
    """A function from a seed to a fit. Its calls share a model, as the runs of a sweep do."""
    store, settings = ImageStore.of_dataset(data, cache), {"batch": 4, "precision": precision}
    if name.startswith("yolo"):
        recipe = YoloRecipe(weights="none", image_size=64, epochs=2, lr=1e-4, **settings)
        detector = create_detector(specify(name, recipe, data), store, fast)
        few = Labeled(ROWS, data.boxes.on(ROWS))
        return lambda seed: detector.fit(few, few, seed, lambda _: None)
    recipe = Recipe(image_size=64, lr=1e-5, **settings)
    spec = ClassifierSpec(
        backbone=name, frozen=False, classes=["a", "b"], initial_weights="none", recipe=recipe
    )
    options = {"start": None, "epochs": 2, "weighting": Weighting(alpha=1), "on_epoch": id}
    fit = partial(create_classifier(spec, store, fast).fit, ROWS, ROWS % 2, ROWS, **options)
    return lambda seed: fit(seed=seed)


@pytest.fixture
def uncompiled(monkeypatch):
    monkeypatch.setattr("labelworth.training.pixels.room", lambda: np.inf)
    with torch.compiler.set_stance("force_eager"):
        yield


@pytest.mark.parametrize("name", NETWORKS)
def test_steps_are_whole_graphs_built_once_and_reset(name, squares, tmp_path, monkeypatch):
    """The graphs are traced as on a GPU. Making machine code of them would take minutes."""
    counter, whole = CompileCounter(), partial(torch.compile, fullgraph=True)
    monkeypatch.setattr(
        torch, "compile", lambda step, mode=None, **rest: whole(step, backend=counter, **rest)
    )
    torch.compiler.reset()
    train = trainer(name, squares, tmp_path, fast=True)
    first, built = train(0), counter.frame_count
    other, again = train(1), train(0)
    assert counter.frame_count == built == {"yolov5n": 3, "resnet18": 1}[name]
    assert first.history == again.history != other.history
    torch.testing.assert_close(again.weights, first.weights, atol=0, rtol=0)
    plain = trainer(name, squares, tmp_path, fast=False)(0)
    assert first.history[0]["train_loss"] == pytest.approx(plain.history[0]["train_loss"], rel=0.01)


class Waits(TorchDispatchMode):
    """Notes the operations that need a tensor's values on the host."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tags = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        by_number = operation is torch.ops.aten.index.Tensor and all(
            index is None or index.dtype != torch.bool for index in args[1]
        )
        if tags & set(operation.tags) and not by_number:
            self.found.append(str(operation))
        return operation(*args, **kwargs or {})


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize(
    ("name", "fast"), [*((name, True) for name in NETWORKS), ("yolov5n", False)]
)
def test_the_host_waits_once_an_epoch(name, fast, squares, tmp_path, monkeypatch):
    waits, one_epoch = Waits(), loop._train

    def watched(*given):
        with waits:
            return one_epoch(*given)

    monkeypatch.setattr(loop, "_train", watched)
    trainer(name, squares, tmp_path, fast)(0)
    if fast:
        assert waits.found == ["aten._local_scalar_dense.default"] * 2  # each epoch's mean loss
    else:
        assert "aten.nonzero.default" in waits.found


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize("name", NETWORKS)
def test_a_step_leaves_no_tensor_on_the_host(name, squares, tmp_path, monkeypatch, request):
    """Torch's `meta` device holds no values, and like a GPU refuses tensors of the CPU."""

    def one_step(optimiser, losses):
        next(losses).backward()
        learning = [weight for weight in optimiser.model.parameters() if weight.requires_grad]
        raise InterruptedError({weight.grad.device.type for weight in learning})

    def criterion_on_the_host(model, *rest, **options):  # Ultralytics reads its strides' values
        return YoloLoss(ultralytics_models.build(name, 2, 2), *rest, **options)

    train = trainer(name, squares, tmp_path, fast=True)
    monkeypatch.setattr(loop, "_train", one_step)
    monkeypatch.setattr("labelworth.detection.yolo.YoloLoss", criterion_on_the_host)
    monkeypatch.setenv("LABELWORTH_DEVICE", "meta")
    device.cache_clear()
    request.addfinalizer(device.cache_clear)
    with pytest.raises(InterruptedError, match=r"{'meta'}"):
        train(0)


@pytest.mark.parametrize("name", NETWORKS)
def test_bfloat16_steps_are_close_and_keep_float32_weights(name, squares, tmp_path):
    full, mixed = (trainer(name, squares, tmp_path, False, p)(0) for p in ("float32", "bfloat16"))
    losses = [fit.history[0]["train_loss"] for fit in (full, mixed)]
    assert 0 < abs(losses[1] / losses[0] - 1) < 0.2
    assert {weight.dtype for weight in mixed.weights.values()} == {torch.float32, torch.int64}


@pytest.mark.parametrize(("room", "resident"), [(480, True), (479, False)])
def test_a_set_too_large_for_the_card_streams(monkeypatch, room, resident):
    monkeypatch.setattr("labelworth.training.pixels.room", lambda: room)
    array = np.random.default_rng(0).integers(256, size=(8, 4, 5, 3), dtype=np.uint8)
    pixels, rows = Pixels(array, fast=True), np.array([7, 0, 7])
    assert (pixels.resident is not None) == resident
    assert torch.equal(pixels[rows], torch.tensor(array[rows]).permute(0, 3, 1, 2) / 255)
