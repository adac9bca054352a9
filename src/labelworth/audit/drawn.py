"""Boxes as people drew them: with every annotator's, and with those that no model can use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.dataset.annotators import WHO
from labelworth.dataset.boxes import Boxes, clip, vanished
from labelworth.dataset.dataset import Dataset


@dataclass(frozen=True)
class Drawn:
    data: Dataset
    """With all labels, in canonical order."""
    used: NDArray
    """For each, whether it is of the annotator whom the study uses on its image."""
    folds: NDArray
    """For each image, the number of the model that judges it."""

    @classmethod
    def of(cls, data: Dataset, labels: pd.DataFrame, folds: NDArray) -> Drawn:
        """`data` has the labels that are trained on, and `labels` all."""
        labels = labels[labels["image"].isin(data.images["image"])].reset_index(drop=True)
        used = pd.MultiIndex.from_frame(labels[WHO]).isin(
            pd.MultiIndex.from_frame(data.labels[WHO])
        )
        # A class can live on in boxes that are not used.
        classes = [*data.classes, *sorted(set(labels["class"]) - set(data.classes))]
        return cls(replace(data, labels=labels, classes=classes), used, folds)

    @cached_property
    def boxes(self) -> Boxes:
        boxes = self.data.boxes
        return Boxes(
            boxes.image, boxes.label, clip(boxes.xyxy, self.data.sizes[boxes.image]), boxes.score
        )

    @cached_property
    def sound(self) -> NDArray:
        return ~vanished(self.boxes.xyxy)

    @cached_property
    def people(self) -> NDArray:
        return np.unique(self.data.labels["annotator"].to_numpy(dtype=object))

    @cached_property
    def person(self) -> NDArray:
        """For each label, its annotator's place in `people`."""
        return pd.Index(self.people).get_indexer(self.data.labels["annotator"])

    @cached_property
    def groups(self) -> NDArray:
        """For each image, a number."""
        return pd.factorize(self.data.images["group"])[0]

    def strata(self, boxes: Boxes) -> NDArray:
        """A number for each class and fold. Each model has its own idea of each class's size."""
        return boxes.label * (self.folds.max() + 1) + self.folds[boxes.image]

    def with_labels(self, labels: pd.DataFrame) -> Drawn:
        """The same rows, changed."""
        return Drawn(self.data.with_labels(labels), self.used, self.folds)

    def for_training(self) -> pd.DataFrame:
        return self.data.with_labels(self.data.labels[self.used & self.sound]).fitted_labels()[0]
