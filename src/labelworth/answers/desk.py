"""Hands images out, and takes answers in. Several processes can sit at one study's desk."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from filelock import FileLock

from labelworth.answers.claims import Claims
from labelworth.answers.log import ASK, FOR_TEST, PICKED, UNASKED, Answer, Log, Track
from labelworth.answers.settings import CampaignSettings
from labelworth.answers.standing import Images, Standing

SHEET_DAYS = 14
"""After so many, what a sheet asked for and did not get is handed out again."""


class Desk:
    def __init__(
        self,
        images: Images,
        settings: CampaignSettings,
        folder: Path,
        state: Path,
        track: Track,
    ) -> None:
        self.images, self.settings = images, settings
        self.log, self.claims = Log(folder, state / "answers", track), Claims(state / "claims.json")
        self._locks = threading.RLock(), FileLock(state / "desk.lock")
        self._standing = Standing(images, [])
        shuffled = np.random.default_rng(settings.seed).permutation(images.firsts)
        self._drawn = {side: shuffled[images.tested[shuffled] == side] for side in (True, False)}

    @contextmanager
    def open(self) -> Iterator[Standing]:
        """What stands now. Nobody else hands out or records anything meanwhile."""
        with self._locks[0], self._locks[1]:
            self.log.restore()
            if (answers := self.log.read()) is not self._standing.answers:
                self._standing = Standing(self.images, answers)
            yield self._standing

    def classes(self, standing: Standing) -> list[str]:
        """A mistyped class is gone once its labels are."""
        used = {answer.label for answer in standing.labels.values()}
        return list(
            dict.fromkeys([*self.settings.classes, *filter(used.__contains__, standing.classes)])
        )

    def taken(self, standing: Standing) -> set[int]:
        """The images that are answered, on a page, or in a recent sheet."""
        since = (datetime.now(UTC) - timedelta(SHEET_DAYS)).isoformat()
        digests = [a.digest for a in standing.answers if a.action == ASK and a.time > since]
        digests += [digest for own in self.claims.held().values() for digest in own]
        return {*standing.said, *(self.images.by_digest.get(d, -1) for d in digests)} - {-1}

    def choose(self, taken: set[int], count: int, picks: Sequence[int]) -> list[int]:
        """Free images: the model's `picks`, with random test images at their share among them.

        Where the picks run out, random ones follow, so that nobody waits for a model.
        """
        chosen, taken = list[int](), set(taken)
        tests = int(self.images.tested[list(taken)].sum())

        def free(*sources: Sequence[int] | np.ndarray) -> Iterator[int]:
            return (int(row) for source in sources for row in source if row not in taken)

        for_test, for_training = free(self._drawn[True]), free(picks, self._drawn[False])
        for _ in range(count):
            due = tests + 1 <= self.settings.test_share * (len(taken) + 1) + 1e-9
            first, second = (for_test, for_training) if due else (for_training, for_test)
            if (row := next(first, None)) is None and (row := next(second, None)) is None:
                break
            chosen.append(row)
            taken.add(row)
            tests += bool(self.images.tested[row])
        return chosen

    def answer(
        self, action: str, row: int, label: str, annotator: str, source: str, drawn: bool = True
    ) -> Answer:
        """One for `record`. An image is `drawn` if `choose` gave it, and not somebody's choice."""
        how = (FOR_TEST if drawn else UNASKED) if self.images.tested[row] else PICKED
        image, digest = self.images.names[row], self.images.digests[row]
        return Answer("", action, image, label, annotator, 0, source, digest, how)

    def record(self, answers: Sequence[Answer]) -> None:
        """They are on disk when this returns, all in one round. A new sheet starts a new one."""
        with self.open() as standing:
            size = 1 if answers[0].action == ASK else self.settings.round_size
            number = standing.present_round(size)
            self.log.append([answer._replace(round=number) for answer in answers])
