"""Calling Git, and controlling which files it tracks."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from labelworth.errors import LabelworthError


def run_git(directory: Path, *arguments: str, stdin: str = "") -> str:
    """Run Git in `directory` and return its output. A failure raises a `LabelworthError`."""
    process = subprocess.run(
        ["git", "-c", "log.showSignature=false", *arguments],
        cwd=directory,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode:
        raise LabelworthError(f"`git {arguments[0]}` failed: {process.stderr.strip()}")
    return process.stdout


def exclude_paths(directory: Path, names: Sequence[str], except_entry: str | None = None) -> bool:
    """Make the repository that encloses `directory` ignore the paths `names` in it.

    The rules go to `.git/info/exclude`, since a file name in `.gitignore` would be committed.

    Args:
        except_entry: An entry of each of `names`, which are then directories, not to ignore.

    Returns:
        Whether a rule was added.
    """
    directory = directory.resolve()
    work_tree = next((p for p in (directory, *directory.parents) if (p / ".git").exists()), None)
    if work_tree is None:
        return False
    rules = []
    for name in names:
        escaped = re.sub(
            r"([\\*?\[ ])", r"\\\1", (directory / name).relative_to(work_tree).as_posix()
        )
        rule = "/" + re.sub(r"[\r\n]", "?", escaped)
        rules += [f"{rule}/*", f"!{rule}/{except_entry}"] if except_entry else [rule]
    file = work_tree / run_git(work_tree, "rev-parse", "--git-path", "info/exclude").strip("\n")
    file.parent.mkdir(exist_ok=True)
    with file.open("a+", encoding="utf-8", errors="surrogateescape") as stream:
        stream.seek(0)
        existing = set(stream.read().splitlines())
        if new_rules := [rule for rule in rules if rule not in existing]:
            stream.write("\n".join(["", *new_rules, ""]))
    return bool(new_rules)


def list_files(directory: Path, *options: str) -> list[str]:
    """Return what `git ls-files` lists with `options`, relative to `directory`."""
    return sorted(set(run_git(directory, "ls-files", "-z", *options).split("\0")) - {""})


def untrack_files(directory: Path, names: Sequence[str]) -> None:
    """Remove the files `names` from Git's index, and keep them on disk."""
    run_git(directory, "update-index", "--force-remove", "-z", "--stdin", stdin="\0".join(names))


def count_commits(directory: Path, names: Sequence[str]) -> int:
    """Count the commits on any ref, DVC experiments included, that add or change these paths."""
    paths = "\n".join(["--", *names, ""])
    arguments = ["--all", "--full-history", "--diff-filter=AM", "--format=%H", "--stdin"]
    return len(run_git(directory, "--literal-pathspecs", "log", *arguments, stdin=paths).split())
