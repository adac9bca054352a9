"""The one error that users are meant to see."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

SHOWN = 20


class LabelworthError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


def in_words(error: Exception) -> str:
    """An error's text, and the system's without its number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def listing(heading: str, problems: Sequence[str]) -> str:
    lines = [f"  {problem}" for problem in problems[:SHOWN]]
    if len(problems) > SHOWN:
        lines.append(f"  and {len(problems) - SHOWN:,} more")
    return "\n".join([heading, *lines])


def refuse(heading: str, problems: Sequence[str]) -> None:
    """Raise one error that lists `problems` under `heading`. Do nothing if there are none."""
    if problems:
        raise LabelworthError(listing(heading, problems))


class Errors:
    """Gathers the errors of several checks, so that the user need not meet them one by one."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except LabelworthError as error:
            self.messages.append(str(error))

    def raise_any(self) -> None:
        if self.messages:
            raise LabelworthError("\n".join(self.messages))
