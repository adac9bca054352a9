from dataclasses import replace

import numpy as np
import pytest
from torch import nn

from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.detector import Labeled
from labelworth.detection.settings import ProbeRecipe
from labelworth.explain.games import Detection, detection_game
from labelworth.explain.scene import Scene
from labelworth.explain.superpixels import SUPERPIXELS, grid
from labelworth.training.store import ImageStore, Preparation


@pytest.fixture(scope="module")
def seen(squares, tmp_path_factory):
    """A probe, its first image as a scene, and its surest detection there."""
    spec = specify("probe", ProbeRecipe(epochs=2, image_size=256), squares)
    store, rows = ImageStore.of_dataset(squares, tmp_path_factory.mktemp("arrays")), np.arange(24)
    probe, labeled = create_detector(spec, store), Labeled(rows, squares.boxes)
    model = probe.restore(probe.fit(labeled, labeled, 0, lambda _: None).weights)
    found = probe.detect(model, rows[:1]).resized(probe.zoom)
    best, canvas = found.score.argmax(), store.array(Preparation(probe.sizes, 32))[0]
    scene = Scene.of(canvas, grid(canvas[:192], 20))
    return probe, scene, Detection(model, found.label[best], found.xyxy[best]), found.score[best]


def test_the_whole_image_scores_the_confidence_and_the_hidden_one_little(seen):
    probe, scene, detection, confidence = seen
    game = detection_game(probe, scene, [detection])
    shown, hidden = game(np.tile([[True], [False]], len(game.scene.players)))[:, 0]
    assert shown == pytest.approx(confidence, abs=0.01)
    assert hidden < 0.2 * shown


def test_cells_outside_the_probes_window_cannot_affect_the_score(seen, monkeypatch):
    probe, scene, detection, _ = seen
    near = detection_game(probe, scene, [detection])
    monkeypatch.setattr(probe.extractor, "reach", np.inf)
    whole = detection_game(probe, scene, [detection])
    assert len(near.scene.players) < 300
    assert len(whole.scene.players) == 400
    shown = np.random.default_rng(0).random((12, 400)) < 0.7
    assert whole(shown).std() > 0.01
    np.testing.assert_allclose(near(shown[:, near.scene.players]), whole(shown), atol=1e-5)


def test_a_backbone_that_pools_globally_sees_everything(seen):
    extractor = type(seen[0].extractor)(seen[0].recipe, seen[0].spec)
    extractor.backbone.register_forward_pre_hook(
        lambda _, inputs: inputs[0] * nn.AdaptiveAvgPool2d(1)(inputs[0])
    )
    assert extractor.reach == np.inf


def test_hiding_spares_the_padding(seen):
    scene = replace(seen[1], fill=np.array([1, 2, 3], dtype=np.uint8))
    ((image,),) = scene.showing(np.arange(400)[None] > 0)
    changed = (image != scene.pixels).any(axis=2)
    np.testing.assert_array_equal(changed, scene.cells == 0)
    ((image,),) = scene.showing(np.zeros((1, 400), dtype=bool))
    np.testing.assert_array_equal(image[192:], scene.pixels[192:])


@pytest.mark.parametrize("cut", SUPERPIXELS.values())
def test_superpixels_cover_the_image_with_about_as_many_cells_as_asked(cut):
    cells = cut(np.full((90, 130, 3), 128, dtype=np.uint8), 10)
    assert cells.shape == (90, 130)
    assert 80 <= len(np.unique(cells)) == cells.max() + 1 <= 120
