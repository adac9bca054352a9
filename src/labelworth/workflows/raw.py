"""The user's labels in canonical form, as the `read` stage stores them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from labelworth.dataset.dataset import Dataset
from labelworth.dataset.tables import read_table, write_table
from labelworth.study import Study

DRAWN = "drawn.csv"


@dataclass(frozen=True)
class Raw:
    data: Dataset
    notes: list[str]
    synthetic: bool
    drawn: pd.DataFrame | None = None
    """All boxes of the chosen classes: unclipped, and with every annotator's."""

    def save(self, folder: Path) -> None:
        write_table(self.data.images, folder / "images.csv")
        write_table(self.data.labels, folder / "labels.csv")
        if self.drawn is not None:
            write_table(self.drawn, folder / DRAWN)
        (folder / "facts.json").write_bytes(self.facts)

    @property
    def facts(self) -> bytes:
        facts = {"classes": self.data.classes, "notes": self.notes, "synthetic": self.synthetic}
        return json.dumps(facts, indent=1).encode()

    @classmethod
    def load(cls, study: Study, task: str) -> Self:
        return cls.read(study.output(task, "raw"), study.image_folder(task))

    @classmethod
    def read(cls, folder: Path, image_folder: Path) -> Self:
        facts = json.loads((folder / "facts.json").read_bytes())
        images, labels = (read_table(folder / name) for name in ("images.csv", "labels.csv"))
        return cls(Dataset(image_folder, images, labels, facts.pop("classes")), **facts)

    def describe(self) -> str:
        images, labels = self.data.images, self.data.labels
        boxes = f"{len(labels):,} boxes, " if "xmin" in labels else ""
        kind, classes = "synthetic images" if self.synthetic else "images", len(self.data.classes)
        return (
            f"{len(images):,} {kind} in {images['group'].nunique():,} groups, "
            f"{boxes}{classes} {'class' if classes == 1 else 'classes'}"
        )
