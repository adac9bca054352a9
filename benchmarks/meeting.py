"""Processes start up, and wait after their first epoch for their turn to be timed."""

import json
import os
import time
from pathlib import Path

ROOM = "BENCHMARK_ROOM"
"""Names the folder that the processes of one contestant share."""


def room() -> Path:
    return Path(os.environ[ROOM])


class Clock:
    def __init__(self, number: int, epochs: int) -> None:
        self.number, self.epochs, self.ends = number, epochs, []

    def __call__(self, _: object = None) -> None:
        """An epoch has ended."""
        if not self.ends:
            self._write("ready", time.time())
            while not (room() / "go").exists():
                time.sleep(0.01)
        self.ends.append(time.time())
        if len(self.ends) == self.epochs:
            self._write("ends", self.ends)

    def _write(self, name: str, value: object) -> None:
        (draft := room() / f"draft-{self.number}").write_text(json.dumps(value))
        draft.rename(room() / f"{name}-{self.number}")
