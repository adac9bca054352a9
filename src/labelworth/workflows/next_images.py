"""Command `next`: the images that help most, for an expert who works elsewhere."""

from contextlib import ExitStack
from pathlib import Path

from labelworth.answers.log import ASK, SKIP
from labelworth.answers.names import tidy
from labelworth.atomic import create_directory
from labelworth.errors import LabelworthError
from labelworth.formats.answer_sheets import write_tasks
from labelworth.formats.image_copies import name_image_copy, write_image_copy
from labelworth.progress import say
from labelworth.study import UNLABELED, Study
from labelworth.versions.git import exclude_paths
from labelworth.workflows.private_outputs import exclude_from_study
from labelworth.workflows.unlabeled import open_desk, read_unlabeled

SHEET = "sheet"


def write_next(study: Study, count: int, out: Path, annotator: str, pictures: Path | None) -> int:
    """Hand out so many images in a CSV sheet or as Label Studio tasks, and return how many."""
    from labelworth.workflows.live_model import LiveModel  # imports torch

    if out.suffix.lower() not in (".csv", ".json"):
        raise LabelworthError("--out names a .csv sheet, or a .json file of Label Studio tasks.")
    setup = out.with_suffix(".xml") if out.suffix.lower() == ".json" else None
    for path in filter(None, (out, setup, pictures)):
        if path.exists():
            raise LabelworthError(f"{path} exists. Name a new one.")
        for reserved in (study.answers, study.data(UNLABELED)):
            if path.resolve().is_relative_to(reserved.resolve()):
                raise LabelworthError(f"{path} is inside {reserved}. Name a path outside it.")
    data, annotator = read_unlabeled(study).data, tidy(annotator)
    desk, model = open_desk(study, data), LiveModel(study, data)
    with desk.open() as standing:
        taken = desk.taken(standing)
    fitted = model.fit(standing)
    picks = model.picks(standing, taken, fitted[1] if fitted else None, count)
    with desk.open() as standing:
        if not (rows := desk.choose(desk.taken(standing), count, picks)):
            raise LabelworthError("Every image is answered, or is in someone's hands.")
        names, classes = [desk.images.names[row] for row in rows], desk.classes(standing)
        if setup and not classes:
            raise LabelworthError("Label Studio needs the classes. List them in campaign.classes.")
        copy_names = [name_image_copy(data.folder, name) for name in names] if pictures else names
        with ExitStack() as rollback:  # a retry must not find partial outputs
            if pictures:
                _write_copies(data.folder, names, copy_names, pictures, rollback)
            for path in filter(None, (out, setup)):
                rollback.callback(path.unlink, missing_ok=True)
            write_tasks(names, copy_names, classes, annotator, out)
            exclude_from_study(out)
            desk.record([desk.answer(ASK, row, "", annotator, SHEET) for row in rows])
            rollback.pop_all()
    say(f"The expert writes one of: {', '.join([*classes, SKIP])}.")
    return len(rows)


def _write_copies(
    source: Path, names: list[str], copy_names: list[str], directory: Path, rollback: ExitStack
) -> None:
    """Write the images to `directory`, and register their removal with `rollback`."""
    with create_directory(directory) as staging:
        for name, copy_name in zip(names, copy_names, strict=True):
            write_image_copy(source / name, staging / copy_name)
        paths = [directory / path.relative_to(staging) for path in sorted(staging.rglob("*"))]
    for path in [directory, *paths]:  # callbacks run in reverse, so each directory is empty by then
        rollback.callback(path.rmdir if path.is_dir() else path.unlink)
    exclude_paths(directory.parent, [directory.name])
