"""The `report` section of `params.yaml`."""

from typing import Annotated

from pydantic import Field

from labelworth.settings import Section


class ReportSettings(Section):
    tolerance: Annotated[float, Field(gt=0, lt=1)] = 0.05
    pictures: bool = True
