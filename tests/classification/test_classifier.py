import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from labelworth.classification.metrics import class_scores, confusion
from labelworth.classification.probe import create_classifier
from labelworth.classification.settings import ClassifierSpec, Recipe, Weighting
from labelworth.errors import LabelworthError
from labelworth.training.store import ImageStore
from labelworth.training.weights import timm_file, weights_digest

ROWS = np.arange(9)  # with batches of 4, one image is left over


def classifier(data, cache, frozen=False, **settings):
    recipe = Recipe(image_size=32, batch=4, **settings)
    digest = weights_digest(timm_file("resnet18", recipe.weights))
    spec = ClassifierSpec(
        backbone="resnet18",
        frozen=frozen,
        classes=["a", "b"],
        initial_weights=digest,
        recipe=recipe,
    )
    return create_classifier(spec, ImageStore.of_dataset(data, cache))


def fit(model, start=None, epochs=1):
    options = {"start": start, "epochs": epochs, "weighting": Weighting(alpha=1), "seed": 0}
    return model.fit(ROWS, ROWS % 2, ROWS, **options, on_epoch=lambda _: None)


def test_the_probe_learns_and_fine_tuning_goes_on_from_there(squares, tmp_path):
    model = classifier(squares, tmp_path, frozen=True, weights="pretrained", lr=0.01)
    first = fit(model, epochs=10)
    assert (model.probabilities(model.restore(first.weights))[ROWS].argmax(1) == ROWS % 2).all()
    assert fit(model, first.weights).history[0]["train_loss"] < first.history[0]["train_loss"] / 5


@pytest.fixture
def local(tmp_path):
    weights = timm.create_model("resnet18").state_dict()
    weights["conv1.weight"].fill_(0.25)
    save_file(weights, tmp_path / "own.safetensors")
    return tmp_path / "own.safetensors"


def test_a_network_starts_from_a_local_file(squares, tmp_path, local):
    result = fit(classifier(squares, tmp_path, weights=str(local), lr=1e-9, final_lr=0))
    kernel = result.weights["net.conv1.weight"]
    torch.testing.assert_close(kernel, torch.full_like(kernel, 0.25))


def test_a_file_of_other_weights_is_refused(squares, tmp_path):
    save_file({"other": torch.ones(1)}, tmp_path / "other.safetensors")
    with pytest.raises(LabelworthError, match="resnet18 cannot be built from"):
        fit(classifier(squares, tmp_path, weights=str(tmp_path / "other.safetensors")))


def test_a_probe_refuses_a_backbone_that_has_changed(squares, tmp_path, local):
    model = classifier(squares, tmp_path, frozen=True, weights=str(local))
    save_file(timm.create_model("resnet18").state_dict(), local)
    with pytest.raises(LabelworthError, match="differ from those of this run"):
        fit(model)


def test_scores_weigh_the_classes_that_occur_alike():
    counts = confusion(np.array([0, 0, 0, 0]), np.array([0, 0, 0, 2]), classes=3)
    assert counts.tolist() == [[3, 0, 0], [0, 0, 0], [1, 0, 0]]
    expected = {"accuracy": 0.75, "balanced_accuracy": 0.5, "macro_f1": (6 / 7 + 0) / 2}
    assert class_scores(counts) == pytest.approx(expected)
