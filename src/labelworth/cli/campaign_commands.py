"""The commands of a live campaign. Heavy imports stay inside them."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

app = Typer()


@app.command()
def label(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8765,
    annotator: Annotated[str, Option(metavar="NAME", help="Else the page asks.")] = "",
    suggest: Annotated[
        bool, Option("--suggest", help="Show the model's class, which sways the expert.")
    ] = False,
) -> None:
    """Serve the page on which an expert labels the images that help most."""
    from labelworth.labeler.server import label
    from labelworth.study import Study

    label(Study.here(), port, annotator, suggest)


@app.command("next")
def next_images(
    out: Annotated[
        Path, Option(metavar="FILE", help="A new .csv sheet, or .json for Label Studio.")
    ],
    count: Annotated[int, Option(min=1)] = 50,
    annotator: Annotated[str, Option(metavar="NAME", help="Who is asked.")] = "",
    copy_images: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new directory for these images, without metadata."),
    ] = None,
) -> None:
    """Write the next images to label, for an expert who works elsewhere."""
    from labelworth.study import Study
    from labelworth.workflows.next_images import write_next

    found = write_next(Study.here(), count, out, annotator, copy_images)
    print(f"Images to label: {found:,}, in {out}. `labelworth answer` takes it back.")


@app.command()
def answer(
    file: Annotated[Path, Argument(exists=True, dir_okay=False)],
    annotator: Annotated[str, Option(metavar="NAME", help="Instead of the file's.")] = "",
    new_classes: Annotated[
        bool, Option("--new-classes", help="Accept classes that the campaign lacks.")
    ] = False,
    again: Annotated[
        bool, Option("--again", help="Also take rows that were taken before.")
    ] = False,
) -> None:
    """Take the answers from a filled sheet, or from Label Studio's export."""
    from labelworth.study import Study
    from labelworth.workflows.take_answers import take_answers

    count = take_answers(Study.here(), file, annotator, new_classes, again)
    print(f"New answers: {count:,}.")
