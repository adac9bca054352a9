"""A table with a row per image: its name, its class, and anything else that is known of it."""

import posixpath

from labelworth.formats.box_table import layout_of
from labelworth.formats.names import GENERIC_FOLDERS, stem
from labelworth.formats.reading import Reading
from labelworth.formats.rows import CLASS_COLUMNS, IMAGE_COLUMNS, SUFFIXES, Table, load_tables
from labelworth.formats.split_names import SPLITS

__all__ = ["SUFFIXES", "find", "read"]


def find(reading: Reading) -> list[str]:
    """Every table called `labels`. Failing that, every one with an image and a class column."""
    names = reading.label_files(SUFFIXES)
    chosen = [name for name in names if reading.one_file or stem(name).lower() == "labels"]
    return chosen or [name for name in names if _tables(reading, name)]


def read(reading: Reading, names: list[str]) -> None:
    reading.used.update(names)
    for name in names:
        for table in _tables(reading, name):
            _read_table(reading, name, table)
        if not _tables(reading, name) and name not in reading.unreadable:
            reading.problems.append(
                f"{name}: needs a header with an image column ({', '.join(IMAGE_COLUMNS)})"
                f" and a class column ({', '.join(CLASS_COLUMNS)})"
            )
    classes = {i: {own[0][0] for own in e.readings.values()} for i, e in reading.entries.items()}
    known = set().union(*classes.values())
    folders = {posixpath.basename(posixpath.dirname(image)) for image in classes}
    if len(folders - GENERIC_FOLDERS - SPLITS.keys()) > 1 and not folders & known:
        reading.note("Tables that give the classes, which the images' folders do not", names[0])
    for image, own in classes.items():
        if posixpath.basename(posixpath.dirname(image)) in known - own:
            reading.note("Images in another class's folder, labelled as the table says", image)


def _tables(reading: Reading, name: str) -> list[Table]:
    return [t for t in reading.parse(name, load_tables) or [] if t.columns(*CLASS_COLUMNS)]


def _read_table(reading: Reading, name: str, table: Table) -> None:
    if problem := _header_problem(table):
        reading.problems.append(f"{name}: {problem}")
        return
    images, classes = (table.column(reading, name, *own) for own in (IMAGE_COLUMNS, CLASS_COLUMNS))
    assert images is not None
    assert classes is not None
    people = table.annotator_column(reading)
    for where, cells in table.checked_rows(reading, name):
        if not cells[classes]:
            reading.note("Rows skipped because their class is empty", where)
        elif image := reading.find_image(cells[images], name, where):
            columns, person = (
                table.others(cells, images, classes),
                "" if people is None else cells[people],
            )
            reading.add(image, [(cells[classes], "")], name, where, columns, person)


def _header_problem(table: Table) -> str | None:
    if layout_of(table) or table.columns("xmin", "bbox"):
        return "holds boxes, not a class for each image"
    first, *others = table.columns(*CLASS_COLUMNS)
    for other in others:
        # A name beside its id is one labelling. Anything else is two.
        pairs = {(row[first], row[other]) for _, row in table.rows if len(row) > max(first, other)}
        names = table.header[first], table.header[other]
        if names[0] != names[1] and not len(pairs) == len(dict(pairs)) == len(
            {b for _, b in pairs}
        ):
            return f"'{names[0]}' and '{names[1]}' could each be the class; rename one"
    return None
