"""Label Studio's choices: a class for the whole image."""

from labelworth.formats.label_studio_tasks import SUFFIXES, Record, annotations, files_with
from labelworth.formats.reading import Reading
from labelworth.formats.text import as_text

__all__ = ["SUFFIXES", "find", "read"]


def find(reading: Reading) -> list[str]:
    return files_with(reading, _is_choice)


def read(reading: Reading, names: list[str]) -> None:
    for one in annotations(reading, names):
        chosen = [as_text(name) for r in one.regions if _is_choice(r) for name in r["choices"]]
        if len(chosen) > 1:
            reading.problems.append(f"{one.where}: has the classes {chosen}; give each image one")
        elif not any(chosen):
            reading.note("Annotations skipped because they hold no choice", one.where)
            reading.unlabeled.add(one.image)
            reading.used.add(one.image)
        else:
            reading.add(
                one.image, [(chosen[0], "")], one.file, one.where, one.fields, one.annotator
            )


def _is_choice(region: Record) -> bool:
    """A choice can also belong to a box."""
    return isinstance(region.get("choices"), list) and not {"x", "points"} & region.keys()
