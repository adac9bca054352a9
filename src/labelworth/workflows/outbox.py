"""Runs that wait for an MLflow store that was down. An experiment's outputs would be gone."""

import json
import shutil
from pathlib import Path

from labelworth.atomic import whole_or_absent
from labelworth.digests import digest_value
from labelworth.runs.run import INDEX, Entry
from labelworth.runs.scored import Scored
from labelworth.study import Study
from labelworth.tracking.location import store_uri
from labelworth.tracking.store import Store
from labelworth.tracking.sync import sync
from labelworth.workflows.explanations import tracked_files


def hold_back(study: Study, results: list[Scored]) -> None:
    items = [
        {
            "entry": vars(Entry.of(result.run, result.record)),
            "scores": result.scores,
            "explanations": [files[0].parent.name for files in result.explanations],
            "experiment": result.experiment,
        }
        for result in results
    ]
    with whole_or_absent(_outbox(study) / digest_value(items)) as draft:
        for file in (f for result in results for files in result.explanations for f in files):
            (draft / file.parent.name).mkdir(exist_ok=True)
            shutil.copyfile(file, draft / file.parent.name / file.name)
        (draft / INDEX).write_bytes(json.dumps(items).encode())


def deliver(study: Study, store: Store) -> None:
    """The oldest first, so that a run shows its latest scores."""
    with store.lock:
        for index in sorted(_outbox(study).glob(f"[!.]*/{INDEX}"), key=lambda f: f.stat().st_mtime):
            results = []
            for item in json.loads(index.read_bytes()):
                entry = Entry.parse(item["entry"], index)
                if study.runs.find(entry.key):  # unless it was freed since
                    run, record = entry.with_record(study.runs.folder)
                    files = [tracked_files(study, index.parent / n) for n in item["explanations"]]
                    results.append(Scored(run, record, item["scores"], files, item["experiment"]))
            sync(store, results)
            index.unlink()
            shutil.rmtree(index.parent)


def _outbox(study: Study) -> Path:
    """One for each store, so that no run goes where it was not meant to."""
    return study.outbox / digest_value(store_uri(study.root).replace(str(study.root), ""))
