"""A run as the pipeline plans it, and as an index lists it once it is finished."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypedDict

import pandas as pd

from labelworth.atomic import whole_file
from labelworth.dataset.tables import table_digest
from labelworth.digests import digest_file, digest_value
from labelworth.errors import LabelworthError
from labelworth.runs.records import FACTS, FORMAT, Record, of_known_format

INDEX = "index.json"


class Version(TypedDict):
    """A file with one content."""

    name: str
    file: str
    """Its path in the study."""
    digest: str


@dataclass(frozen=True)
class Purpose:
    """What a run is for, and where its labels come from. None of it decides the model."""

    study: str
    name: str
    factors: dict[str, Any]
    """Its place in the study, such as the noise level and the fold."""
    labels: dict[str, Version]
    """For "training" and "evaluation"."""
    sources: dict[str, Version]
    """The "raw" labels, the "images", the "notes" of their reading, and the "split"."""
    derivation: dict[str, Any]
    """How the training labels were made."""
    previous: str | None
    """The identity of the run of the round before, whose weights or picks this one goes on from."""

    @property
    def versions(self) -> list[Version]:
        return [*self.labels.values(), *self.sources.values()]

    def purpose(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Purpose)}


@dataclass(frozen=True)
class Run(Purpose):
    inputs: dict[str, Any]
    """Everything that decides the trained model, and nothing else."""

    @cached_property
    def key(self) -> str:
        return digest_value(self.inputs)

    @property
    def identity(self) -> str:
        """One key can serve two places in a study, and one name outlives a change of settings."""
        return f"{self.key} {self.name}"


@dataclass(frozen=True)
class Entry(Purpose):
    """A finished run, with the digests that vouch for its record."""

    key: str
    task: str
    record_digest: str
    model_digest: str
    format: int = FORMAT

    @classmethod
    def of(cls, run: Run, record: Record) -> Self:
        return cls(
            **run.purpose(),
            key=run.key,
            task=record.task,
            record_digest=digest_file(record.folder / FACTS),
            model_digest=record.model_digest,
        )

    @classmethod
    def parse(cls, stored: dict[str, Any], file: Path) -> Self:
        try:
            return cls(**of_known_format(stored, file))
        except (KeyError, TypeError) as error:
            raise LabelworthError(f"{file} is no list of runs. Run `dvc repro`.") from error

    @property
    def identity(self) -> str:
        return f"{self.key} {self.name}"

    @property
    def data_set(self) -> str:
        """Its folder in `data/` and in `outputs/`."""
        return self.sources["images"]["file"].split("/")[1]

    @property
    def record_folder(self) -> str:
        return f"outputs/{self.study if self.study == 'audit' else self.data_set}/runs/{self.key}"

    def with_record(self, parent: Path) -> tuple[Run, Record]:
        record = Record(parent / self.key)
        return Run(**self.purpose(), inputs=record.facts["inputs"]), record


def label_version(name: str, file: str, labels: pd.DataFrame) -> Version:
    return {"name": name, "file": file, "digest": table_digest(labels)}


def run_seed(seed: int, number: int) -> int:
    """The seed of a fold or trial. Runs that are compared with each other share it."""
    return 1000 * seed + number


def write_index(entries: Sequence[Entry], file: Path) -> None:
    with whole_file(file) as stream:
        stream.write(json.dumps([*map(vars, entries)], indent=1).encode())


def read_index(file: Path) -> list[Entry]:
    return [Entry.parse(stored, file) for stored in json.loads(file.read_bytes())]


def published(folder: Path) -> list[tuple[Run, Record]]:
    """The runs in a stage's output."""
    return [entry.with_record(folder) for entry in read_index(folder / INDEX)]
