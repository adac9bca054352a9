"""A finished run with all that is shown of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labelworth.runs.records import Record
from labelworth.runs.run import Run


@dataclass(frozen=True)
class Scored:
    run: Run
    record: Record
    scores: dict[str, float]
    explanations: Sequence[Sequence[Path]] = ()
    """The files of each."""
    experiment: str | None = None
