"""The commands that find and repair wrong labels. Heavy imports stay inside them."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from labelworth.cli.data_commands import (
    AnnotatorBy,
    Format,
    GroupBy,
    Images,
    Labels,
    OnlyClass,
    SideTable,
)

app = Typer()


@app.command()
def audit(
    path: Labels,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or an earlier audit's.")],
    only_class: OnlyClass = None,
    trusted: Annotated[
        Path | None, Option(exists=True, help="Carefully drawn boxes on some of the images.")
    ] = None,
    to: Annotated[
        Literal["coco", "voc", "yolo"] | None, Option(help="Also write the repaired set so.")
    ] = None,
    group_by: GroupBy = None,
    annotator_by: AnnotatorBy = None,
    metadata: SideTable = None,
    images: Images = None,
    format: Format = None,
) -> None:
    """Find biased annotators and wrong labels, and write a repaired version."""
    from labelworth.dataset.settings import DataSettings
    from labelworth.report.audit import AuditPart
    from labelworth.workflows.audit_command import audit
    from labelworth.workflows.sources import Source

    settings = DataSettings(
        only_classes=only_class or [], group_by=group_by, annotator_by=annotator_by
    )
    found = audit(Source(path, None, images, format), settings, metadata, trusted, out, to)
    for answer in AuditPart(found, out).answers(None):
        print(answer.headline, *answer.details)
    print(f"The report is in {out / 'index.html'}.")


@app.command()
def review(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", exists=True, help="An audit's. Else the study's.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8765,
    annotator: Annotated[str, Option(metavar="NAME", help="Else the page asks.")] = "",
) -> None:
    """Serve the page on which a person accepts or rejects the audit's findings."""
    from labelworth.labeler.server import review

    review(folder, port, annotator)
