"""The `noise` section of `params.yaml`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from labelworth.detection.settings import PROBE, DetectorName, ProbeRecipe, YoloRecipe
from labelworth.noise.kinds import KINDS
from labelworth.noise.variants import BASE
from labelworth.settings import Count, Positive, Section, Seed

Share = Annotated[float, Field(gt=0, lt=1)]
TENTHS = [step / 10 for step in range(1, 10)]
ALPHAS = [*TENTHS, 1, 1.2, 1.5, *range(2, 10), *range(10, 101, 10)]


class NoiseSettings(Section):
    alphas: list[Positive] = ALPHAS
    deltas: list[Share] = TENTHS
    missing: list[Share] = Field(default=[])
    spurious: list[Share] = Field(default=[])
    swapped: list[Share] = Field(default=[])
    shifted: list[Share] = Field(default=[])
    jittered: list[Share] = Field(default=[])
    folds: Annotated[int, Field(ge=3)] = 5
    only_folds: list[Annotated[int, Field(ge=0)]] = Field(default=[])
    repeats: Count = 1
    drop_empty_images: bool = False
    split_seed: Seed = 0
    seed: Seed = 0
    detector: DetectorName = PROBE
    probe: ProbeRecipe = ProbeRecipe()
    yolo: YoloRecipe = YoloRecipe()

    @model_validator(mode="after")
    def _folds_exist(self) -> Self:
        if any(fold >= self.folds for fold in self.only_folds):
            raise ValueError(f"only_folds must lie between 0 and {self.folds - 1}")
        return self

    @property
    def recipe_key(self) -> str:
        return "probe" if self.detector == PROBE else "yolo"

    @property
    def recipe(self) -> ProbeRecipe | YoloRecipe:
        return getattr(self, self.recipe_key)

    @property
    def trained_folds(self) -> list[int]:
        return sorted(set(self.only_folds or range(self.folds)))

    @property
    def levels(self) -> list[tuple[str, float]]:
        """Each (kind, level) once. The base case is always among them."""
        listed = {"consistent": self.alphas, "inconsistent": self.deltas}
        listed |= {kind: getattr(self, kind) for kind in KINDS if kind not in listed}
        return sorted({BASE, *((kind, float(x)) for kind in listed for x in listed[kind])})
