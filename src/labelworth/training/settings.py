"""The `compute` section of `params.yaml`. Nothing in it is part of a run's key."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

from labelworth.settings import Count, Section

Precision = Literal["float32", "bfloat16"]
"""Of the training steps. It belongs to a recipe, since it changes the model."""


def _address(cluster: str) -> str:
    if not re.fullmatch(r"auto|[\w.-]+:\d+", cluster):
        raise ValueError("give auto, or the head node as HOST:PORT")
    return cluster


class ComputeSettings(Section):
    cluster: Annotated[str, AfterValidator(_address)] | None = None
    processes: Literal["auto"] | Count = "auto"
    gpus: Literal["all"] | Count = 1
    runs_per_gpu: Count = 1
    fast: bool = False
