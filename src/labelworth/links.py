"""Large files that are stored once, under several names."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

from labelworth.atomic import DRAFT, draft_of

READ_ONLY = 0o444


def link(source: Path, target: Path) -> bool:
    """Make `target` another name of `source`. False if the file system cannot do that."""
    if target.exists() and target.samefile(source):
        return True
    try:
        with draft_of(target) as draft:
            draft.hardlink_to(source)
    except OSError:
        return False
    source.chmod(READ_ONLY)  # a write under one name would reach all
    return True


@cache
def can_link(source: Path, target: Path) -> bool:
    """Whether a file in the folder `source` can have a name in the folder `target`."""
    with (
        NamedTemporaryFile(dir=source, prefix=DRAFT) as file,
        TemporaryDirectory(dir=target, prefix=DRAFT) as folder,
    ):
        return link(Path(file.name), Path(folder) / "link")


def link_or_copy(source: Path, target: Path) -> None:
    if not link(source, target) and not target.exists():
        with draft_of(target) as draft:
            shutil.copyfile(source, draft)
