"""An account of a run, for a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

PLACES_SHOWN = 6


def in_lines(account: Mapping[str, Any]) -> Iterator[str]:
    split, places = account["split"], [*map(_place, account["found_in"])]
    if len(places) > PLACES_SHOWN:
        places[2:-3] = [f"and {len(places) - 5} more, which --json lists"]
    sections = {
        "run": [f"{account['run']}  {account['name']}"],
        "model": [account["model_digest"]],
        "found in": places,
        "labels": [_side(side, own) for side, own in account["labels"].items() if own["count"]],
        "chain": [line for step in account["chain"] for line in _step(step)],
        "images": [f"{account['images_digest']}  {len(account['images']):,}, which --json lists"],
        "split": [f"{split['digest']}  {split['file']}: {_counted(split['roles'])}"],
        "seed": [account["seed"]],
        "settings": [_pairs(account["settings"], "=")],
        "starts from": [account["initial_weights"]],
        "code": [account["code"]],
        "libraries": [_pairs(account["libraries"], " ")],
        "device": [account["device"]],
    }
    for title, lines in sections.items():
        for number, line in enumerate(lines):
            yield f"{'' if number else title:12}{line}"


def _place(place: Mapping[str, Any]) -> str:
    match place["kind"]:
        case "commit":
            return f"commit {place['commit'][:10]}, {place['time']}: {place['subject']}"
        case "experiment":
            return f"experiment {place['experiment']} ({place['commit'][:10]}), {place['time']}"
        case "journal":
            commit = f", after commit {place['after_commit'][:10]}" if place["after_commit"] else ""
            during = f", in experiment {place['experiment']}" if place["experiment"] else ""
            return f"the journal, {place['time']}{commit}{during}"
    return "the workspace"


def _side(side: str, labels: Mapping[str, Any]) -> str:
    count = f"{labels['count']:,} on {labels['images']:,} images"
    return f"{labels['digest']}  {side}: {count}{_by(labels['annotators'])}"


def _step(step: Mapping[str, Any]) -> Iterator[str]:
    yield f"{step['digest']}  {step['file']}"
    match step["step"]:
        case "raw":
            yield f"  {step['count']:,} raw labels{_by(step['annotators'])}"
            yield from (f"  {note}" for note in step["notes"])
        case "noise":
            noise = f"{step['kind']} noise at {step['level']:.12g}, seed {step['seed']}"
            yield f"  {step['count']:,} labels with {noise}{_by(step['annotators'])}"
        case "audit":
            yield f"  {step['count']:,} labels, {step['version']}{_by(step['annotators'])}"
            if step["changes"]:
                yield f"  changed for: {_counted(step['changes'])}"
        case "round":
            count, new = step["count"], _counted(step["added"]) or "none"
            yield f"  round {step['round']} of {step['method']}: {count:,} labels. New: {new}"


def _by(annotators: Mapping[str, int]) -> str:
    return f", by {_counted(annotators)}" if any(annotators) else ""


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name or 'unnamed'} {count:,}" for name, count in counts.items())


def _pairs(values: Mapping[str, object], between: str) -> str:
    return ", ".join(f"{name}{between}{value}" for name, value in values.items())
