"""Each command parses, calls one workflow and prints. Heavy imports stay inside the commands."""

import signal
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from labelworth.cli import audit_commands, campaign_commands, data_commands, lineage_command
from labelworth.errors import LabelworthError
from labelworth.locations import find_study_directory
from labelworth.workflows import STAGES

STUDY_COMMANDS = {
    "answer",
    "explain",
    "gc",
    "label",
    "lineage",
    "next",
    "plan",
    "predict",
    "review",
    "ui",
}
"""These also work in a study of an earlier release, whose pipeline refuses to run."""
RunName = Annotated[str, Argument(help="A run or name from reports/runs.csv, or an MLflow id.")]

app = typer.Typer(
    help="What expert labels are worth: box-noise and active-labeling studies on your own images.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(data_commands.app)
app.add_typer(campaign_commands.app)
app.add_typer(audit_commands.app)
app.add_typer(lineage_command.app)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(f"labelworth {version('labelworth')}")
        raise typer.Exit


@app.callback()
def check_study_version(
    context: typer.Context,
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if context.invoked_subcommand in STUDY_COMMANDS and (study := find_study_directory(Path.cwd())):
        from labelworth.progress import say
        from labelworth.workflows.study_files import UPGRADE_ADVICE, is_outdated

        if is_outdated(study):
            say(UPGRADE_ADVICE)


@app.command()
def upgrade() -> None:
    """Bring a study made by an earlier release up to date. Your settings are kept."""
    from labelworth.study import Study
    from labelworth.workflows.upgrade import upgrade_study

    changes = upgrade_study(Study.here())
    print(*changes or ["The study is up to date."], sep="\n")
    if changes:
        print("Next: dvc repro, then git add -A && git commit")


@app.command()
def plan() -> None:
    """Say what `dvc repro` would train, with an estimate of time and disk."""
    from rich import print
    from rich.filesize import decimal
    from rich.table import Table

    from labelworth.progress import duration
    from labelworth.study import Study
    from labelworth.training.device import device, device_name
    from labelworth.workflows.plan import plan

    table = Table("study", "model", "runs", "to train", "time", "disk", box=None, pad_edge=False)
    for row in plan(Study.here()):
        cost = duration(row.cost.seconds), decimal(int(row.cost.bytes))
        model = f"{row.model}, {row.image_size} px"
        table.add_row(row.study, model, str(row.runs), str(row.pending), *cost)
    here = device_name(device())
    print(table, f"Times are rough: rehearsed on {here}, with no run stopping early.")


@app.command()
def ui(port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Serve MLflow's UI on the study's runs."""
    from labelworth.study import Study
    from labelworth.workflows.ui import open_ui

    open_ui(Study.here(), port)


@app.command()
def predict(
    run: RunName,
    images: Annotated[Path, Argument(exists=True, help="An image, or a folder of them.")],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
) -> None:
    """Run one of the study's models on new images."""
    from labelworth.study import Study
    from labelworth.workflows.predict import predict_to_file

    found = predict_to_file(Study.here(), run, images, out)
    print(f"{'Boxes found' if 'xmin' in found else 'Images classified'}: {len(found):,}, in {out}.")


@app.command()
def explain(
    run: RunName,
    image: Annotated[Path, Argument(exists=True, dir_okay=False)],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the values and heatmap.")],
    box: Annotated[int, Option(min=1, help="Which detection, counted from the surest.")] = 1,
    superpixels: Annotated[
        Literal["grid", "slic"] | None, Option(help="Instead of the study's setting.")
    ] = None,
    repeats: Annotated[int | None, Option(min=1, help="Instead of the study's setting.")] = None,
) -> None:
    """Show which parts of an image a detection or a class rests on, by SHAP."""
    from labelworth.study import Study
    from labelworth.workflows.explain_image import explain_image

    found = explain_image(Study.here(), run, image, out, box, superpixels, repeats)
    print(f"Explained '{found.class_name}', which scores {found.score:.2f}, in {out}.")
    if len(found.values) > 1:
        print(f"Sampling error: about {found.sampling_error:.0%}. More --repeats lower it.")


@app.command()
def gc(yes: Annotated[bool, Option("--yes", help="Remove without asking.")] = False) -> None:
    """Free the models and caches that no commit, experiment or present setting needs."""
    from rich.filesize import decimal

    from labelworth.study import Study
    from labelworth.workflows.gc import find_garbage, free

    study = Study.here()
    garbage = find_garbage(study)
    if not any(garbage.paths.values()):
        print("There is nothing to free.")
        return
    for key, name in garbage.runs.items():
        print(f"{key}  {name}")
    print(f"Runs that nothing refers to: {len(garbage.runs):,}. Their lineage is kept.")
    for kind in filter(garbage.paths.get, garbage.paths):
        print(f"{decimal(garbage.size(kind)):>10}  {kind}")
    if not yes and typer.confirm("Remove these?", abort=True) and find_garbage(study) != garbage:
        raise LabelworthError("The study has changed meanwhile, so nothing is removed.")
    free(study, garbage)
    print("They are removed.")


@app.command(hidden=True)
def stage(name: str) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    from labelworth.study import Study

    if name not in STAGES:
        raise LabelworthError(f"There is no stage {name}. The stages are {', '.join(STAGES)}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its run ends as KILLED
    import_module(f"labelworth.workflows.{name}").run(Study.here())
