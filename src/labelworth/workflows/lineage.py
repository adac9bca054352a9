"""Command `lineage`: find the run that a user means, and check it against the user's own files."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from labelworth.answers.log import LABEL
from labelworth.dataset.changes import label_changes
from labelworth.dataset.groups import find_regrouped_images
from labelworth.dataset.tables import table_digest
from labelworth.digests import digest_file, is_digest
from labelworth.errors import LabelworthError
from labelworth.lineage.archive import Archive, Sighting
from labelworth.lineage.places import Workspace
from labelworth.lineage.trace import Trace
from labelworth.lineage.verify import differences, named_changes
from labelworth.progress import quiet, say
from labelworth.runs.records import key_in
from labelworth.study import UNLABELED
from labelworth.workflows.find_run import no_such_run, tracked_as


def find_trace(archive: Archive, run: str, revision: str | None = None) -> Trace:
    """By key, name, MLflow id, weights file or its digest. Without a `revision`, the latest."""
    known = archive.sightings
    if revision:
        known = list(archive.runs_in(archive.revision(archive.history.commit(revision))))
    if Path(run).is_file():
        return Trace(archive, _by_weights(known, Path(run)))
    found = [s for s in known if run in (s.entry.key, s.entry.name, s.entry.model_digest)]
    if not found and is_digest(run) and (tracked := tracked_as(archive.study, run)):
        found = [seen for seen in known if seen.entry.key == tracked.key]
        found = [seen for seen in found if tracked.model_digest in (None, seen.entry.model_digest)]
        found.sort(key=lambda seen: seen.entry.name != tracked.name)
    if not found:
        raise LabelworthError(f"{revision} has no run '{run}'.") if revision else no_such_run(run)
    return Trace(archive, found[0])


def _by_weights(known: list[Sighting], file: Path) -> Sighting:
    digest = digest_file(file)
    if found := next((seen for seen in known if seen.entry.model_digest == digest), None):
        return found
    key = key_in(file)
    if entry := next((seen.entry for seen in known if seen.entry.key == key), None):
        raise LabelworthError(
            f"{file} differs from the weights of its run, {entry.key} ({entry.name}): "
            f"it has the digest {digest}, not {entry.model_digest}."
        )
    claim = f" It says that it is from run {key}." if key else ""
    raise LabelworthError(f"No run of this study has the weights {file}, digest {digest}.{claim}")


def verify(trace: Trace) -> list[str]:
    found = differences(trace)
    checks = [_initial_weights]
    if isinstance(trace.place, Workspace):
        checks.append(_answers if trace.entry.data_set == UNLABELED else _export)
    for check in checks:
        try:
            found += check(trace)
        except LabelworthError as error:
            found.append(str(error))
    return list(dict.fromkeys(found))


def _export(trace: Trace) -> Iterator[str]:
    """The user's label files must still read as the raw labels that the chain starts from."""
    from labelworth.workflows.read import read_study

    with quiet():
        raw = read_study(trace.archive.study).get(trace.entry.task)
    if raw is None:
        yield f"data/{trace.entry.task} is missing"
        return
    yield from _check_groups(trace, raw.data.images, "read")
    if table_digest(raw.data.labels) != trace.entry.sources["raw"]["digest"]:
        changes = named_changes(trace.table("raw"), raw.data.labels)
        yield f"the labels in data/{trace.entry.task} are not the raw labels of the run: {changes}"


def _answers(trace: Trace) -> Iterator[str]:
    """The log must still hold every label of the run. What was answered since does not matter."""
    from labelworth.workflows.campaign import read_answers

    raw, standing = read_answers(trace.archive.study)
    yield from _check_groups(trace, raw.data.images, "campaign")
    given = {
        (standing.images.names[row], answer.label, answer.annotator)
        for answer in standing.answers
        if answer.action == LABEL and (row := standing.images.row_of(answer)) is not None
    }
    used = pd.concat([trace.rounds(), trace.rows["test"]])[["image", "class", "annotator"]]
    for image, label, annotator in used.itertuples(index=False):
        if (image, label, annotator) not in given:
            yield f"answers/ has no row in which '{annotator}' calls {image} '{label}'"


def _check_groups(trace: Trace, images: pd.DataFrame, stage: str) -> Iterator[str]:
    """The run's images must still form the groups that its split kept apart."""
    if not (regrouped := find_regrouped_images(trace.table("images"), images)):
        return
    change = f"the groups of {len(regrouped):,} images have changed (the first is {regrouped[0]})"
    same_release = trace.facts["libraries"]["labelworth"] == version("labelworth")
    if same_release or trace.archive.dvc.has_changed_data(stage):
        yield change
    else:
        say(
            f"This release groups the same files differently: {change}. `dvc repro` splits by that."
        )


def _initial_weights(trace: Trace) -> Iterator[str]:
    from labelworth.runs.models import initial_weights  # imports torch

    named = trace.facts["inputs"]["model"]["initial_weights"]
    try:
        found = initial_weights(trace.facts["inputs"])
    except LabelworthError:
        say("The initial weights are not checked, since this machine cannot get them.")
        return
    if found != named:
        yield f"the initial weights on this machine have the digest {found}, not {named}"


def compare(old: Trace, new: Trace) -> pd.DataFrame:
    """The labels that differ, on each `side`: train, validation and test."""
    if old.entry.task != new.entry.task:
        raise LabelworthError("One run is a detector and the other a classifier.")
    sides = [side for side in old.rows if side != "test_noisy"]
    changes = {side: label_changes(old.rows[side], new.rows[side]) for side in sides}
    return pd.concat(changes, names=["side", None]).reset_index(0).reset_index(drop=True)
