"""Stage `label_rounds`: a campaign for each method and trial, with a simulated expert."""

from functools import partial

from labelworth.dataset.tables import write_table
from labelworth.progress import progress, say
from labelworth.runs.classifier_runs import ClassifierRun
from labelworth.runs.job import Job
from labelworth.runs.records import Record
from labelworth.runs.run import Run
from labelworth.study import CLASSIFICATION, Study
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import load_parts
from labelworth.workflows.storage import publish
from labelworth.workflows.sweep import Sweep
from labelworth.workflows.trials import Trials


def run(study: Study) -> None:
    folder = study.new_output(CLASSIFICATION, "runs")
    study.new_output(CLASSIFICATION, "rounds")
    if CLASSIFICATION not in study.tasks:
        return
    trials = Trials(study, Raw.load(study, CLASSIFICATION), load_parts(study, CLASSIFICATION))
    pending = trials.pending()
    say(f"Labeling rounds: {len(pending)} to train, of {trials.count}.")
    if pending:
        _ = trials.classifier.inputs  # made now, so that the time left counts training alone
    with progress("Labeling rounds", sum(pending)) as advance:
        sweep = Sweep(study, advance)

        def obtain(run: Run, job: Job) -> Record:
            write_table(job.data.labels, study.folder / run.labels["training"]["file"])
            epochs = job.epochs if isinstance(job, ClassifierRun) else trials.learner.epochs
            return sweep.obtain(run, job, work=len(job.data.labels) * epochs)

        def walk(method: str, trial: int) -> list[str]:
            return [run.identity for run, _ in trials.walk(method, trial, obtain, picking=True)]

        campaigns = [partial(walk, *pair) for pair in trials.pairs]
        walked = sweep.each(trials.classifier, campaigns, len(pending))
    publish(study, [sweep.entries[identity] for own in walked for identity in own], folder)
