"""Outputs that show a user's images or list their file names. None of them may enter Git."""

from pathlib import Path

from labelworth.locations import find_study_directory
from labelworth.progress import say
from labelworth.versions.git import exclude_paths


def exclude_from_study(path: Path, except_entry: str | None = None) -> None:
    """If `path` is inside a study, keep it out of that study's `git add -A`."""
    parent, name = path.resolve().parent, path.resolve().name
    if find_study_directory(parent) and exclude_paths(parent, [name], except_entry):
        say(f"Git ignores {path}, because it shows or names images.")
