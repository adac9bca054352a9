"""Bring MLflow up to date with the study."""

from labelworth.progress import say
from labelworth.runs.scored import Scored
from labelworth.study import Study
from labelworth.tracking.live import end_abandoned
from labelworth.tracking.store import Store, StoreError, store_errors
from labelworth.tracking.sync import sync
from labelworth.workflows.outbox import deliver, hold_back


def catch_up(study: Study, store: Store, results: list[Scored]) -> list[dict[str, float]]:
    end_abandoned(store, study.runs)
    deliver(study, store)
    return sync(store, results)


def catch_up_or_hold_back(study: Study, results: list[Scored]) -> list[dict[str, float]] | None:
    """The scores as MLflow has them, or None if it is down."""
    try:
        with store_errors():
            return catch_up(study, Store(study.root), results)
    except StoreError as error:
        hold_back(study, results)
        say(f"{error}\nThe runs are kept, and the next `dvc repro` or `labelworth ui` logs them.")
        return None
