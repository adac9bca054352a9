"""A study's folder, and where each thing lies in it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from labelworth.errors import LabelworthError
from labelworth.locations import find_study_directory
from labelworth.params import Params, read_params
from labelworth.runs.cache import RunCache
from labelworth.runs.journal import STATE, Journal

DETECTION, CLASSIFICATION = TASKS = ("detection", "classification")
UNLABELED = "unlabeled"
SETS = (*TASKS, UNLABELED)
"""The folders of `data/` and `outputs/`."""
AUDIT = "audit"
RUN_FOLDERS = (*SETS, AUDIT)
"""Those of `outputs/` that have `runs/`."""
PICKS = "picks"
SCORES = "scores.json"
SIDE_TABLE = "metadata"


@dataclass(frozen=True)
class Study:
    folder: Path
    """Where the pipeline runs. Under `dvc exp run --temp` it is a copy that DVC will delete."""
    root: Path
    """The real study, which holds the caches and the MLflow store."""

    @classmethod
    def here(cls) -> Self:
        if folder := find_study_directory(Path.cwd()):
            return cls(folder, Path(os.environ.get("DVC_ROOT", folder)).resolve())
        raise LabelworthError("This folder is not in a study. `labelworth init DIR` makes one.")

    @property
    def experiment(self) -> str | None:
        """The DVC experiment that this process is a stage of."""
        return os.environ.get("DVC_EXP_NAME")

    @cached_property
    def params(self) -> Params:
        return read_params(self.folder / "params.yaml")

    @property
    def tasks(self) -> list[str]:
        """The kinds of labeled data that the study has. It must have some data."""
        if not self.labeled_tasks and not self.has_campaign:
            raise LabelworthError(
                "The study has no data/detection, data/classification or data/unlabeled. "
                "In a clone, run `dvc pull` first."
            )
        return self.labeled_tasks

    @property
    def sets(self) -> list[str]:
        return [*self.tasks, UNLABELED] if self.has_campaign else self.tasks

    @property
    def labeled_tasks(self) -> list[str]:
        return [task for task in TASKS if self.data(task).is_dir()]

    @property
    def has_campaign(self) -> bool:
        return self.data(UNLABELED).is_dir()

    @property
    def answers(self) -> Path:
        return self.folder / "answers"

    def data(self, task: str) -> Path:
        return self.folder / "data" / task

    def test_data(self, task: str) -> Path:
        """An external test set. It counts if it is there."""
        return self.data(f"{task}_test")

    def has_test_data(self, task: str) -> bool:
        return self.test_data(task).is_dir()

    def image_folder(self, task: str) -> Path:
        """Where the names of the task's images start from."""
        return self.data(task).parent if self.has_test_data(task) else self.data(task)

    @property
    def side_table(self) -> Path | None:
        return min(self.folder.glob(f"data/{SIDE_TABLE}.*"), default=None)

    def output(self, *parts: str) -> Path:
        return self.folder.joinpath("outputs", *parts)

    def new_output(self, *parts: str) -> Path:
        """An output folder. DVC wants a file in each, even for a task that the study lacks."""
        folder = self.output(*parts)
        folder.mkdir(parents=True, exist_ok=True)
        if parts[0] in SETS and not self.data(parts[0]).is_dir():
            (folder / "absent.txt").write_bytes(f"The study has no {parts[0]} data.\n".encode())
        return folder

    @property
    def reports(self) -> Path:
        return self.folder / "reports"

    @property
    def state(self) -> Path:
        return self.root / STATE

    @property
    def runs(self) -> RunCache:
        return RunCache(self.state / "runs")

    @property
    def journal(self) -> Journal:
        return Journal.of(self.state)

    @property
    def picks(self) -> Path:
        return self.state / "picks"

    @property
    def explanations(self) -> Path:
        return self.state / "explanations"

    @property
    def outbox(self) -> Path:
        return self.state / "outbox"

    @property
    def arrays(self) -> Path:
        """Decoded images and frozen features."""
        return self.state / "arrays"
