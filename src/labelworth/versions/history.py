"""The study's commits and experiments."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from labelworth.errors import LabelworthError
from labelworth.progress import say
from labelworth.versions.git import run_git

LOCK = "dvc.lock"
_FIELDS = "--format=%H %cI %s"


@dataclass(frozen=True)
class Commit:
    sha: str
    time: str
    subject: str
    experiments: tuple[str, ...] = ()
    """The names of the DVC experiments that it is the result of."""


@dataclass(frozen=True)
class History:
    root: Path

    def commits(self) -> list[Commit]:
        """Those that changed `dvc.lock` on any branch, and all experiments. The newest is first."""
        experiments: dict[str, list[str]] = {}
        # Refs such as refs/exps/exec/* are DVC's own scaffolding.
        refs = self._git("for-each-ref", "--format=%(objectname) %(refname)", "refs/exps/??/*/*")
        for sha, ref in map(str.split, refs.splitlines()):
            experiments.setdefault(sha, []).append(ref.rpartition("/")[2])
        stashes = self._git("stash", "list", "--format=%H").split()
        starts = ["--exclude=refs/exps/*", "--all", *stashes, *experiments]
        locks = [f":(top,literal){folder}{LOCK}" for folder in self._folders]
        changes = self._git("log", "--full-history", "--format=%H", *starts, "--", *locks).split()
        if not (shas := "\n".join(dict.fromkeys([*changes, *experiments]))):
            return []
        lines = self._git("log", "--no-walk", "--stdin", _FIELDS, stdin=shas).split("\n")
        found = (line.split(" ", 2) for line in filter(None, lines))
        return [
            Commit(sha, time, text, tuple(experiments.get(sha, ()))) for sha, time, text in found
        ]

    def commit(self, name: str) -> Commit:
        """By a revision, or by the name of an experiment."""
        for commit in self.commits():
            if name in commit.experiments:
                return commit
        if line := self._try("log", "-1", _FIELDS, "--end-of-options", name, "--"):
            sha, time, subject = line.removesuffix("\n").split(" ", 2)
            return Commit(sha, time, subject)
        raise LabelworthError(f"'{name}' is neither a Git revision nor a DVC experiment.")

    def head(self) -> str | None:
        return (self._try("rev-parse", "--verify", "HEAD") or "").strip() or None

    def add(self, file: Path) -> None:
        """Put a new file in Git's index, since `dvc exp run --temp` sees no other."""
        try:
            self._git("add", "--force", "--", str(file))
        except LabelworthError as error:
            say(f"{file.name} is saved, but add it to Git yourself. {error}")

    def text(self, commit: Commit, file: str) -> str | None:
        texts = (self._try("show", f"{commit.sha}:{folder}{file}") for folder in self._folders)
        return next(filter(None, texts), None)

    @cached_property
    def _folders(self) -> list[str]:
        """Where in the repository the study is, and where it was before any move."""
        log = self._try("log", "--follow", "--format=", "--name-only", "-z", "--", "dvc.yaml") or ""
        earlier = [name.strip("\n").removesuffix("dvc.yaml") for name in log.split("\0") if name]
        return list(dict.fromkeys([self._git("rev-parse", "--show-prefix").strip("\n"), *earlier]))

    def _git(self, *arguments: str, stdin: str = "") -> str:
        return run_git(self.root, *arguments, stdin=stdin)

    def _try(self, *arguments: str) -> str | None:
        try:
            return self._git(*arguments)
        except LabelworthError:
            return None
