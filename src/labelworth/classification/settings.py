"""How each classifier is trained."""

from typing import Annotated, Final, Literal

from pydantic import Field

from labelworth.settings import Count, Positive, Section
from labelworth.training.settings import Precision
from labelworth.training.weights import NONE

PROBE: Final = "probe"

Psi = Literal["softmax", "sum"]


class Weighting(Section):
    """How the loss weights uncertain images. The default is plain cross-entropy."""

    alpha: float = 0.0
    psi: Psi = "softmax"


class Recipe(Section):
    """The defaults are the second paper's."""

    weights: str = NONE
    image_size: Annotated[int, Field(ge=28)] = 384
    epochs: Count = 100
    batch: Annotated[int, Field(ge=2)] = 42
    lr: Positive = 1e-3
    final_lr: Annotated[float, Field(ge=0)] = 1e-5
    weight_decay: Annotated[float, Field(ge=0)] = 1e-5
    precision: Precision = "float32"


class ClassifierSpec(Section):
    """All that it takes to build a classifier again."""

    backbone: str
    frozen: bool
    classes: list[str]
    initial_weights: str
    recipe: Recipe

    @property
    def name(self) -> str:
        return PROBE if self.frozen else self.backbone
