"""The `active` section of `params.yaml`."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from labelworth.active.methods import BASELINE, METHODS, USUAL
from labelworth.classification.settings import PROBE, Psi, Recipe, Weighting
from labelworth.errors import LabelworthError
from labelworth.settings import Count, Section, Seed
from labelworth.training.weights import DINOV2, PRETRAINED, TimmName


def _known_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"choose among {', '.join(METHODS)}")
    return name


class NetworkLearner(Recipe):
    budget: Count = 6000
    rounds: Count = 6
    random_label_epochs: Count = 1
    pseudo_label_epochs: Count = 10

    @model_validator(mode="after")
    def _enough_for_each_round(self) -> Self:
        if self.budget < 2 * self.rounds:
            raise ValueError("budget must give each of the rounds at least 2 labels")
        return self

    @property
    def recipe(self) -> Recipe:
        """The part that decides a training. A larger budget leaves the earlier rounds alone."""
        return Recipe(**self.model_dump(include=set(Recipe.model_fields)))

    def picks(self, pool: int) -> int:
        """Labels a round: floor(n / r), with the budget n cut to the pool."""
        if pool < 2 * self.rounds:
            raise LabelworthError(
                f"A pool of {pool} images is too small for {self.rounds} labeling rounds."
            )
        return min(self.budget, pool) // self.rounds


class ProbeLearner(NetworkLearner):
    backbone: TimmName = DINOV2
    weights: str = PRETRAINED
    image_size: Annotated[int, Field(ge=28)] = 112
    epochs: Count = 30
    pseudo_label_epochs: Count = 3
    budget: Count = 600
    rounds: Count = 12
    views: Annotated[int, Field(ge=0, le=7)] = 1
    precision: Literal["float32"] = Field(default="float32", exclude=True)


class ActiveSettings(Section):
    methods: list[Annotated[str, AfterValidator(_known_method)]] = Field(default=USUAL)
    trials: Count = 5
    test_parts: Annotated[int, Field(ge=2)] = 5
    alpha: Annotated[float, Field(ge=0)] = 1.0
    psi: Psi = "softmax"
    pseudo_label_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    split_seed: Seed = 0
    seed: Seed = 0
    learner: Literal["probe"] | TimmName = PROBE
    probe: ProbeLearner = ProbeLearner()
    network: NetworkLearner = NetworkLearner()

    @property
    def chosen_key(self) -> str:
        return "probe" if self.learner == PROBE else "network"

    @property
    def chosen(self) -> NetworkLearner:
        return getattr(self, self.chosen_key)

    @property
    def compared(self) -> list[str]:
        """Each method once, after the one that it is compared with."""
        pairs = (name for own in self.methods for name in (METHODS[own].baseline, own))
        return list(dict.fromkeys([BASELINE, *pairs]))

    def weighting(self, method: str) -> Weighting:
        return METHODS[method].weighting or Weighting(alpha=self.alpha, psi=self.psi)
