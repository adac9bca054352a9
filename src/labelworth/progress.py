"""Progress and time left: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

LOG_EVERY = 20.0  # seconds
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(message)


@contextmanager
def quiet() -> Iterator[None]:
    console.quiet = True
    try:
        yield
    finally:
        console.quiet = False


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount just done."""
    bar = Progress(
        console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=600
    )
    bar.add_task(description, total=total)
    (task,) = bar.tasks
    logged = time.monotonic()

    def advance(amount: float) -> None:
        nonlocal logged
        bar.advance(task.id, amount)
        if bar.disable and time.monotonic() - logged > LOG_EVERY and task.time_remaining:
            logged = time.monotonic()
            left = duration(task.time_remaining)
            say(f"{description}: {task.percentage:.0f}%, about {left} left")

    with bar:
        yield advance
