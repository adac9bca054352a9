"""The `campaign` section of `params.yaml`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from labelworth.answers.names import tidy
from labelworth.dataset.settings import Name
from labelworth.settings import Section, Seed


def _distinct(names: list[str]) -> list[str]:
    names = [*map(tidy, names)]
    if not all(names) or len(set(names)) < len(names):
        raise ValueError("each class needs a name of its own")
    return names


class CampaignSettings(Section):
    classes: Annotated[list[Name], AfterValidator(_distinct)] = Field(default=[])
    round_size: Annotated[int, Field(ge=2)] = 50
    test_share: Annotated[float, Field(ge=0, le=0.5)] = 0.2
    seed: Seed = 0
