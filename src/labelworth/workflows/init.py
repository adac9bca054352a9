"""Command `init`: a new study, with a copy of the user's data under DVC."""

import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from labelworth.atomic import require_empty_directory
from labelworth.dataset.settings import DataSettings
from labelworth.errors import LabelworthError
from labelworth.formats import Options, read_labels
from labelworth.locations import TEMPLATE
from labelworth.params import Params, change_params
from labelworth.progress import progress, say
from labelworth.runs.journal import STATE
from labelworth.sample import MARKER, write_sample
from labelworth.study import CLASSIFICATION, DETECTION, SIDE_TABLE, UNLABELED, Study
from labelworth.workflows.read import read_study
from labelworth.workflows.sources import Checked, Source, check_sources
from labelworth.workflows.unlabeled import image_names, read_unlabeled

FILES = ["dvc.yaml", "params.yaml", ".dvc/config", ".dvc/.gitignore"]
FILES += [".dvcignore", ".gitattributes", ".gitignore", "answers/README.md"]
FEWEST_PARTS = {DETECTION: 3, CLASSIFICATION: 2}


@dataclass(frozen=True)
class Unlabeled:
    """The images of a live campaign, and the classes that it starts with."""

    folder: Path
    classes: list[str]


def init(
    folder: Path,
    sources: dict[str, Source],
    settings: DataSettings,
    side_table: Path | None = None,
    unlabeled: Unlabeled | None = None,
) -> None:
    """Make a study from each task's source, or without any data from the synthetic sample."""
    folder, existed = folder.resolve(), folder.exists()
    require_empty_directory(folder)
    if settings.only_classes and (sources or unlabeled) and DETECTION not in sources:
        raise LabelworthError("--only-class chooses among boxes, so it needs --detection.")
    if not shutil.which("git"):
        raise LabelworthError("A study needs Git, and `git` is not on the PATH.")
    if not sources and not unlabeled and side_table:
        raise LabelworthError("--metadata describes your images, so it needs a path to them.")
    paths = [path for one in sources.values() for path in (one.path, one.test, one.images)]
    for path in filter(None, [*paths, unlabeled.folder if unlabeled else None]):
        if folder.is_relative_to(path.resolve()):
            raise LabelworthError(f"The study must lie outside the data in {path}.")
    checked = check_sources(sources, side_table, settings, FEWEST_PARTS) if sources else {}
    require_empty_directory(folder)  # checking the sources can take minutes
    try:
        study = Study(folder, folder)
        _fill(study, checked, settings)
        if side_table:
            _copy(side_table, folder / "data" / f"{SIDE_TABLE}{side_table.suffix.lower()}")
        if unlabeled:
            _add_unlabeled(study, unlabeled)
        elif not checked:
            say("Drawing the synthetic sample.")
            write_sample(folder / "data")
            read_study(study)
        _version(folder)
    except BaseException:
        _remove_partial_study(folder, keep_directory=existed)
        raise


def _remove_partial_study(directory: Path, keep_directory: bool) -> None:
    """Remove what `init` writes. Files that the user has added meanwhile stay."""
    for name in {Path(file).parts[0] for file in FILES} | {"data", "data.dvc", ".git", STATE}:
        if (path := directory / name).is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.is_file():
            path.unlink()
    if not keep_directory:
        with suppress(OSError):
            directory.rmdir()


def _fill(study: Study, checked: dict[str, Checked], settings: DataSettings) -> None:
    for name in FILES:
        _copy(TEMPLATE / name, study.folder / name)
    changes = {"data": settings.model_dump(exclude_defaults=True)} | _fitted_design(checked)
    if any(changes.values()):
        change_params(study.folder / "params.yaml", changes)
    for task, one in checked.items():
        targets = (study.data(task), study.test_data(task))
        for export, target in zip(one.exports, targets, strict=False):
            marker = [Path(MARKER)] if (export.root / MARKER).exists() else []
            with progress(f"Copying the {task} data", len(export.files)) as advance:
                for file in export.files + marker:
                    # With --images, the way from the labels can lead through a hidden folder.
                    _copy(export.root / file, target.joinpath(*(p.lstrip(".") for p in file.parts)))
                    advance(1)
            copy = read_labels(target, Options(annotator_by=settings.annotator_by), [task])
            if (len(copy.images), len(copy.labels)) != (len(export.images), len(export.labels)):
                raise LabelworthError(
                    f"A copy of the {task} data reads differently. "
                    "`labelworth convert` can write it as one folder first."
                )


def _add_unlabeled(study: Study, unlabeled: Unlabeled) -> None:
    change_params(study.folder / "params.yaml", {"campaign": {"classes": unlabeled.classes}})
    _ = study.params  # a wrong class is refused before the copying
    names = image_names(unlabeled.folder)
    names += [MARKER] if (unlabeled.folder / MARKER).exists() else []
    with progress("Copying the unlabeled images", len(names)) as advance:
        for name in names:
            _copy(unlabeled.folder / name, study.data(UNLABELED) / name)
            advance(1)
    raw = read_unlabeled(study)
    groups = raw.data.images["group"].nunique()
    say(
        "\n  ".join(
            [f"unlabeled: {len(raw.data.images):,} images in {groups:,} groups", *raw.notes]
        )
    )


def _fitted_design(checked: dict[str, Checked]) -> dict[str, dict[str, int]]:
    """The settings that this data needs changed, each said aloud."""
    usual, changes = Params(), {"noise": dict[str, int](), "active": {}}
    keys = {DETECTION: ("noise", "folds"), CLASSIFICATION: ("active", "test_parts")}
    for task, one in checked.items():
        (section, key), images = keys[task], one.raw.data.images
        parts, groups = getattr(getattr(usual, section), key), images["group"].nunique()
        if "split" in images and task == DETECTION:
            changes[section]["repeats"] = parts
            say(f"One split is one fold, so noise.repeats is set to {parts} for the intervals.")
        elif "split" not in images and groups < parts:
            if groups < FEWEST_PARTS[task]:
                raise LabelworthError(f"The {task} images are copies of only {groups}. Add others.")
            changes[section][key] = groups
            say(f"The {task} data has only {groups} groups, so {section}.{key} is set to that.")
    return changes


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _version(folder: Path) -> None:
    def call(*command: str, check: bool = True) -> bool:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if check and done.returncode:
            raise LabelworthError(f"`{' '.join(command)}` failed:\n{done.stderr}")
        return not done.returncode

    say("Adding the data to DVC.")
    call("git", "init")
    call(sys.executable, "-m", "dvc", "add", "data")
    call("git", "add", "--force", "data.dvc", *FILES)
    # `dvc exp run` needs a first commit, and that needs an author.
    known = call("git", "var", "GIT_AUTHOR_IDENT", check=False)
    author = [] if known else ["-c", "user.name=labelworth", "-c", "user.email="]
    call("git", *author, "commit", "--message", "Start a labelworth study")
