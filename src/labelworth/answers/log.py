"""`answers/`: rows that are only ever added. Each process writes a file of its own.

So two people never write to one file, and Git merges their work without a conflict.
"""

import csv
import io
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from labelworth.atomic import whole_file
from labelworth.dataset.sheets import as_cell, as_typed
from labelworth.errors import LabelworthError
from labelworth.progress import say

ACTIONS = ("label", "skip", "undo", "ask", "accept", "reject")
LABEL, SKIP, UNDO, ASK, ACCEPT, REJECT = ACTIONS
PICKED, FOR_TEST, UNASKED = DRAWN = ("pick", "test", "unasked")
Track = Callable[[Path], None]
HEADER = ["time", "action", "image", "class", "annotator", "round", "source", "digest", "drawn"]


class Answer(NamedTuple):
    time: str
    action: str
    """`undo` takes back the annotator's last word on the image. `ask` hands it out in a sheet."""
    image: str
    label: str
    annotator: str
    round: int
    source: str
    """The page, or a sheet by its digest."""
    digest: str
    drawn: str
    """The image's side. One of the test side that was not drawn at random is `unasked`."""


def not_undone(answers: Iterable[Answer]) -> dict[str, list[Answer]]:
    """By digest, what was said and not taken back."""
    said: dict[str, list[Answer]] = {}
    for answer in answers:
        own = said.setdefault(answer.digest, [])
        if answer.action not in (UNDO, ASK):
            own.append(answer)
        elif answer.action == UNDO and (
            theirs := [a for a in own if a.annotator == answer.annotator]
        ):
            own.remove(theirs[-1])
    return {digest: own for digest, own in said.items() if own}


class Log:
    def __init__(self, folder: Path, spare: Path | None = None, track: Track | None = None) -> None:
        """A writer keeps a copy of its file in `spare`, which Git and DVC never touch.

        `track` is told of each file that appears in `folder`.
        """
        self.folder, self.spare, self.track = folder, spare, track
        self.name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.csv"
        self._files: dict[Path, tuple[tuple[int, int], list[Answer]]] = {}
        self._all: list[Answer] = []

    def read(self) -> list[Answer]:
        """By time. The list is the same object for as long as no file has changed."""
        files = {}
        for file in sorted(self.folder.glob("*.csv")):
            stat, known = file.stat(), self._files.get(file)
            stamp = stat.st_size, stat.st_mtime_ns
            files[file] = known if known and known[0] == stamp else (stamp, _parse(file))
        if files != self._files:
            self._files, self._all = files, sorted({a for _, own in files.values() for a in own})
        return self._all

    def append(self, answers: Sequence[Answer]) -> None:
        """On disk when this returns. Each gets a time after all others, whatever the clock says."""
        assert self.spare is not None
        times = [datetime.fromisoformat(known.time) for known in self.read()[-1:]]
        start, tick = max([datetime.now(UTC), *times]), timedelta(microseconds=1)
        file, text = self.folder / self.name, io.StringIO()
        rows = csv.writer(text, lineterminator="\n")
        if new := not file.exists():
            rows.writerow(HEADER)
        for number, answer in enumerate(answers, start=1):
            time = (start + number * tick).isoformat(timespec="microseconds")
            rows.writerow([as_cell(str(value)) for value in answer._replace(time=time)])
        for folder in (self.folder, self.spare):
            _append(folder / self.name, text.getvalue().encode())
        if new and self.track:
            self.track(file)

    def restore(self) -> None:
        """Bring back what `git stash`, `git reset` or `dvc exp apply` took out of `answers/`."""
        for file, content in self.lost():
            with whole_file(file, durable=True) as stream:
                stream.write(content)
            say(f"{file} had lost answers, and has them again.")
            if self.track:
                self.track(file)

    def lost(self) -> Iterator[tuple[Path, bytes]]:
        assert self.spare is not None
        for spare in sorted(self.spare.glob("*.csv")):
            file = self.folder / spare.name
            if not file.exists() or file.stat().st_size < spare.stat().st_size:
                content = spare.read_bytes()
                if not file.exists() or content.startswith(file.read_bytes()):
                    yield file, content


def _append(file: Path, content: bytes) -> None:
    if not file.exists():
        with whole_file(file, durable=True) as new:
            new.write(content)
        return
    with file.open("ab", buffering=0) as stream:
        before = stream.tell()
        try:
            while content:
                content = content[stream.write(content) :]
            os.fsync(stream.fileno())
        except OSError:  # on a full disk, half a row would spoil the next
            stream.truncate(before)
            raise


def _parse(file: Path) -> list[Answer]:
    *lines, last = file.read_bytes().splitlines(keepends=True) or [b""]
    # A last row without its last cell was cut short by a crash, and so was never acknowledged.
    if last.endswith((b"\n", *(f",{drawn}".encode() for drawn in DRAWN))):
        lines.append(last)
    answers = []
    for number, line in enumerate(lines, start=1):
        try:
            if answer := _answer(line):
                answers.append(answer)
        except (ValueError, csv.Error) as error:
            raise LabelworthError(
                f"{file}, line {number}, is not an answer as labelworth writes them. Restore the "
                "file with Git. A filled sheet belongs elsewhere: give it to `labelworth answer`."
            ) from error
    return answers


@cache  # the page reads its file again after each answer
def _answer(line: bytes) -> Answer | None:
    cells = [*map(as_typed, next(csv.reader([line.decode("utf-8-sig")])))]
    if cells in ([], HEADER):
        return None
    time, action, image, label, annotator, number, source, digest, drawn = cells
    if action not in ACTIONS or drawn not in DRAWN or not datetime.fromisoformat(time).tzinfo:
        raise ValueError
    return Answer(time, action, image, label, annotator, int(number), source, digest, drawn)
