"""What DVC's own files say of a study's folders."""

from pathlib import Path
from typing import Any

import yaml

from labelworth.errors import LabelworthError

DATA = "data"
_UNREADABLE = "dvc.lock cannot be read. It may have a merge conflict."


def read_locked_stages(lock: str) -> dict[str, Any]:
    """Return the stages in the text of a `dvc.lock`, by name."""
    try:
        return (_load(lock) or {}).get("stages", {})
    except (yaml.YAMLError, AttributeError) as error:
        raise LabelworthError(_UNREADABLE) from error


def locked_folders(lock: str) -> dict[str, str]:
    """From the text of a `dvc.lock`, the MD5 of each folder that it names.

    A `dvc repro` can stop half way. So a stage that trains has the last word on the labels, and
    the stage that reads those has it on the data.
    """

    def rank(stage: dict[str, Any]) -> tuple[bool, bool]:
        outs = [out["path"] for out in stage.get("outs", [])]
        return "outputs/detection/raw" in outs, any(path.endswith("/runs") for path in outs)

    try:
        stages = sorted(read_locked_stages(lock).values(), key=lambda s: rank(s)[1])
        items = [item for stage in stages for item in stage.get("deps", []) + stage.get("outs", [])]
        items += [item for stage in stages if rank(stage)[0] for item in stage["deps"]]
        return {item["path"]: item["md5"] for item in items if item.get("md5", "").endswith(".dir")}
    except (AttributeError, KeyError, TypeError) as error:
        raise LabelworthError(_UNREADABLE) from error


def data_version(folder: Path) -> str | None:
    file = folder / f"{DATA}.dvc"
    return _load(file.read_text("utf-8"))["outs"][0].get("md5") if file.exists() else None


def _load(text: str) -> Any:
    """A history has many locks, and this loader reads one faster than DVC's does."""
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
