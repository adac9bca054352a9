"""What a live campaign's models say of its test images, and of those that nobody has labeled."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.active.learning_curve import learning_curve, outlook
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.splits import TEST_PART
from labelworth.dataset.tables import read_table
from labelworth.report.campaign import CampaignPart
from labelworth.runs.records import Record
from labelworth.runs.run import published
from labelworth.study import UNLABELED, Study
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import load_parts

PREDICTION_COLUMNS = ["image", "class", "confidence"]


@dataclass(frozen=True)
class Tested:
    rows: NDArray
    truth: NDArray
    groups: NDArray

    @classmethod
    def load(cls, study: Study) -> Self:
        data = Raw.load(study, UNLABELED).data
        own = (load_parts(study, UNLABELED)["part"] == TEST_PART).to_numpy()[data.label_rows]
        rows = data.label_rows[own]
        return cls(
            rows, data.labels["class"].to_numpy()[own], data.images["group"].to_numpy()[rows]
        )

    def guesses(self, record: Record) -> NDArray:
        probabilities = record.predictions()["probabilities"]
        return np.array(record.classes)[probabilities[self.rows].argmax(axis=1)]


def campaign_part(study: Study) -> CampaignPart:
    raw, tested = Raw.load(study, UNLABELED), Tested.load(study)
    finished = published(study.output(UNLABELED, "runs"))
    guesses = {run.factors["labels"]: tested.guesses(record) for run, record in finished}
    run, record = finished[-1] if finished else (None, None)
    given = pd.concat([raw.data.labels, read_table(study.output(UNLABELED, "raw", "unused.csv"))])
    return CampaignPart(
        data=raw.data,
        tested=tested.rows,
        curve=learning_curve(guesses, tested.truth, tested.groups),
        outlook=outlook(guesses, tested.truth, tested.groups),
        predictions=_predictions(raw.data.with_labels(given), record),
        run=run,
        notes=raw.notes,
        synthetic=raw.synthetic,
    )


def _predictions(data: Dataset, record: Record | None) -> pd.DataFrame:
    """For each image without a label. A file with the bytes of a labeled one has that label."""
    if record is None:
        return pd.DataFrame(columns=PREDICTION_COLUMNS)
    probabilities, digests = record.predictions()["probabilities"], data.images["digest"]
    known = digests.map(dict(zip(digests[data.label_rows], data.labels["class"], strict=True)))
    guessed = pd.Series(np.array(record.classes)[probabilities.argmax(axis=1)])
    confidence = np.where(known.isna(), probabilities.max(axis=1).astype(float).round(4), 1)
    columns = [data.images["image"], known.fillna(guessed), confidence]
    return pd.DataFrame(dict(zip(PREDICTION_COLUMNS, columns, strict=True))).drop(data.label_rows)
