import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
from PIL import Image

from labelworth.detection import ultralytics_models
from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.detector import Labeled
from labelworth.detection.settings import YoloRecipe
from labelworth.errors import LabelworthError
from labelworth.explain.games import Detection, detection_game
from labelworth.explain.scene import Scene
from labelworth.explain.superpixels import grid
from labelworth.training.store import ImageStore


def train(data, cache, name="yolov5n", **settings):
    recipe = YoloRecipe(**{"image_size": 64, "epochs": 2, "batch": 4} | settings)
    detector = create_detector(specify(name, recipe, data), ImageStore.of_dataset(data, cache))
    few = Labeled(np.arange(8), data.boxes.on(np.arange(8)))
    return detector.fit(few, few, 0, lambda _: None)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """Stored as Ultralytics stores COCO weights: 80 classes, half precision, the whole model."""
    model = ultralytics_models.build("yolov5n", classes=80, epochs=1)
    model.args = vars(model.args)
    model.model[0].conv.weight.data.fill_(0.25)
    file = tmp_path_factory.mktemp("release") / "yolov5nu.pt"
    torch.save({"model": model.half(), "ema": None}, file)
    return file


@pytest.fixture
def release(checkpoint, tmp_path, monkeypatch):
    handler = partial(SimpleHTTPRequestHandler, directory=checkpoint.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(ultralytics_models, "RELEASE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(ultralytics_models, "CACHE", tmp_path)
        yield
        server.shutdown()


@pytest.mark.parametrize("name", ["yolov5n", "yolov10n", "yolo26n"])
def test_training_is_real_and_repeatable(squares, tmp_path, name):
    first, again = (train(squares, tmp_path, name, weights="none") for _ in range(2))
    slower = train(squares, tmp_path, name, weights="none", lr=0.001)
    kernel = "model.0.conv.weight"
    assert first.history == again.history
    assert torch.equal(first.weights[kernel], again.weights[kernel])
    assert not torch.equal(first.weights[kernel], slower.weights[kernel])


@pytest.mark.usefixtures("release")
def test_pretrained_weights_are_downloaded_and_used(squares, tmp_path):
    kernel = train(squares, tmp_path, lr=1e-9).weights["model.0.conv.weight"]
    torch.testing.assert_close(kernel, torch.full_like(kernel, 0.25))


@pytest.mark.usefixtures("release")
def test_weights_that_cannot_be_had_are_an_error(squares, tmp_path):
    with pytest.raises(LabelworthError, match="weights of yolov5x could not be downloaded"):
        train(squares, tmp_path, "yolov5x")


def test_another_models_checkpoint_is_refused(squares, tmp_path, checkpoint):
    with pytest.raises(LabelworthError, match="not a checkpoint of yolov5s"):
        train(squares, tmp_path, "yolov5s", weights=str(checkpoint))


def test_a_checkpoint_cannot_run_code(squares, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"model": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(LabelworthError, match="not an Ultralytics checkpoint"):
        train(squares, tmp_path, weights=str(tmp_path / "trap.pt"))
    assert not (tmp_path / "sprung").exists()


def test_ultralytics_is_kept_offline_and_leaves_pillow_alone():
    from ultralytics import utils

    assert not utils.ONLINE
    assert not utils.AUTOINSTALL
    assert Image.open.__module__ == "PIL.Image"


def test_a_detection_is_explained_over_the_whole_image(squares, tmp_path):
    spec = specify("yolov5n", YoloRecipe(image_size=64, weights="none"), squares)
    detector = create_detector(spec, ImageStore.of_dataset(squares, tmp_path))
    model = detector.restore(train(squares, tmp_path, weights="none").weights)
    found, canvas = detector.detect(model, np.arange(1)).resized(detector.zoom), detector.inputs[0]
    detection = Detection(model, found.label[0], found.xyxy[0])
    game = detection_game(detector, Scene.of(canvas, grid(canvas[:48], 4)), [detection])
    assert game(np.ones((1, 16), dtype=bool)).item() == pytest.approx(found.score[0], rel=1e-3)
