"""Stage `campaign`: from the experts' answers, each round's labeled set and its model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from labelworth.active.methods import DEFAULT
from labelworth.answers.log import Log
from labelworth.answers.standing import Standing
from labelworth.dataset.splits import TEST_PART
from labelworth.dataset.tables import write_table
from labelworth.progress import progress, say
from labelworth.runs.run import Run, label_version
from labelworth.study import UNLABELED, Study
from labelworth.workflows.campaign_sides import FIRST_GROUPS, assign_sides, restore_first_groups
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import source_versions
from labelworth.workflows.storage import publish
from labelworth.workflows.unlabeled import read_unlabeled

STUDY = "campaign"


def run(study: Study) -> None:
    folders = {
        name: study.new_output(UNLABELED, name) for name in ("raw", "split", "rounds", "runs")
    }
    if not study.has_campaign:
        return
    from labelworth.workflows.live_model import LiveModel  # these two import torch
    from labelworth.workflows.sweep import Sweep

    raw, standing = read_answers(study)
    parts = raw.data.images[["image"]].assign(part=np.where(standing.images.tested, TEST_PART, 1))
    write_table(restore_first_groups(study), folders["split"] / FIRST_GROUPS)
    raw.save(folders["raw"])
    unused = standing.labels.keys() - {*standing.training, *standing.test}
    write_table(standing.table(unused), folders["raw"] / "unused.csv")
    write_table(parts, folders["split"] / "parts.csv")
    write_table(_overview(standing), folders["rounds"] / "rounds.csv")
    say("\n  ".join([f"campaign: {raw.describe()}, {len(raw.data.labels):,} labels", *raw.notes]))
    sources, model = source_versions(raw, UNLABELED, parts), LiveModel(study, raw.data)
    last: Run | None = None
    with progress("Labeling rounds", len(standing.rounds)) as advance:
        sweep = Sweep(study, advance)
        sweep.tracker.end_abandoned(study.runs)
        for number in standing.rounds:
            then, file = standing.after(number), round_file(number)
            labels = then.table(then.training)
            write_table(labels, study.folder / file)
            if not (job := model.job(then)):
                continue
            factors = {"model": model.probe.spec.name, "method": DEFAULT, "round": number}
            factors |= {"labels": len(labels), "synthetic": raw.synthetic}
            version = label_version(f"round{number:02d}", file, labels)
            last = Run(
                STUDY,
                f"campaign round {number} {model.probe.spec.name}",
                factors,
                {"training": version, "evaluation": sources["raw"]},
                sources,
                {"method": "the campaign", "round": number, "seed": model.seed},
                last.identity if last else None,
                job.inputs(),
            )
            sweep.obtain(last, job)
    publish(study, [*sweep.entries.values()], folders["runs"])


def read_answers(study: Study) -> tuple[Raw, Standing]:
    """The images with the labels that stand now, for training and for testing."""
    raw = read_unlabeled(study)
    standing = Standing(assign_sides(study, raw.data), Log(study.answers).read())
    labels = standing.table([*standing.training, *standing.test])
    lost = {a.image for a in standing.answers if standing.images.row_of(a) is None}
    left_out = {
        "Images whose answers are left out, since they are gone or changed": len(lost),
        "Labels left out, of test-side images that were not drawn at random": len(standing.labels)
        - len(labels),
        "Images skipped": len(standing.said) - len(standing.labels),
    }
    notes = raw.notes + [f"{what}: {count:,}." for what, count in left_out.items() if count]
    data = replace(raw.data, labels=labels, classes=sorted(set(labels["class"])))
    return Raw(data, notes, raw.synthetic), standing


def round_file(number: int) -> str:
    return f"outputs/{UNLABELED}/rounds/round{number:02d}.csv"


def _overview(standing: Standing) -> pd.DataFrame:
    """How many rows of each kind each person wrote in each round."""
    rows = [(answer.round, answer.annotator, answer.action) for answer in standing.answers]
    table = pd.DataFrame(rows, columns=["round", "annotator", "action"])
    return table.groupby(list(table)).size().reset_index(name="rows")
