"""Command `audit`: any data set's audit, in a folder of its own."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from labelworth.answers.log import ACCEPT
from labelworth.answers.reviews import Reviews
from labelworth.atomic import DRAFT, write_bytes
from labelworth.audit.result import ORIGIN, SUMMARY, Audit
from labelworth.dataset.settings import DataSettings
from labelworth.errors import LabelworthError
from labelworth.formats import Export, Options, read_labels, write_labels
from labelworth.formats.layouts import WRITERS
from labelworth.formats.writers import short_names
from labelworth.params import Params
from labelworth.progress import say
from labelworth.report.audit import AuditPart
from labelworth.report.page import write_page
from labelworth.runs.job import Job
from labelworth.runs.records import Record
from labelworth.runs.run import Run
from labelworth.study import DETECTION, Study
from labelworth.workflows.audit_directory import check_output_directory, update_export
from labelworth.workflows.audit_models import Folds
from labelworth.workflows.auditing import audit_set
from labelworth.workflows.init import FEWEST_PARTS
from labelworth.workflows.private_outputs import exclude_from_study
from labelworth.workflows.raw import Raw
from labelworth.workflows.sources import Source, check_sources


@dataclass(frozen=True)
class _Folder(Study):
    """It keeps its models, so that a second audit is quick, and not their large features."""

    scratch: Path
    settings: DataSettings

    @property
    def params(self) -> Params:
        return Params(data=self.settings)

    @property
    def arrays(self) -> Path:
        return self.scratch


def audit(
    source: Source,
    settings: DataSettings,
    side_table: Path | None,
    trusted: Path | None,
    out: Path,
    to: str | None,
) -> Audit:
    """Into a new folder, or again into that of an earlier audit, whose reviews then count."""
    out = out.resolve()
    data_paths = [path for path in (source.path, source.images) if path]
    check_output_directory(out, data_paths, filter(None, (trusted, side_table)), to)
    task = read_labels(
        source.path, Options(source.images, source.format, settings.annotator_by, side_table)
    ).task
    if task != DETECTION and (trusted or to or settings.only_classes):
        raise LabelworthError("--trusted, --to and --only-class need boxes, and these are classes.")
    if (out / SUMMARY).exists() and not trusted and Audit.load(out).facts.get("biases"):
        raise LabelworthError(f"The audit in {out} had --trusted. Give it again, or a new --out.")
    checked = check_sources({task: source}, side_table, settings, FEWEST_PARTS)[task]
    raw, (export,) = checked.raw, checked.exports
    names = short_names(export)
    prefix = next(long.removesuffix(short) for long, short in names.items())
    origin = {"task": task, "images": str(export.root / prefix)}
    write_bytes(out / ORIGIN, json.dumps(origin).encode())
    exclude_from_study(out, except_entry="answers")
    with tempfile.TemporaryDirectory(dir=out, prefix=DRAFT) as scratch:
        study = _Folder(out, out, Path(scratch), settings)
        reviews = Reviews(study.answers).changes(task, ACCEPT)
        accepted = [change | {"image": prefix + change["image"]} for change in reviews]
        folds = Folds(study, task, raw, lambda run, job: _obtain(study, run, job), lambda *_: None)
        found = audit_set(folds, accepted, trusted)
    found.renamed(names.__getitem__).save(out)
    (out / "repaired.csv").unlink()
    write_labels(replace(export, labels=found.repaired), out / "repaired.csv")
    saved_audit = Audit.load(out)
    write_page(out, audits=[AuditPart(saved_audit, export.root / prefix)])
    for format_name in sorted(WRITERS.keys() - {to}):
        if (out / format_name).is_dir():
            say(f"{out / format_name} is not updated. `--to {format_name}` exports this repair.")
    if to:
        say(f"{out / to} gets no images and no splits, and numbers the classes in sorted order.")
        for note in update_export(_whole(export, found.repaired, raw), out, to):
            say(note)
    return saved_audit


def _obtain(study: Study, run: Run, job: Job) -> Record:
    with study.runs.lock(run.key):
        if record := study.runs.find(run.key):
            return record
        say(f"Training {run.name}.")
        return study.runs.train(run, lambda checkpoint: job.train(lambda _: None, checkpoint))


def _whole(export: Export, repaired: pd.DataFrame, raw: Raw) -> Export:
    """With the classes that were not audited."""
    assert raw.drawn is not None
    others = export.labels[~export.labels["class"].isin(raw.drawn["class"])]
    return replace(export, labels=pd.concat([repaired, others], ignore_index=True))
