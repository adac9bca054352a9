"""A set of images with one version of their labels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.dataset.boxes import Boxes, clip, vanished
from labelworth.dataset.tables import CORNERS, DECIMALS, canonical, table_digest


@dataclass(frozen=True)
class Dataset:
    folder: Path
    images: pd.DataFrame
    """image (path within `folder`), width, height, digest, group, and `split` if the user
    gave one; sorted by image."""
    labels: pd.DataFrame
    """image, class, annotator, and for detection the corners; in canonical order."""
    classes: list[str]

    def only(self, names: pd.Series) -> Self:
        """The named images and their labels. The class list stays."""
        images, labels = (
            table[table["image"].isin(names)].reset_index(drop=True)
            for table in (self.images, self.labels)
        )
        return replace(self, images=images, labels=labels)

    def with_labels(self, labels: pd.DataFrame) -> Self:
        return replace(self, labels=labels)

    def fitted_labels(self) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
        """The boxes cut to their images, and the image of each that was clipped or vanished."""
        stored = self.boxes.xyxy.round(DECIMALS)
        inside = clip(stored, self.sizes[self.label_rows])
        gone = vanished(inside)
        cut = (inside != stored).any(axis=1) & ~gone
        labels = self.labels.assign(**dict(zip(CORNERS, inside.T, strict=True)))
        return canonical(labels[~gone]), labels["image"][cut], labels["image"][gone]

    @property
    def sizes(self) -> NDArray:
        """(images, 2): width and height in pixels."""
        return self.images[["width", "height"]].to_numpy()

    @property
    def label_rows(self) -> NDArray:
        """For each label, its image's row in `images`."""
        return pd.Index(self.images["image"]).get_indexer(self.labels["image"])

    @property
    def label_classes(self) -> NDArray:
        """For each label, its position in `classes`."""
        return pd.Index(self.classes).get_indexer(self.labels["class"])

    @property
    def boxes(self) -> Boxes:
        xyxy = self.labels[CORNERS].to_numpy(dtype=float)
        return Boxes(self.label_rows, self.label_classes, xyxy, np.ones(len(xyxy)))

    @property
    def pixels_digest(self) -> str:
        """Changes when any image's bytes or name change."""
        return table_digest(self.images[["image", "digest"]])
