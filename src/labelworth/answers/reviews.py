"""Decisions on the audit's findings, as rows of the answer log in `answers/review/`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labelworth.answers.log import UNASKED, Answer, Log, Track, not_undone
from labelworth.digests import digest_value

FOLDER = "review"


def finding_id(task: str, change: Mapping[str, Any]) -> str:
    """By the label in question, or by the box that is missing."""
    return digest_value([task, change["image"], change["old"] or change["new"], change["by"]])


class Reviews:
    """A row holds its whole change, so it keeps its meaning when a later audit finds otherwise."""

    def __init__(
        self, answers: Path, spare: Path | None = None, track: Track | None = None
    ) -> None:
        self.log = Log(answers / FOLDER, spare and spare / FOLDER, track)

    def decided(self) -> dict[str, Answer]:
        """The latest decision on each finding, unless its reviewer took it back."""
        return {finding: own[-1] for finding, own in not_undone(self.log.read()).items()}

    def changes(self, task: str, *actions: str) -> list[dict[str, Any]]:
        """Those that were decided in one of these ways."""
        return [
            json.loads(answer.label) | {"image": answer.image}
            for answer in self.decided().values()
            if answer.source == task and answer.action in actions
        ]

    def record(self, action: str, task: str, change: Mapping[str, Any], annotator: str) -> None:
        text = json.dumps({name: change[name] for name in ("kind", "old", "new", "by", "scale")})
        finding = finding_id(task, change)
        self.log.append(
            [Answer("", action, change["image"], text, annotator, 0, task, finding, UNASKED)]
        )
