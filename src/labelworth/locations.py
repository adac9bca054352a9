"""Locating a study and the files that it starts from, without importing any settings."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parents[1]
"""A wheel holds copies of the checkout's own files. An editable install reads the originals."""


def find_study_directory(path: Path) -> Path | None:
    """Return the nearest study at or above the absolute `path`. Other DVC projects do not count."""
    for directory in (path, *path.parents):
        pipeline, params = directory / "dvc.yaml", directory / "params.yaml"
        if pipeline.is_file() and params.is_file() and b"labelworth" in pipeline.read_bytes():
            return directory
    return None
