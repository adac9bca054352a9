"""A record lies in the cache, in a stage's output and in DVC's cache, and is stored once."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from labelworth.atomic import whole_file
from labelworth.links import can_link, link
from labelworth.progress import say
from labelworth.runs.cache import share
from labelworth.runs.records import FACTS, LARGE, Record
from labelworth.runs.run import INDEX, Entry, write_index
from labelworth.study import CLASSIFICATION, PICKS, RUN_FOLDERS, Study
from labelworth.versions.dvc_cache import DvcCache


def publish(study: Study, entries: Sequence[Entry], folder: Path) -> None:
    """Put a sweep's records in a stage's output. The index, which makes them count, comes last."""
    dvc = DvcCache(study.root)
    for key in dict.fromkeys(entry.key for entry in entries):
        record = share(Record(study.runs.folder / key), folder)
        for name in LARGE:
            dvc.share(record.folder / name)
    write_index(entries, folder / INDEX)


def adopt(study: Study) -> None:
    """Take in the records that DVC has pulled or checked out, and will delete before it trains."""
    dvc = DvcCache(study.root)
    for picks in study.output(CLASSIFICATION, "rounds", PICKS).glob("*.json"):
        if not (study.picks / picks.name).exists():
            with whole_file(study.picks / picks.name, durable=True) as stream:
                stream.write(picks.read_bytes())
    for task in RUN_FOLDERS:
        for facts in study.output(task, "runs").glob(f"[!.]*/{FACTS}"):
            output = Record(facts.parent)
            if not _settled(study, output) and output.is_intact():
                with study.runs.lock(output.key):
                    _join(
                        output, study.runs.find(output.key) or share(output, study.runs.folder), dvc
                    )


def discard_damaged(study: Study) -> None:
    """A write to a linked file reaches all its names, and DVC trusts its cache unseen."""
    for record in filter(_touched, study.runs.records()):
        with study.runs.lock(record.folder.name):
            if record.is_intact():
                (record.folder / FACTS).touch()
                continue
            say(f"The record of run {record.folder.name} was changed on disk, and is discarded.")
            files = [record.folder / name for name in LARGE if (record.folder / name).exists()]
            DvcCache(study.root).drop_damaged(files)
            shutil.rmtree(record.folder)


def _touched(record: Record) -> bool:
    """Its facts are written last, so only a file that is newer than those needs to be read."""
    try:
        sealed, *others = ((record.folder / name).stat().st_mtime_ns for name in (FACTS, *LARGE))
    except FileNotFoundError:
        return True
    return max(others) > sealed


def _settled(study: Study, output: Record) -> bool:
    """Whether the cache has the record, and as a link if the file system has those."""
    cached = study.runs.folder / output.folder.name
    try:
        linked = all((output.folder / name).samefile(cached / name) for name in LARGE)
    except FileNotFoundError:
        return False
    return linked or not can_link(study.state, study.output())


def _join(output: Record, cached: Record, dvc: DvcCache) -> None:
    """One key can have two records, from two kinds of hardware. Those stay apart."""
    for name in LARGE:
        if cached.facts["files"][name] == output.facts["files"][name]:
            link(cached.folder / name, output.folder / name)
        dvc.share(output.folder / name)
