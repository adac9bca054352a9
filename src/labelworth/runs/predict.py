"""A finished run's model on new images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from labelworth.dataset.tables import CORNERS
from labelworth.progress import progress
from labelworth.runs.models import confident_boxes, load_classifier
from labelworth.runs.records import Record
from labelworth.training.store import ImageStore

IMAGES_AT_ONCE = 256


def predict(record: Record, images: Sequence[Path]) -> pd.DataFrame:
    """Columns image, class and score: a row for each image, or with corners for each box.

    A detector gives the boxes at or above the confidence that was best on its validation images.
    """
    task = _detect if record.task == "detection" else _classify
    tables = []
    with progress("Predicting", len(images)) as advance:
        for start in range(0, len(images), IMAGES_AT_ONCE):
            store = ImageStore.of_files(images[start : start + IMAGES_AT_ONCE])
            tables.append(task(record, store))
            advance(len(store.paths))
    return pd.concat(tables, ignore_index=True)


def _detect(record: Record, store: ImageStore) -> pd.DataFrame:
    found = confident_boxes(record, store)
    return pd.DataFrame(
        {
            "image": np.array(store.paths, dtype=str)[found.image],
            "class": np.array(record.classes)[found.label],
            **dict(zip(CORNERS, found.xyxy.T, strict=True)),
            "score": found.score,
        }
    )


def _classify(record: Record, store: ImageStore) -> pd.DataFrame:
    classifier, model = load_classifier(record, store)
    probabilities = classifier.probabilities(model)
    return pd.DataFrame(
        {
            "image": np.array(store.paths, dtype=str),
            "class": np.array(record.classes)[probabilities.argmax(axis=1)],
            "score": probabilities.max(axis=1),
        }
    )
