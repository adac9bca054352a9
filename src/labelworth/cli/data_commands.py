"""The commands that take a user's data. Heavy imports stay inside them."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from labelworth.errors import LabelworthError

app = Typer()

Labels = Annotated[Path, Argument(exists=True, help="A data set's folder, or a label file.")]
Images = Annotated[
    Path | None,
    Option(exists=True, file_okay=False, help="The images' folder, if not near the labels."),
]
Format = Annotated[str | None, Option(help="Which to read, in a folder that holds several.")]
AnnotatorBy = Annotated[
    str | None, Option(metavar="COLUMN|REGEX", help="What names the person who drew each label.")
]
SideTable = Annotated[
    Path | None,
    Option(
        exists=True, dir_okay=False, help="A table of each image's patient, annotator or split."
    ),
]
OnlyClass = Annotated[
    list[str] | None, Option(metavar="NAME", help="Keep only these boxes. Can be repeated.")
]
GroupBy = Annotated[
    str | None, Option(metavar="COLUMN|REGEX", help="What names each image's patient or slide.")
]
TestSet = Annotated[Path | None, Option(exists=True, help="An external test set for that data.")]


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The new study's folder.")],
    detection: Annotated[Path | None, Option(exists=True, help="Images with boxes.")] = None,
    detection_test: TestSet = None,
    only_class: OnlyClass = None,
    classification: Annotated[
        Path | None, Option(exists=True, help="Images with one class each.")
    ] = None,
    classification_test: TestSet = None,
    unlabeled: Annotated[
        Path | None, Option(exists=True, help="A folder of images for `labelworth label`.")
    ] = None,
    classes: Annotated[str, Option(metavar="A,B,C", help="Their classes. More can follow.")] = "",
    leaf_classes: Annotated[
        bool, Option("--leaf-classes", help="Leave out classes that have finer ones.")
    ] = False,
    group_by: GroupBy = None,
    own_splits: Annotated[
        bool, Option("--own-splits", help="Keep the data's training, validation and test images.")
    ] = False,
    annotator_by: AnnotatorBy = None,
    metadata: SideTable = None,
    images: Images = None,
    format: Format = None,
) -> None:
    """Make a study from a copy of your data, or without any from the synthetic sample."""
    from labelworth.dataset.settings import DataSettings
    from labelworth.workflows.init import Unlabeled, init
    from labelworth.workflows.sources import Source

    paths = {
        "detection": (detection, detection_test),
        "classification": (classification, classification_test),
    }
    for task, (path, test) in paths.items():
        if test and not path:
            raise LabelworthError(f"--{task}-test needs --{task}.")
    if (images or format) and bool(detection) == bool(classification):
        raise LabelworthError("--images and --format need just one of the two kinds of data.")
    if classes and not unlabeled:
        raise LabelworthError("--classes needs --unlabeled.")
    names = [name.strip() for name in classes.split(",") if name.strip()]
    sources = {task: Source(p, test, images, format) for task, (p, test) in paths.items() if p}
    settings = DataSettings(
        only_classes=only_class or [],
        leaf_classes=leaf_classes,
        group_by=group_by,
        own_splits=own_splits,
        annotator_by=annotator_by,
    )
    init(folder, sources, settings, metadata, Unlabeled(unlabeled, names) if unlabeled else None)
    step = "labelworth label" if unlabeled else "dvc repro"
    print(f"The study is ready. Next: cd {shlex.quote(str(folder))} && {step}")


@app.command()
def inspect(
    path: Labels,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Draw some images with their labels, as a PNG.")
    ] = None,
    annotator_by: AnnotatorBy = None,
    metadata: SideTable = None,
    images: Images = None,
    format: Format = None,
) -> None:
    """Summarise a data set. Label files alone will do where they hold the images' sizes."""
    from labelworth.formats import Options
    from labelworth.workflows.inspect import inspect

    facts = inspect(path, Options(images, format, annotator_by, metadata, need_images=False), sheet)
    if as_json:
        print(json.dumps(facts, indent=1))
        return
    for name, value in facts.items():
        title = name.replace("_", " ")
        if value and (name == "notes" or isinstance(value, dict)):
            lines = value if name == "notes" else (f"{n:>8,}  {key}" for key, n in value.items())
            print(f"{title}:", *lines, sep="\n  ")
        elif value:
            print(f"{title}:", ", ".join(map(str, value)) if isinstance(value, list) else value)


@app.command()
def convert(
    path: Labels,
    out: Annotated[Path, Argument(help="A new .csv or .json (COCO) file, or a new folder.")],
    to: Annotated[Literal["csv", "coco", "voc", "yolo"] | None, Option()] = None,
    copy_images: Annotated[bool, Option(help="Whether a folder gets the images too.")] = True,
    annotator_by: AnnotatorBy = None,
    metadata: SideTable = None,
    images: Images = None,
    format: Format = None,
) -> None:
    """Write a data set's labels, or a label version in a study's outputs, in another format."""
    from labelworth.formats import Options, write_labels
    from labelworth.progress import say
    from labelworth.workflows.open_labels import open_labels
    from labelworth.workflows.private_outputs import exclude_from_study

    export = open_labels(path, Options(images, format, annotator_by, metadata, need_images=False))
    for note in export.notes + write_labels(export, out, to, copy_images):
        say(note)
    exclude_from_study(out)
    print(f"The labels are in {out}.")


@app.command()
def sample(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Write the synthetic sample, bitewings and cervical cells, to a new folder."""
    from labelworth.atomic import create_directory
    from labelworth.sample import write_sample

    if folder.exists():
        raise LabelworthError(f"{folder} exists. Name a new folder.")
    with create_directory(folder) as staging:
        write_sample(staging)
    print(f"The synthetic sample is in {folder}.")


@app.command()
def download(
    name: Annotated[Literal["bccd"], Argument()], folder: Annotated[Path, Argument(metavar="DIR")]
) -> None:
    """Download BCCD, a public set of blood smears with boxes, and verify its checksum."""
    from labelworth.formats.bccd import download_bccd

    print(f"BCCD is in {download_bccd(folder)}.")
