"""Stage `audit`: which labels are wrong, and a repaired version of them."""

from dataclasses import replace

from labelworth.answers.log import ACCEPT
from labelworth.answers.reviews import Reviews
from labelworth.audit.result import SUMMARY, Audit
from labelworth.dataset.tables import read_table, write_table
from labelworth.runs.run import Entry
from labelworth.study import AUDIT, DETECTION, TASKS, Study
from labelworth.workflows.raw import DRAWN, Raw
from labelworth.workflows.storage import publish

TRUSTED = "trusted"


def run(study: Study) -> None:
    folders = {task: study.new_output(task, AUDIT) for task in TASKS}
    entries = []
    for task in study.tasks:
        if study.params.audit.enabled:
            entries += _audit(study, task)
        else:
            (folders[task] / "off.txt").write_bytes(b"audit.enabled is false.\n")
    publish(study, entries, study.new_output(AUDIT, "runs"))


def load_audits(study: Study) -> dict[str, Audit]:
    folders = {task: study.output(task, AUDIT) for task in study.tasks}
    return {task: Audit.load(own) for task, own in folders.items() if (own / SUMMARY).exists()}


def _audit(study: Study, task: str) -> list[Entry]:
    from labelworth.workflows.audit_models import Folds  # these import torch
    from labelworth.workflows.auditing import audit_set
    from labelworth.workflows.sweep import Sweep

    raw, sweep, trusted = Raw.load(study, task), Sweep(study, lambda _: None), study.data(TRUSTED)
    if task == DETECTION:
        raw = replace(raw, drawn=read_table(study.output(task, "raw", DRAWN)))
    folds = Folds(
        study, task, raw, sweep.obtain, lambda t, file: write_table(t, study.folder / file)
    )
    accepted = Reviews(study.answers).changes(task, ACCEPT)
    audit_set(folds, accepted, trusted if trusted.exists() else None).save(
        study.output(task, AUDIT)
    )
    return [*sweep.entries.values()]
