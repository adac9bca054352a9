"""What a finished run leaves behind. A record is written whole, and never changed."""

import json
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from labelworth.atomic import whole_or_absent
from labelworth.dataset.boxes import Boxes
from labelworth.digests import digest_bytes, digest_file, digest_value
from labelworth.errors import LabelworthError

FORMAT = 1
FACTS, WEIGHTS, PREDICTIONS = "record.json", "weights.safetensors", "predictions.safetensors"
LARGE = (WEIGHTS, PREDICTIONS)
LIBRARIES = ("labelworth", "numpy", "pillow", "torch", "torchvision", "timm", "ultralytics")
KEY = "labelworth.key"

Arrays = dict[str, NDArray]


@dataclass(frozen=True)
class Outcome:
    """What a training returns."""

    weights: Arrays
    predictions: Arrays
    history: list[dict[str, float]]
    best_epoch: int
    device: str


@dataclass(frozen=True)
class Record:
    folder: Path

    @classmethod
    def write(cls, folder: Path, inputs: dict[str, Any], outcome: Outcome) -> Self:
        key = digest_value(inputs)
        # With the key in it, a file names its run wherever it is copied, and no two runs share one.
        arrays = {WEIGHTS: outcome.weights, PREDICTIONS: outcome.predictions}
        files = {name: serialise(values, {KEY: key}) for name, values in arrays.items()}
        facts = {
            "format": FORMAT,
            "key": key,
            "inputs": inputs,
            "files": {name: digest_bytes(content) for name, content in files.items()},
            "device": outcome.device,
            "libraries": {name: version(name) for name in LIBRARIES},
            "best_epoch": outcome.best_epoch,
            "history": outcome.history,
        }
        with whole_or_absent(folder) as draft:
            for name, content in (files | {FACTS: json.dumps(facts, indent=1).encode()}).items():
                (draft / name).write_bytes(content)
        return cls(folder)

    @cached_property
    def facts(self) -> dict[str, Any]:
        return of_known_format(json.loads((self.folder / FACTS).read_bytes()), self.folder / FACTS)

    @property
    def key(self) -> str:
        return self.facts["key"]

    @property
    def task(self) -> str:
        return self.facts["inputs"]["task"]

    @property
    def classes(self) -> list[str]:
        return self.facts["inputs"]["model"]["classes"]

    @property
    def model_digest(self) -> str:
        return self.facts["files"][WEIGHTS]

    @property
    def best(self) -> dict[str, float]:
        """The metrics of the epoch that was kept."""
        return self.facts["history"][self.facts["best_epoch"]]

    def weights(self) -> Arrays:
        return load_file(self.folder / WEIGHTS)

    def predictions(self) -> Arrays:
        return load_file(self.folder / PREDICTIONS)

    def confident(self, found: Boxes) -> Boxes:
        """Detections at or above the confidence that was best on the run's validation images."""
        return found[found.score >= self.best["val_confidence"]]

    def is_intact(self) -> bool:
        """Whether the folder holds the run that it is named after, with every byte as written."""
        try:
            return digest_value(self.facts["inputs"]) == self.folder.name and all(
                digest_file(self.folder / name) == self.facts["files"][name] for name in LARGE
            )
        except FileNotFoundError, ValueError, KeyError:
            return False


def of_known_format(stored: dict[str, Any], file: Path) -> dict[str, Any]:
    """What a later release wrote is refused, and so is neither misread nor replaced."""
    if stored["format"] > FORMAT:
        raise LabelworthError(
            f"{file} has format {stored['format']}, and this labelworth reads up to {FORMAT}. "
            "Upgrade labelworth."
        )
    return stored


def key_in(weights: Path) -> str | None:
    """The run that a weights file says it is from."""
    try:
        with safe_open(weights, "np") as stored:
            return (stored.metadata() or {}).get(KEY)
    except SafetensorError:
        return None


def serialise(arrays: Arrays, metadata: dict[str, str] | None = None) -> bytes:
    # safetensors writes an array's memory as it lies, which for a view is not its values.
    return save({name: array.copy(order="C") for name, array in arrays.items()}, metadata)
