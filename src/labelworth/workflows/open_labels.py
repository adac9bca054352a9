"""Labels for `inspect` and `convert`: any export, or one of a study's label versions."""

from pathlib import Path

from labelworth.dataset.tables import read_table
from labelworth.errors import LabelworthError
from labelworth.formats import Export, Options, read_labels
from labelworth.formats.side_table import with_annotators, with_side_table


def open_labels(path: Path, options: Options) -> Export:
    export = _label_version(path.resolve()) or read_labels(path, options)
    if options.side_table:
        if not (described := with_side_table(export, options.side_table)):
            raise LabelworthError(f"{options.side_table} names none of the labeled images.")
        export = described
    export = with_annotators(export, options.annotator_by)
    if options.annotator_by and not any(export.labels["annotator"]):
        raise LabelworthError(
            f"--annotator-by: '{options.annotator_by}' is not a column, "
            "nor a pattern whose parentheses match in any path."
        )
    return export


def _label_version(path: Path) -> Export | None:
    """For a table in `outputs/TASK/*/`, the study knows the images, even those without boxes."""
    task = path.parent.parent
    if not (path.is_file() and task.parent.name == "outputs" and (task / "raw").is_dir()):
        return None
    from labelworth.study import Study  # slow, and rarely needed
    from labelworth.workflows.raw import Raw

    data, labels = (
        Raw.load(Study(task.parents[1], task.parents[1]), task.name).data,
        read_table(path),
    )
    if list(labels) != list(data.labels):
        raise LabelworthError(f"{path} is not one of the study's label versions.")
    names = (data.images if "xmin" in labels else labels)["image"]
    sizes = dict(zip(data.images["image"], map(tuple, data.sizes.tolist()), strict=True))
    absent = frozenset(name for name in names if not (data.folder / name).exists())
    return Export("table", data.folder, names.to_frame(), labels, [], [], sizes, absent=absent)
