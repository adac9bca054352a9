import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pydicom
import pytest
from hypothesis import settings
from PIL import Image

from labelworth.dataset.survey import survey
from labelworth.dataset.tables import CORNERS

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# Tests use this environment's commands, and never a developer's own MLflow server or study.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
for name in ("MLFLOW_TRACKING_URI", "DVC_ROOT", "DVC_EXP_NAME"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def squares(tmp_path_factory):
    """24 noisy images of two shapes, each with a red and a blue square at random places."""
    folder, rng, rows = tmp_path_factory.mktemp("squares"), np.random.default_rng(0), []
    for number in range(24):
        name, (width, height) = f"{number:02d}.png", [(128, 96), (96, 128)][number % 2]
        pixels = rng.integers(90, 140, (height, width, 3), dtype=np.uint8)
        for half, (label, colour) in enumerate({"blue": (0, 0, 255), "red": (255, 0, 0)}.items()):
            side = rng.integers(16, 24)
            x = rng.integers(width - side)
            y = half * height // 2 + rng.integers(height // 2 - side)
            pixels[y : y + side, x : x + side] = colour
            rows.append((name, label, x, y, x + side, y + side, ""))
        Image.fromarray(pixels).save(folder / name)
    labels = pd.DataFrame(rows, columns=["image", "class", *CORNERS, "annotator"])
    names = labels["image"].drop_duplicates()
    return survey(folder, names, names, labels)[0]


@pytest.fixture(autouse=True)
def _own_weights_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("labelworth.training.weights.CACHE", tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def dicom():
    """Write 12-bit grey `pixels` as a DICOM file with the given fields."""

    def dicom(path, pixels, **fields):
        file = pydicom.Dataset()
        file.set_pixel_data(np.array(pixels, dtype=np.uint16), "MONOCHROME2", 12)
        file.update({"SOPClassUID": pydicom.uid.ComputedRadiographyImageStorage} | fields)
        file.save_as(path, enforce_file_format=True)

    return dicom
