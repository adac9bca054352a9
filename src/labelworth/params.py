"""`params.yaml` as typed settings."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from labelworth.active.settings import ActiveSettings
from labelworth.answers.settings import CampaignSettings
from labelworth.audit.settings import AuditSettings
from labelworth.dataset.settings import DataSettings
from labelworth.errors import LabelworthError, refuse
from labelworth.explain.settings import ExplainSettings
from labelworth.noise.settings import NoiseSettings
from labelworth.report.settings import ReportSettings
from labelworth.settings import Section
from labelworth.training.settings import ComputeSettings


class Params(Section):
    data: DataSettings = DataSettings()
    noise: NoiseSettings = NoiseSettings()
    explain: ExplainSettings = ExplainSettings()
    active: ActiveSettings = ActiveSettings()
    audit: AuditSettings = AuditSettings()
    campaign: CampaignSettings = CampaignSettings()
    report: ReportSettings = ReportSettings()
    compute: ComputeSettings = ComputeSettings()


def read_params(file: Path) -> Params:
    """Read as DVC does, by YAML 1.2, in which `1e-05` is a number. Refuse all faults at once."""
    try:
        return Params.model_validate(YAML(typ="safe", pure=True).load(file) or {})
    except YAMLError as error:
        raise LabelworthError(f"{file.name} is not valid YAML: {error}") from error
    except ValidationError as error:
        problems: dict[str, list[str]] = {}
        for found in error.errors():
            key, problem = _explain(found)
            problems.setdefault(key, []).append(problem)
        lines = [f"{key}: {', or '.join(dict.fromkeys(why))}" for key, why in problems.items()]
        refuse(f"{file.name} has wrong settings:", lines)
        raise


def _explain(error: Any) -> tuple[str, str]:
    """The key, without the steps that pydantic adds for lists and unions, and what is wrong."""
    section: Any = Params
    path = []
    for step in error["loc"]:
        fields = getattr(section, "model_fields", {})
        if step not in fields:
            break
        path.append(step)
        section = fields[step].annotation
    if error["type"] in ("extra_forbidden", "invalid_key"):
        guess = difflib.get_close_matches(str(step), fields, n=1)
        hint = f"did you mean {guess[0]}?" if guess else f"the keys are {', '.join(fields)}"
        return ".".join([*path, str(step)]), f"no such key; {hint}"
    key, message = ".".join(path) or "the file", error["msg"].removeprefix("Value error, ")
    if error["type"] == "model_type":
        message = f"should hold the keys {', '.join(section.model_fields)}"
    shown = "" if isinstance(error["input"], dict) else f" is {error['input']!r}"
    return key + shown, message[0].lower() + message[1:]


def change_params(file: Path, changes: Mapping[str, Mapping[str, object]]) -> None:
    """Set values by section and key, and keep the file's comments."""
    yaml = YAML()
    yaml.width = 100
    document = yaml.load(file)
    for section, values in changes.items():
        for key, value in values.items():
            if isinstance(value, list):  # in place, so that it stays on its line
                document[section][key][:] = value
            else:
                document[section][key] = value
    yaml.dump(document, file)
