"""The `data` section of `params.yaml`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from labelworth.settings import Section

Name = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
"""Label Studio knows its annotators by number, and people write those without quotes."""


class DataSettings(Section):
    only_classes: list[str] = Field(default=[])
    leaf_classes: bool = False
    group_by: str | None = None
    own_splits: bool = False
    annotator_by: str | None = None
    several_annotators: Literal["auto", "one", "all"] = "auto"
    preferred_annotators: list[Name] = Field(default=[])
