"""Label Studio's JSON and JSON-MIN as one shape: each person's finished regions on each image."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from labelworth.dataset.images import IMAGE_SUFFIXES
from labelworth.formats.boxes import PREDICTIONS
from labelworth.formats.names import presumed_path, suffix
from labelworth.formats.reading import Reading
from labelworth.formats.rows import CLASS_COLUMNS
from labelworth.formats.text import as_text, load_json

SUFFIXES = (".json",)
_IMAGE_KEYS = ("image", "img", "image_url", "url")
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}

Record = dict[str, Any]


@dataclass(frozen=True)
class Annotation:
    image: str
    file: str
    where: str
    annotator: str
    regions: list[Record]
    """Each result's value, with its `original_width` and `original_height`."""
    fields: dict[str, str]
    """The task's other data. JSON-MIN has a choice among them."""


def files_with(reading: Reading, wanted: Callable[[Record], bool]) -> list[str]:
    """The exports that have any region for which `wanted` holds."""
    return [
        name
        for name in reading.label_files(SUFFIXES)
        if any(
            wanted(region)
            for task in _tasks(reading, name)
            for annotation in _annotations(task)
            for region in _regions(annotation)
        )
    ]


def annotations(reading: Reading, names: list[str]) -> Iterator[Annotation]:
    """Predictions, drafts and cancelled annotations are counted, and left out."""
    reading.used.update(names)
    for name in names:
        for index, task in enumerate(_whole(_tasks(reading, name)), start=1):
            where, data = f"{name}, task {task.get('id', index)}", _data(task)
            key = _image_key(data)
            reference = path_of(as_text(data.get(key)))
            if task.get("predictions"):
                reading.note(PREDICTIONS, where)
            finished = _finished(reading, where, task)
            if not finished:  # its image need not even be there
                reading.note("Images skipped because they have no finished annotation", where)
                known = reading.tree.candidates(reference, name) or reading.tree.uploaded_as(
                    reference
                )
                reading.unlabeled.add(known[0] if known else presumed_path(reference, name))
                continue
            if not (image := reading.find_image(reference, name, where)):
                continue
            fields = {
                field: as_text(value)
                for field, value in data.items()
                if field != key and field not in _BOOKKEEPING and not isinstance(value, dict | list)
            }
            for person, annotation in finished.items():
                yield Annotation(image, name, where, person, _regions(annotation), fields)


def _tasks(reading: Reading, name: str) -> list[Record]:
    document = reading.parse(name, load_json)
    tasks = _records([document] if isinstance(document, dict) and "data" in document else document)
    return tasks if tasks and _image_key(_data(tasks[0])) else []


def _whole(tasks: list[Record]) -> list[Record]:
    """JSON-MIN has a row for each annotation. Those of one task are put together."""
    if not tasks or _data(tasks[0]) is not tasks[0]:
        return tasks
    whole: dict[object, Record] = {}
    for place, row in enumerate(tasks, start=1):
        key = as_text(row.get("id")) or place, as_text(row.get(_image_key(row)))
        task = whole.setdefault(key, {"id": key[0], "data": row, "annotations": []})
        task["annotations"] += _annotations(row)
    return list(whole.values())


def _records(value: Any) -> list[Record]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _data(task: Record) -> Record:
    return task["data"] if isinstance(task.get("data"), dict) else task


def _annotations(task: Record) -> list[Record]:
    """A row of JSON-MIN is one annotation, or a task that has none."""
    if _data(task) is not task:
        return _records(task.get("annotations", task.get("completions")))
    done = task.get("annotation_id") or task.get("annotator") or any(map(_records, task.values()))
    return [task] if done else []


def _finished(reading: Reading, where: str, task: Record) -> dict[str, Record]:
    """By annotator. Those without a name go by their place, so that they stay apart."""
    kept: dict[str, Record] = {}
    found = sorted(_annotations(task), key=lambda one: as_text(one.get("updated_at")))
    for place, annotation in enumerate(found, start=1):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            reading.note("Annotations skipped because they were cancelled", where)
            continue
        person = annotation.get("completed_by", annotation.get("annotator"))
        name = as_text(
            person.get("id", person.get("email")) if isinstance(person, dict) else person
        )
        if name in kept:
            reading.note("Annotations skipped for a later one by the same person", where)
        kept[name or (f"unnamed-{place}" if len(found) > 1 else "")] = annotation
    return kept


def _regions(annotation: Record) -> list[Record]:
    if "result" not in annotation:  # JSON-MIN, with a field for each tool
        tools = (own if isinstance(own, list) else [own] for own in annotation.values())
        shapes = [region for own in tools for region in _records(own)]
        return shapes or [{"choices": [annotation[key]]} for key in _choice_keys(annotation)]
    regions: dict[object, Record] = {}
    for place, result in enumerate(_records(annotation["result"])):
        if isinstance(result.get("value"), dict):  # a shape and its class can be two results
            region = regions.setdefault(as_text(result.get("id")) or place, {})
            sizes = {key: result.get(key) for key in ("original_width", "original_height")}
            region |= sizes | result["value"]
    return list(regions.values())


def _choice_keys(row: Record) -> list[str]:
    """JSON-MIN writes a choice as plain text under its tool's name, just like the task's data.

    It is the field with a usual name, or else the only text that there is.
    """
    own = _BOOKKEEPING | {_image_key(row)}
    texts = [key for key, value in row.items() if isinstance(value, str) and key not in own]
    usual = [key for key in texts if key.lower() in ("choice", "choices", *CLASS_COLUMNS)]
    return usual or (texts if len(texts) == 1 else [])


def _image_key(data: Record) -> str:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    named = next((key for key in _IMAGE_KEYS if key in texts), "")
    return named or next((k for k in texts if suffix(path_of(texts[k])) in IMAGE_SUFFIXES), "")


def path_of(address: str) -> str:
    """From an upload's, a local file's or a bucket's address."""
    if "://" not in address and not address.startswith("/data/"):
        return address
    url = urlsplit(address)
    return parse_qs(url.query)["d"][0] if "d" in parse_qs(url.query) else unquote(url.path)
