"""Command `ui`: bring MLflow up to date, and serve its UI."""

from labelworth.progress import say
from labelworth.study import Study
from labelworth.tracking import ui
from labelworth.tracking.store import EXPERIMENTS, Store, store_errors
from labelworth.workflows.catch_up import catch_up
from labelworth.workflows.track import scored_runs


def open_ui(study: Study, port: int) -> None:
    try:
        results = scored_runs(study)
    except FileNotFoundError, KeyError:
        results = []  # the pipeline is under way, and logs its runs itself
    with store_errors():
        store = Store(study.root)
        catch_up(study, store, results)
    for name, experiment in EXPERIMENTS.items():
        say(f"{experiment}: {ui.runs_page(store, name, port)}")
    if not store.server:
        ui.serve(store, port)
