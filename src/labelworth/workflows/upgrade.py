"""Command `upgrade`: bring a study that an earlier release made up to date."""

import re
import shutil
from pathlib import Path

from labelworth.atomic import draft_of
from labelworth.audit.result import ORIGIN
from labelworth.dataset.images import IMAGE_SUFFIXES
from labelworth.dataset.tables import read_table
from labelworth.digests import digest_file
from labelworth.errors import listing
from labelworth.explain.explanation import HEATMAP, VALUES
from labelworth.study import SETS, Study
from labelworth.versions.dvc_cache import DvcCache
from labelworth.versions.git import count_commits, exclude_paths, list_files, untrack_files
from labelworth.workflows.part_history import restore_history
from labelworth.workflows.study_files import is_outdated, update_files

PRIVATE_REPORTS = [
    f"reports/{n}" for n in ("index.html", "figures", "images.csv", "predictions.csv")
]
"""The pipeline's outputs that show images or list their names. DVC versions them."""
BACKUP_DIRECTORY = "removed-from-git"
_OUTPUT_MARKERS = ({ORIGIN, "findings.csv"}, {HEATMAP, VALUES}, {"lineage.json"})
"""Files that identify the directory of an audit, an explanation and a lineage export."""
_LABEL_SUFFIXES = {".csv", ".json", ".tsv", ".txt", ".xml"}
_TOKEN = re.compile(r"""[^\s"',;<>=/\\]+""")
_MIN_BARE_NAME_LENGTH = 8
"""A shorter file name without a suffix, such as `1`, also occurs in text by chance."""


def upgrade_study(study: Study) -> list[str]:
    """Upgrade `study` in place, and return a paragraph for each change. Nothing is committed."""
    restore_history(study)
    private_files = _find_private_files(study) if is_outdated(study.folder) else []
    tracked = list_files(study.folder, "--cached")
    other_files = sorted(set(tracked) & set(private_files))
    reports = [name for name in tracked if _is_private_report(name)]
    if other_files:  # Git deletes a file from every clone that pulls its removal
        for name in other_files:
            with draft_of(study.folder / BACKUP_DIRECTORY / name) as temporary_path:
                shutil.copyfile(study.folder / name, temporary_path)
        DvcCache(study.root).add_directory(study.folder / BACKUP_DIRECTORY)
    exclude_paths(study.folder, private_files)
    untrack_files(study.folder, [*reports, *other_files])

    changes = update_files(study.folder)
    if reports:
        DvcCache(study.root).store_outputs(study.folder / name for name in PRIVATE_REPORTS)
        changes.append(listing("Moved from Git to DVC, as they show or name images:", reports))
    if other_files:
        heading = (
            "Removed from Git's index, as they may show or name images. They stay on disk, and "
            f"DVC versions a copy of each in {BACKUP_DIRECTORY}/. `git add -f` restores one:"
        )
        changes.append(listing(heading, other_files))
    if changes and (commit_count := count_commits(study.folder, PRIVATE_REPORTS + private_files)):
        changes.append(
            f"Earlier commits that still hold such files: {commit_count:,}. Before you share the "
            "repository, remove the files from its history, for example with git filter-repo."
        )
    return changes


def _is_private_report(name: str) -> bool:
    return any(map(Path(name).is_relative_to, PRIVATE_REPORTS))


def _find_private_files(study: Study) -> list[str]:
    """Return the other files that Git would commit, and that may show or name the user's images."""
    files = [study.output(name, "raw", "images.csv") for name in SETS]
    tables = [
        read_table(f) for f in [*files, *study.state.glob("unlabeled/*/images.csv")] if f.exists()
    ]
    digests = {digest for table in tables for digest in table["digest"]}
    images = [Path(name) for table in tables for name in table["image"]]
    stems = {image.stem for image in images} | {image.name for image in images}
    last_words = (word for image in images for word in _TOKEN.findall(image.name)[-1:])
    tokens = {word for word in last_words if "." in word or len(word) >= _MIN_BARE_NAME_LENGTH}

    names = list_files(study.folder, "--cached", "--others", "--exclude-standard")
    paths = [Path(name) for name in names if (study.folder / name).is_file()]
    siblings: dict[Path, set[str]] = {}
    for path in paths:
        siblings.setdefault(path.parent, set()).add(path.name)
    output_directories = {
        directory
        for directory, entries in siblings.items()
        if directory.parts and any(marker <= entries for marker in _OUTPUT_MARKERS)
    }

    def is_private(path: Path) -> bool:
        suffix = path.suffix.lower()
        if suffix in IMAGE_SUFFIXES or not output_directories.isdisjoint(path.parents):
            return True
        if suffix not in _LABEL_SUFFIXES:
            return digest_file(study.folder / path) in digests
        text = (study.folder / path).read_text("utf-8-sig", errors="replace")
        is_image_table = suffix == ".csv" and "image" in _TOKEN.findall(text.partition("\n")[0])
        return is_image_table or path.stem in stems or not tokens.isdisjoint(_TOKEN.findall(text))

    return [
        path.as_posix()
        for path in paths
        if "answers" not in path.parts[:-1]
        and not _is_private_report(path.as_posix())
        and is_private(path)
    ]
