"""The command `lineage`, in its three forms. Heavy imports stay inside them."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from labelworth.errors import LabelworthError, listing, refuse

if TYPE_CHECKING:
    import pandas as pd

    from labelworth.lineage.trace import Trace

app = Typer()


def _several(what: str) -> object:
    return Option(metavar="NAME", help=f"List the models that saw {what}. Can be repeated.")


@app.command()
def lineage(
    run: Annotated[
        str | None, Argument(help="A run or name from reports/runs.csv, an MLflow id, or weights.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    verify: Annotated[bool, Option("--verify", help="Compute every digest again.")] = False,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Write the rows to a new folder.")
    ] = None,
    rev: Annotated[
        str | None, Option(help="Take RUN from this Git revision or DVC experiment.")
    ] = None,
    diff: Annotated[
        str | None, Option(metavar="RUN", help="Show what changes from RUN's labels to this one's.")
    ] = None,
    image: Annotated[list[str] | None, _several("this image")] = None,
    group: Annotated[list[str] | None, _several("this patient or slide")] = None,
    annotator: Annotated[list[str] | None, _several("this person's labels")] = None,
) -> None:
    """Say exactly which labels trained a model, or which models saw an image or an annotator."""
    from labelworth.atomic import require_empty_directory
    from labelworth.lineage.archive import Archive
    from labelworth.lineage.search import Wanted, models_that_saw
    from labelworth.progress import say
    from labelworth.study import Study
    from labelworth.workflows.lineage import compare, find_trace
    from labelworth.workflows.private_outputs import exclude_from_study

    if bool(run) == bool(image or group or annotator):
        raise LabelworthError("Give either a run, or --image, --group or --annotator.")
    if (not run and (verify or rev or diff)) or (verify and diff):
        raise LabelworthError("--verify, --rev and --diff need a run, and --verify just one.")
    if export:
        require_empty_directory(export)
    archive = Archive(Study.here())
    try:
        if not run:
            found = models_that_saw(archive, Wanted(image or (), group or (), annotator or ()))
            _show(found, "models", as_json, export, archive.unread)
        elif diff:
            changes = compare(find_trace(archive, run, rev), find_trace(archive, diff))
            _show(changes, "changes", as_json, export, {})
        else:
            _one(find_trace(archive, run, rev), as_json, verify, export)
        if export:
            exclude_from_study(export)
    finally:
        if archive.unread:
            say(listing("Not searched:", [": ".join(item) for item in archive.unread.items()]))


def _one(trace: Trace, as_json: bool, verify: bool, folder: Path | None) -> None:
    from labelworth.lineage.account import account, export
    from labelworth.lineage.words import in_lines
    from labelworth.workflows import lineage

    differences = lineage.verify(trace) if verify else []
    heading = f"In {trace.place}, these differ from what run {trace.entry.key} names:"
    try:
        facts = account(trace) | ({"differences": differences} if verify else {})
        print(json.dumps(facts, indent=1) if as_json else "\n".join(in_lines(facts)))
    finally:
        refuse(heading, differences)
    if verify and not as_json:
        print(f"Verified in {trace.place}: every digest agrees.")
    if folder:
        export(trace, folder)


def _show(
    table: pd.DataFrame, name: str, as_json: bool, folder: Path | None, unread: dict[str, str]
) -> None:
    from labelworth.dataset.sheets import write_sheet

    if folder:
        write_sheet(table, folder / f"{name}.csv")
    if as_json:
        rows = json.loads(table.to_json(orient="records"))
        print(json.dumps({name: rows, "not_searched": unread}, indent=1))
    elif name == "models":
        for row in table.itertuples():
            print(f"{row.run}  {row.name}: {row.saw_in}. In {row.found_in}")
        print(f"Models: {len(table):,}{', where a search was possible' if unread else ''}.")
    else:
        for (side, change), rows in table.groupby(["side", "change"], sort=False):
            print(f"{side}, {change}: {len(rows):,} (the first is on {rows['image'].iloc[0]})")
        print(f"Labels that differ: {len(table):,}. --json and --export list them.")
