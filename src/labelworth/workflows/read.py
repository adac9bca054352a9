"""Stage `read`: from the export in `data/` to one checked, canonical table for each task."""

from labelworth.study import CLASSIFICATION, DETECTION, TASKS, Study
from labelworth.workflows.raw import Raw
from labelworth.workflows.sources import Source, check_sources


def run(study: Study) -> None:
    folders = {task: study.new_output(task, "raw") for task in TASKS}
    for task, raw in read_study(study).items():
        raw.save(folders[task])


def read_study(study: Study) -> dict[str, Raw]:
    params = study.params
    sources = {
        task: Source(study.data(task), study.test_data(task) if study.has_test_data(task) else None)
        for task in study.tasks
    }
    if not sources:
        return {}
    parts = {DETECTION: params.noise.folds, CLASSIFICATION: params.active.test_parts}
    checked = check_sources(sources, study.side_table, params.data, parts)
    return {task: one.raw for task, one in checked.items()}
