"""From what the user gave to a checked data set for each task, or to one error with every fault."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from labelworth.dataset.annotators import WHO, settle_annotators
from labelworth.dataset.groups import named_groups
from labelworth.dataset.own_splits import NO_SPLIT, with_own_split
from labelworth.dataset.selection import only_classes, parent_classes
from labelworth.dataset.settings import DataSettings
from labelworth.dataset.survey import survey
from labelworth.dataset.tables import canonical
from labelworth.errors import Errors, LabelworthError
from labelworth.formats import Export, Options, read_labels
from labelworth.formats.export import Incomplete
from labelworth.formats.side_table import with_annotators, with_side_table
from labelworth.progress import say
from labelworth.sample import MARKER
from labelworth.study import CLASSIFICATION, DETECTION
from labelworth.workflows.grouping import group_images
from labelworth.workflows.raw import Raw


@dataclass(frozen=True)
class Source:
    """Where one task's data is."""

    path: Path
    test: Path | None = None
    """An external test set."""
    images: Path | None = None
    format: str | None = None


@dataclass(frozen=True)
class Checked:
    raw: Raw
    exports: list[Export]
    """The set, and the external test set if there is one."""


def check_sources(
    sources: Mapping[str, Source],
    side_table: Path | None,
    settings: DataSettings,
    parts: Mapping[str, int],
) -> dict[str, Checked]:
    """Also tell the user what was found. Each task needs groups enough for so many `parts`."""
    errors, exports = Errors(), {}
    options = Options(annotator_by=settings.annotator_by, side_table=side_table)
    for task, source in sources.items():
        with errors.noted():
            exports[task] = _read(task, source, options, errors)
    described, listed = dict(exports), False
    for task, sides in exports.items():
        with errors.noted():
            added = [with_side_table(side, side_table) if side_table else None for side in sides]
            listed |= any(added)
            described[task] = [
                with_annotators(own or side, settings.annotator_by)
                for own, side in zip(added, sides, strict=True)
            ]
    if not errors.messages:
        _check_names([side for sides in described.values() for side in sides], settings, errors)
        if side_table and not listed:
            errors.messages.append(f"{side_table} names none of the labeled images.")
    checked = {}
    for task, sides in described.items():
        with errors.noted():
            if all(len(side.labels) for side in sides):
                checked[task] = Checked(_prepare(sides, settings, parts[task], errors), sides)
    errors.raise_any()
    for task, one in checked.items():
        say("\n  ".join([f"{task}: {one.raw.describe()}", *one.raw.notes]))
    return checked


def _read(task: str, source: Source, options: Options, errors: Errors) -> list[Export]:
    places = [(source.path, replace(options, images=source.images, format=source.format))]
    if source.test:
        places.append((source.test, options))
    exports = []
    for path, own in places:
        try:
            exports.append(read_labels(path, own, [task]))
        except Incomplete as error:
            errors.messages.append(str(error))
            exports.append(error.export)
    return exports


def _check_names(exports: list[Export], settings: DataSettings, errors: Errors) -> None:
    """A setting may fit just one of a study's sets, but not none."""
    columns = ", ".join(sorted({column for export in exports for column in export.images}))
    group_by, annotator_by = settings.group_by, settings.annotator_by
    with errors.noted():
        if group_by and all(named_groups(export.images, group_by) is None for export in exports):
            raise LabelworthError(
                f"data.group_by: '{group_by}' is not a column ({columns}), "
                "and as a pattern it matches no image's path."
            )
    if settings.own_splits and not any(export.splits for export in exports):
        errors.messages.append(NO_SPLIT)
    if annotator_by and not any(any(export.labels["annotator"]) for export in exports):
        errors.messages.append(
            f"data.annotator_by: '{annotator_by}' is not a column ({columns}), "
            "nor a pattern whose parentheses match in any path."
        )


def _prepare(sides: list[Export], settings: DataSettings, parts: int, errors: Errors) -> Raw:
    """From a set, and its external test set if it has one."""
    export, fixed = sides[0], len(sides) > 1 or (settings.own_splits and bool(sides[0].splits))
    if len(sides) > 1:
        export = (export if settings.own_splits else replace(export, splits={})).tested_on(sides[1])
    names, drawn = export.images["image"], export.labels
    groups, note = names, ""
    with errors.noted():
        groups, note = group_images(sides, export, settings.group_by)
    with errors.noted():
        export = _select(export, settings)
    groups = groups[names.isin(export.images["image"])]
    if not fixed and not export.absent and groups.nunique() < parts:
        errors.messages.append(
            f"The {export.task} data has {groups.nunique()} groups of images, too few for {parts} "
            f"parts. {note} Add images, set data.group_by, or ask for fewer folds or test_parts."
        )
    data, changes = survey(export.root, export.images["image"], groups, export.labels)
    if fixed:
        data, split = with_own_split(data, pd.Series(export.splits, dtype=str))
        changes += split
    elif settings.own_splits:
        changes.append("It names no split of its own, so it is split at random.")
    raw = Raw(data, [*export.notes, note, *changes], (sides[0].root / MARKER).exists())
    if export.task != DETECTION:
        return raw
    chosen = drawn["image"].isin(data.images["image"])
    if settings.only_classes:
        chosen &= drawn["class"].isin(export.labels["class"])
    return replace(raw, drawn=canonical(drawn[chosen]))


def _select(export: Export, settings: DataSettings) -> Export:
    """One set of labels for each image, of the classes that the study is about."""
    images, readings = export.images, pd.DataFrame(export.readings, columns=WHO)
    people = {*export.labels["annotator"], *readings["annotator"]} - {""}
    preferred = settings.preferred_annotators if people else []
    labels, notes = settle_annotators(
        export.labels, readings, settings.several_annotators, preferred
    )
    count = len(labels)
    if export.task == DETECTION and settings.only_classes:
        labels = only_classes(labels, settings.only_classes)
        notes.append(f"Boxes of other classes, left out: {count - len(labels):,}.")
    if export.task == CLASSIFICATION and settings.leaf_classes:
        parents = parent_classes(images, labels)
        labels = labels[~labels["class"].isin(parents)]
        images = images[images["image"].isin(labels["image"])].reset_index(drop=True)
        names = ", ".join(parents) or "none"
        notes.append(
            f"Images of classes with finer ones ({names}), left out: {count - len(labels):,}."
        )
    return replace(export, images=images, labels=labels, notes=export.notes + notes)
