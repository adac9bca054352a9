"""The output directory of `labelworth audit`, where the user may keep files of their own."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

from labelworth.atomic import DRAFT, write_bytes
from labelworth.audit.result import ORIGIN, SUMMARY
from labelworth.digests import digest_file
from labelworth.errors import LabelworthError, refuse
from labelworth.formats import Export, write_labels
from labelworth.runs.journal import STATE

_TABLES = ("findings", "annotators", "repaired", "changes", "redraw")
_RESULT_FILES = {ORIGIN, SUMMARY, "index.html", *(f"{name}.csv" for name in _TABLES)}


def check_output_directory(
    directory: Path, data_paths: Iterable[Path], other_inputs: Iterable[Path], to: str | None
) -> None:
    """Refuse a `directory` in which an audit would overwrite the user's files or its own input.

    Args:
        directory: The resolved `--out`: new, empty, or an earlier audit's.
        data_paths: The labels and images to audit.
        other_inputs: `--trusted` and `--metadata`, which may be inside `directory`.
        to: The format to export, or None.
    """
    is_empty = not directory.exists() or (directory.is_dir() and not any(directory.iterdir()))
    if not is_empty and not _is_audit_directory(directory):
        raise LabelworthError(f"{directory} exists, and is not an audit's folder. Name a new one.")
    for path in data_paths:
        if directory.is_relative_to(path.resolve()):
            raise LabelworthError(f"--out must lie outside the data in {path}.")
        if path.resolve().is_relative_to(directory):
            raise LabelworthError(
                f"{path} is inside --out ({directory}), where the audit would overwrite it. "
                "Name another --out."
            )
    outputs = [directory / name for name in (*_RESULT_FILES, *filter(None, [to]))]
    for path in other_inputs:
        if any(map(path.resolve().is_relative_to, outputs)):
            raise LabelworthError(f"The audit would overwrite its input {path}. Move that first.")


def update_export(export: Export, directory: Path, to: str) -> list[str]:
    """Write `export` in the format `to` to `directory / to`, and return the writer's notes.

    A manifest has the digest of each file that an earlier audit exported. Only those files are
    replaced or removed, and only while they are unchanged.
    """
    target, manifest_file = directory / to, directory / STATE / f"{to}.json"
    manifest = json.loads(manifest_file.read_bytes()) if manifest_file.exists() else {}
    with tempfile.TemporaryDirectory(dir=directory, prefix=DRAFT) as scratch:
        staging = Path(scratch) / to
        notes = write_labels(export, staging, to, images=False)
        files = filter(Path.is_file, sorted(staging.rglob("*")))
        new = {file.relative_to(staging).as_posix(): digest_file(file) for file in files}
        existing = {
            name: digest_file(target / name) for name in new | manifest if (target / name).is_file()
        }
        replaceable = {
            name
            for name, digest in existing.items()
            if digest in (manifest.get(name), new.get(name))
        }
        refuse(
            f"The audit's tables are written, but --to {to} is not: it would overwrite these "
            f"files, which were added or edited in {target}. Move them, and run the audit again:",
            sorted(new.keys() & existing.keys() - replaceable),
        )
        for name in replaceable - new.keys():
            (target / name).unlink()
        for name in new:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(target / name)
    write_bytes(manifest_file, json.dumps(new).encode())
    return notes


def _is_audit_directory(directory: Path) -> bool:
    try:
        return set(json.loads((directory / ORIGIN).read_bytes())) == {"task", "images"}
    except OSError, ValueError, TypeError:
        return False
