"""All that the report says of each study."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.active.methods import ABLATIONS
from labelworth.active.settings import ActiveSettings
from labelworth.dataset.boxes import sides
from labelworth.dataset.dataset import Dataset
from labelworth.explain.explanation import Explanation
from labelworth.explain.settings import ExplainSettings
from labelworth.noise.settings import NoiseSettings
from labelworth.noise.summary import can_judge
from labelworth.stats import smallest_p
from labelworth.training.weights import NONE


def anchor(series: str, value: float) -> str:
    """The id, on the page, of a kind's level or a method's budget."""
    return f"{series}-{value:.12g}"


@dataclass(frozen=True)
class Part:
    table: pd.DataFrame
    """The study's summary."""
    runs: pd.DataFrame
    spec: dict[str, Any]
    data: Dataset
    """The images that the study used."""
    part: NDArray
    """Each image's part of the split."""
    test_groups: int
    notes: list[str]
    synthetic: bool

    point: ClassVar[list[str]]
    """The columns that name a point of a curve."""
    unit: ClassVar[str]
    """What a test counts."""

    @property
    def is_probe(self) -> bool:
        return self.runs["model"].iloc[0] == "probe"

    @property
    def own_split(self) -> bool:
        return "split" in self.data.images

    @property
    def image_size(self) -> int:
        return self.spec.get("image_size") or self.spec["recipe"]["image_size"]

    @property
    def model(self) -> str:
        backbone = self.spec.get("backbone") or self.spec["recipe"].get("backbone")
        words = [f"probe on {backbone}" if self.is_probe else self.runs["model"].iloc[0]]
        if self.spec["initial_weights"] == NONE:
            words.append("no pretraining")
        return ", ".join([*words, f"{self.image_size} px"])

    @property
    def source(self) -> str:
        return f"{self.model}; synthetic images" if self.synthetic else self.model

    @property
    def units(self) -> int:
        return self.runs[self.unit].nunique()

    @property
    def smallest_p(self) -> float:
        return smallest_p(self.units)

    @property
    def has_tests(self) -> bool:
        return bool(self.table["p"].notna().any())

    @property
    def has_intervals(self) -> bool:
        return bool(self.table["diff_low"].notna().any())

    @cached_property
    def points(self) -> dict[str, pd.DataFrame]:
        """The runs behind each point, by its anchor."""
        return {anchor(*place): runs for place, runs in self.runs.groupby(self.point)}

    @property
    def by_class(self) -> pd.DataFrame:
        """For each class its labels, its images and groups, and its labels in each part."""
        data, rows = self.data, self.data.label_rows
        labels = data.labels.assign(group=data.images["group"].to_numpy()[rows])
        totals = labels.groupby("class").agg(
            labels=("image", "size"), images=("image", "nunique"), groups=("group", "nunique")
        )
        return totals.join(pd.crosstab(labels["class"], self.part[rows]))


@dataclass(frozen=True)
class Example:
    """One object, explained under the detectors of several levels."""

    image: str
    file: Path
    explanations: dict[float, Explanation | None]
    """None where the detector does not find the object."""


@dataclass(frozen=True)
class NoisePart(Part):
    settings: NoiseSettings
    explain: ExplainSettings
    tolerance: float
    """`requested_tolerance`, capped relative to the base case."""
    requested_tolerance: float
    froc: pd.DataFrame
    images: pd.DataFrame
    examples: list[Example]
    measured: dict[str, float]
    """The level of each kind that the audit finds in the labels themselves."""

    point = ["kind", "level"]  # noqa: RUF012
    unit = "fold"

    @property
    def has_learned(self) -> bool:
        return can_judge(self.table)

    @property
    def typical_box(self) -> NDArray:
        """The median width and height, in the pixels of the files."""
        return np.median(sides(self.data.boxes.xyxy), axis=0)


@dataclass(frozen=True)
class ActivePart(Part):
    settings: ActiveSettings
    confusion: pd.DataFrame
    has_learned: bool

    point = ["method", "labels"]  # noqa: RUF012
    unit = "trial"

    @property
    def methods(self) -> list[str]:
        """In the order of the settings, without the ablations."""
        return [method for method in self.runs["method"].unique() if method not in ABLATIONS]

    @property
    def shares(self) -> dict[str, pd.DataFrame]:
        """For each of `methods`, what share of each tested class is taken for which."""
        by_method = self.confusion.groupby("method")
        counts = {
            method: by_method.get_group(method).pivot(
                index="class", columns="predicted", values="images"
            )
            for method in self.methods
        }
        return {name: own.div(own.sum(axis=1), axis=0).dropna() for name, own in counts.items()}
