"""Files and folders that exist whole or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from labelworth.errors import LabelworthError

DRAFT = ".draft-"
"""What a killed process leaves behind starts with this."""


@contextmanager
def whole_or_absent(folder: Path) -> Iterator[Path]:
    """Yield a temporary directory that replaces `folder` on success.

    An existing `folder` is deleted, so this is for labelworth's own state only. A path that the
    user names takes `create_directory`.
    """
    with draft_of(folder) as draft:
        draft.mkdir()
        yield draft
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def create_directory(directory: Path) -> Iterator[Path]:
    """Yield a temporary directory, and move its entries into `directory` on success.

    Nothing is deleted or overwritten, and a failure leaves `directory` as it was.

    Raises:
        FileExistsError: `directory` already has an entry of the same name.
    """
    directory = directory.resolve()
    # An existing directory can be a mount point, or have a read-only parent.
    parent = directory if directory.is_dir() else directory.parent
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent, prefix=DRAFT) as scratch:
        staging = Path(scratch) / "entries"
        staging.mkdir()
        yield staging
        moves = {staging: directory}
        if directory.is_dir():
            moves = {entry: directory / entry.name for entry in staging.iterdir()}
        for target in filter(os.path.lexists, moves.values()):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
        for entry, target in moves.items():
            entry.rename(target)


def require_empty_directory(directory: Path) -> None:
    """Raise a `LabelworthError` unless `directory` is absent or empty."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise LabelworthError(f"{directory} exists and is not an empty folder. Name a new one.")


def write_bytes(file: Path, content: bytes) -> None:
    """Write `file` atomically, and create its parent directories."""
    with whole_file(file) as stream:
        stream.write(content)


@contextmanager
def whole_file(file: Path, durable: bool = False) -> Iterator[BinaryIO]:
    """Yield a binary stream whose content replaces `file` on success."""
    with draft_of(file, durable) as draft, draft.open("wb") as stream:
        yield stream


@contextmanager
def draft_of(path: Path, durable: bool = False) -> Iterator[Path]:
    """Yield a free name. What is made under it becomes `path` in one step.

    A file that no digest vouches for must be `durable` against a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT) as scratch:
        draft = Path(scratch) / path.name
        yield draft
        if durable:
            with draft.open("ab") as stream:
                os.fsync(stream.fileno())
        draft.replace(path)
