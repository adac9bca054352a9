"""A training that is cut short goes on to the very weights of an undisturbed one."""

import numpy as np
import pytest
import torch

from labelworth.classification.probe import create_classifier
from labelworth.classification.settings import ClassifierSpec, Recipe, Weighting
from labelworth.detection.catalogue import create_detector, specify
from labelworth.detection.detector import Labeled
from labelworth.detection.settings import ProbeRecipe, YoloRecipe
from labelworth.training import loop
from labelworth.training.store import ImageStore

EPOCHS, ROWS = 4, np.arange(10)
YOLO = YoloRecipe(weights="none", image_size=64, epochs=EPOCHS, batch=4)
DETECTORS = {"probe": ProbeRecipe(epochs=EPOCHS, steps=3), "yolov5n": YOLO, "yolo26n": YOLO}


def trainer(name, data, cache):
    store = ImageStore.of_dataset(data, cache)
    if name in DETECTORS:
        detector = create_detector(specify(name, DETECTORS[name], data), store)
        few = Labeled(ROWS, data.boxes.on(ROWS))
        return lambda on_epoch, file: detector.fit(few, few, 0, on_epoch, file)
    recipe = Recipe(image_size=32, batch=4)
    spec = ClassifierSpec(
        backbone=name, frozen=False, classes=["a", "b"], initial_weights="none", recipe=recipe
    )
    options = {"start": None, "epochs": EPOCHS, "weighting": Weighting(), "seed": 0}
    return lambda on_epoch, file: create_classifier(spec, store).fit(
        ROWS, ROWS % 2, ROWS, **options, on_epoch=on_epoch, checkpoint=file
    )


@pytest.mark.parametrize("name", [*DETECTORS, "mobilenetv3_small_050"])
def test_training_goes_on_from_its_last_epoch(name, squares, tmp_path, monkeypatch):
    for pause in ("SHORTEST_PAUSE", "PAUSE_PER_SAVE"):
        monkeypatch.setattr(f"labelworth.training.checkpoints.{pause}", 0)
    train, file, heard = trainer(name, squares, tmp_path), tmp_path / "checkpoint", []
    undisturbed = train(lambda _: None, None)

    def stop_after_two(metrics):
        heard.append(metrics)
        if len(heard) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(stop_after_two, file)
    heard, trained, one_epoch = [], [], loop._train
    monkeypatch.setattr(loop, "_train", lambda *given: trained.append(1) or one_epoch(*given))
    resumed = train(heard.append, file)
    assert len(trained) == EPOCHS - 2
    assert heard == resumed.history == undisturbed.history
    torch.testing.assert_close(resumed.weights, undisturbed.weights, atol=0, rtol=0)


def test_a_checkpoint_that_cannot_be_written_stops_the_run(squares, tmp_path, monkeypatch):
    monkeypatch.setattr("labelworth.training.checkpoints.SHORTEST_PAUSE", 0)
    (tmp_path / "a file").touch()
    with pytest.raises(FileExistsError, match="a file"):
        trainer("probe", squares, tmp_path)(id, tmp_path / "a file" / "checkpoint")
