"""A table with a row per box, in pixels or in fractions of the image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from labelworth.formats.boxes import box
from labelworth.formats.numbers import plain_numbers
from labelworth.formats.reading import Label, Reading
from labelworth.formats.rows import CLASS_COLUMNS, IMAGE_COLUMNS, SUFFIXES, Table, load_tables
from labelworth.formats.text import number

__all__ = ["SUFFIXES", "find", "layout_of", "read"]

_CORNERS = (
    *("xmin ymin xmax ymax", "minx miny maxx maxy", "x0 y0 x1 y1", "x1 y1 x2 y2"),
    *("left top right bottom", "xtl ytl xbr ybr"),
)
_CENTRES = ("xcenter ycenter", "xcentre ycentre", "centerx centery", "cx cy", "xc yc")
_TOP_LEFTS = ("xmin ymin", "left top", "x y")
_SIDES = ("w h", "width height")
"""In this order, and with a prefix before without: `width` is often the image's."""
_PREFIXES = ("bbox", "bbx", "box", "")
_SIZES = ("image_width image_height", "img_width img_height", "img_w img_h", "width height")


class Layout(NamedTuple):
    columns: list[int]
    names: str
    """Of the corners, or of the point that comes with the sides."""

    def corners(self, x: float, y: float, third: float, fourth: float) -> Sequence[float]:
        if self.names in _CORNERS:
            return x, y, third, fourth
        if self.names in _CENTRES:
            x, y = x - third / 2, y - fourth / 2
        return x, y, x + third, y + fourth


@dataclass
class _Image:
    where: str
    cells: list[str]
    labels: list[Label]


def layout_of(table: Table) -> Layout | None:
    def first(*options: str) -> Layout | None:
        found = (
            (_all_of(table, names, prefix), names) for prefix in _PREFIXES for names in options
        )
        return next((Layout(columns, names) for columns, names in found if columns), None)

    point, sides = first(*_CENTRES, *_TOP_LEFTS), first(*_SIDES)
    return first(*_CORNERS) or (
        point and sides and Layout(point.columns + sides.columns, point.names)
    )


def find(reading: Reading) -> list[str]:
    tables = {name: reading.parse(name, load_tables) for name in reading.label_files(SUFFIXES)}
    return [name for name, own in tables.items() if any(map(layout_of, own or []))]


def read(reading: Reading, names: list[str]) -> None:
    reading.used.update(names)
    for name in names:
        for table in reading.parse(name, load_tables):
            try:
                if layout := layout_of(table):
                    _read_table(reading, name, table, layout)
            except ValueError as error:
                reading.problems.append(f"{name}: {error}")


def _all_of(table: Table, names: str, prefix: str = "") -> list[int] | None:
    found = [table.columns(prefix + name) for name in names.split()]
    return [own[0] for own in found] if all(found) else None


def _read_table(reading: Reading, name: str, table: Table, layout: Layout) -> None:
    images = table.column(reading, name, *IMAGE_COLUMNS)
    classes = table.column(reading, name, *CLASS_COLUMNS, "class_id", "category_id")
    if images is None or classes is None:
        raise ValueError(f"needs a class column ({', '.join(CLASS_COLUMNS)})")
    sized = (_all_of(table, names) for names in _SIZES)
    sizes = next((own for own in sized if own and own[0] not in layout.columns), [])
    people, rows = table.annotator_column(reading), list(table.checked_rows(reading, name))
    numeric = (cells[column] for _, cells in rows for column in layout.columns + sizes)
    plain = plain_numbers(numeric, table.separator)
    _refuse_predictions(table, rows)

    found: dict[str, _Image] = {}
    boxed = {cells[classes] for _, cells in rows if any(cells[i] for i in layout.columns)} - {""}
    for where, cells in rows:
        own = found.setdefault(cells[images], _Image(where, cells, []))
        values = [cells[column] for column in layout.columns]
        try:
            if any(values) or cells[classes] in boxed:
                keys = (table.header[column] for column in layout.columns)
                numbers = map(number, (v.translate(plain) for v in values), keys, strict=True)
                person = "" if people is None else cells[people]
                own.labels.append(
                    box(reading, where, cells[classes], layout.corners(*numbers), person)
                )
            else:
                reading.note("Rows read as an image without boxes, since they hold none", where)
        except ValueError as error:
            reading.problems.append(f"{where}: {error}")

    fractions = _in_fractions(reading, name, layout, found)
    by_image: dict[str, _Image] = {}  # one image can be spelled in two ways
    for reference, own in found.items():
        if image := reading.find_image(reference, name, own.where):
            stated = [own.cells[column].translate(plain) for column in sizes] or (0, 0)
            size = reading.size(image, own.where, stated, needed=fractions and bool(own.labels))
            labels = (
                [_scaled(one, size) for one in own.labels] if fractions and size else own.labels
            )
            by_image.setdefault(image, _Image(own.where, own.cells, [])).labels.extend(labels)
    for image, own in by_image.items():
        columns = table.others(own.cells, images, classes, people, *layout.columns, *sizes)
        reading.add(image, own.labels, name, own.where, columns)


def _in_fractions(reading: Reading, name: str, layout: Layout, found: dict[str, _Image]) -> bool:
    fractions = all(max(label[1:5]) <= 2 for own in found.values() for label in own.labels)
    if layout.names == "x y":
        if fractions:  # as in YOLO's files, or as in COCO's
            raise ValueError(
                "x and y could be each box's corner or its centre; "
                "call them xmin and ymin, or x_center and y_center"
            )
        reading.note("Tables whose x and y are read as each box's top left corner", name)
    return fractions


def _scaled(label: Label, size: tuple[int, int]) -> Label:
    corners = (value * side for value, side in zip(label[1:5], size * 2, strict=True))
    return (label[0], *corners, label[5])


def _refuse_predictions(table: Table, rows: list[tuple[str, list[str]]]) -> None:
    for column in table.columns("confidence", "conf", "score"):
        values = {cells[column].replace(",", ".") for _, cells in rows} - {"", "0", "1", "1.0"}
        if values and all(value.startswith("0.") for value in values):
            raise ValueError(
                f"its column '{table.header[column]}' marks these boxes as predictions; "
                "if a person has checked them, remove that column"
            )
