"""The `explain` section of `params.yaml`."""

from typing import Annotated, Literal

from pydantic import Field

from labelworth.settings import Count, Positive, Section, Seed

Superpixels = Literal["grid", "slic"]
Side = Annotated[int, Field(ge=2, le=100)]


class Sampling(Section):
    """What decides the values of one explanation."""

    superpixels: Superpixels = "grid"
    side: Side = 20
    repeats: Count = 25
    seed: Seed = 0


class ExplainSettings(Sampling):
    objects: Annotated[int, Field(ge=0)] = 1
    alphas: list[Positive] = Field(default=[0.5, 1, 2, 10, 100])
    classifier_side: Side = 8
    track_pictures: bool = True
    upload_images: bool = False

    def sampling(self, **changes: object) -> Sampling:
        return Sampling.model_validate(
            self.model_dump(include=set(Sampling.model_fields)) | changes
        )
