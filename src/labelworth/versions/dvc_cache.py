"""DVC's cache: every versioned file, named by its MD5."""

import hashlib
import json
import logging
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from labelworth.atomic import draft_of
from labelworth.links import link
from labelworth.progress import say


class DvcCache:
    def __init__(self, root: Path, fetching: bool = False) -> None:
        """With `fetching`, what the cache lacks is asked of the study's default remote."""
        self.root, self.fetching = root, fetching

    @cached_property
    def _repo(self) -> Any:
        from dvc.repo import Repo  # a third of a second, which an idle stage need not spend

        logging.getLogger("dvc").setLevel(logging.ERROR)  # it warns of each commit without outputs
        return Repo(str(self.root))

    @property
    def is_own(self) -> bool:
        """A cache outside the study may serve other studies too."""
        return Path(self._repo.cache.local.path).resolve().is_relative_to(self.root.resolve())

    def path(self, md5: str) -> Path:
        return Path(self._repo.cache.local.oid_to_path(md5))

    def share(self, file: Path) -> bool:
        """Make `file` the cache's own copy. DVC then has nothing to copy, and leaves the link be.

        For that `cache.type` lists `hardlink`. It comes last, so that what DVC itself checks out,
        such as `data/`, is a copy that can be edited.
        """
        return link(file, self.path(md5_of(file)))

    def drop_damaged(self, files: Iterable[Path]) -> None:
        """Remove those links to `files` that no longer have the content that they are named by."""
        wanted = {(found.st_dev, found.st_ino) for found in map(Path.stat, files)}
        for file in list(Path(self._repo.cache.local.path).glob("??/*")):
            found = file.stat()
            if (found.st_dev, found.st_ino) in wanted and self.path(md5_of(file)) != file:
                file.unlink()

    def in_use(self) -> set[str]:
        """The MD5 of every file that the workspace, any commit or any experiment versions."""
        everywhere = {"all_commits": True, "all_experiments": True}
        used = self._repo.used_objs(**everywhere, force=True, skip_failed=True)
        return {found.value for own in used.values() for found in own}

    def add_directory(self, directory: Path) -> None:
        """Version `directory`, as `dvc add` does."""
        self._repo.add(str(directory))

    def store_outputs(self, paths: Iterable[Path]) -> None:
        """Put the stage outputs at `paths` into the cache. Unlike `dvc commit`, keep `dvc.lock`."""
        with self._repo.lock:
            for path in filter(Path.exists, paths):
                for output in self._repo.find_outs_by_path(str(path)):
                    output.save()
                    output.commit(relink=False)

    def has_changed_data(self, stage: str) -> bool:
        """Whether `data/` or the `data` settings differ from those that `stage` last ran on."""
        changes = self._repo.status(targets=[stage]).get(stage, [])
        dependencies: dict[str, Any] = next(
            (c["changed deps"] for c in changes if "changed deps" in c), {}
        )
        return "data" in dependencies or "data" in dependencies.get("params.yaml", ())

    def listing(self, md5: str) -> dict[str, str] | None:
        """The MD5 of each file in a versioned folder, or None if that cannot be had."""
        (file,) = self.fetch([md5])
        if not file.exists():
            return None
        return {item["relpath"]: item["md5"] for item in json.loads(file.read_bytes())}

    def fetch(self, md5s: list[str]) -> list[Path]:
        """Where each file is, if it can be had."""
        paths = [*map(self.path, md5s)]
        missing = {md5: path for md5, path in zip(md5s, paths, strict=True) if not path.exists()}
        if missing and self.fetching and self._repo.config["core"].get("remote"):
            try:
                self._download(missing)
            except Exception as error:  # each kind of remote has its own
                say(f"The DVC remote cannot be read: {error}")
                self.fetching = False
        return paths

    def _download(self, missing: dict[str, Path]) -> None:
        """File by file: DVC's own `pull` takes a folder's listing only with all that it lists."""
        remote = self._repo.cloud.get_remote_odb()
        for md5 in remote.oids_exist(list(missing)):
            with draft_of(missing[md5]) as draft:
                remote.fs.get_file(remote.oid_to_path(md5), str(draft))


def md5_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
