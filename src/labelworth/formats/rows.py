"""Tables as people keep them, in CSV files or workbooks, as rows of text under a header."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from labelworth.dataset.limits import bounded, check_bytes
from labelworth.dataset.sheets import as_typed, column_key
from labelworth.formats.names import as_seen
from labelworth.formats.reading import Reading
from labelworth.formats.text import as_text, read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS)
IMAGE_COLUMNS = (
    *("path", "image_path", "file_path", "img_path", "image", "file", "filename"),
    *("image_name", "image_file", "image_filename", "img", "img_name", "img_fname", "image_id"),
)
CLASS_COLUMNS = (
    *("class", "class_name", "class_label", "label", "label_name"),
    *("category", "category_name", "diagnosis", "dx", "cell_type"),
)
ANNOTATOR_COLUMNS = ("annotator", "annotator_id", "labeler", "rater", "reader", "rad_id")
HEADER_WITHIN = 20  # rows

Row = tuple[int, list[str]]
"""A row's number, and its cells."""


@dataclass(frozen=True)
class Table:
    place: str
    """What comes before a row's number when it is named, such as "line"."""
    header: list[str]
    rows: list[Row]
    above: list[int]
    """Rows of text above the header."""
    separator: str = ""

    def columns(self, *wanted: str) -> list[int]:
        return _columns(self.header, wanted)

    def column(self, reading: Reading, name: str, *wanted: str) -> int | None:
        """The best of the `wanted` columns, with a note for the others."""
        found = self.columns(*wanted)
        for other in found[1:]:
            what = f"Columns of {name} passed over for '{self.header[found[0]]}'"
            reading.note(what, self.header[other])
        return found[0] if found else None

    def annotator_column(self, reading: Reading) -> int | None:
        return next(
            iter(self.columns(reading.options.annotator_by or "", *ANNOTATOR_COLUMNS)), None
        )

    def checked_rows(self, reading: Reading, name: str) -> Iterator[tuple[str, list[str]]]:
        """Each row's place, and as many cells as the header has."""
        header, width = self.header, len(self.header)
        if repeated := [key for key in header if key and header.count(key) > 1]:
            reading.problems.append(f"{name}: has two columns called '{repeated[0]}'")
            return
        for line in self.above:
            where = f"{name}, {self.place} {line}"
            reading.note("Lines skipped because they are above the header", where)
        for line, cells in self.rows:
            where = f"{name}, {self.place} {line}"
            if any(cells[width:]):
                reading.problems.append(f"{where}: has {len(cells)} cells for {width} columns")
            elif cells == header:
                reading.note("Lines skipped because they repeat the header", where)
            else:
                yield where, cells + [""] * (width - len(cells))

    def others(self, cells: list[str], *own: int | None) -> dict[str, str]:
        """A row's further columns."""
        return {key: cells[i] for i, key in enumerate(self.header) if key and i not in own}


def load_tables(path: Path) -> list[Table]:
    """A file's tables. The header is the first row that names an image column and another."""
    return _sheets(path) if path.suffix.lower() in WORKBOOKS else _csv(read_text(path))


def _columns(header: list[str], wanted: Iterable[str]) -> list[int]:
    """Positions of the wanted columns, best first. `File name` matches `filename`."""
    keys = [*map(column_key, header)]
    found = (
        i for name in map(column_key, wanted) for i, key in enumerate(keys) if name and key == name
    )
    return list(dict.fromkeys(found))


def _header_among(rows: Iterable[Row]) -> Row | None:
    """A title such as "Image, version 2" is no header if a row with a class column follows."""
    found = [row for row in rows if _columns(row[1], IMAGE_COLUMNS) and any(row[1][1:])]
    return max(found, key=lambda row: bool(_columns(row[1], CLASS_COLUMNS)), default=None)


def _csv(text: str) -> list[Table]:
    lines, tables = text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN], []
    for separator in ",;\t|":
        cells = (next(_reader([line[:100_000]], separator, strict=False), []) for line in lines)
        top = _filled(enumerate(cells, start=1))
        if header := _header_among(top):
            tables.append((header, separator, [line for line, _ in top if line < header[0]]))
    if not tables:
        return []
    (line, names), separator, above = max(tables, key=lambda table: len(table[0][1]))
    body = f"{text}\n".split("\n", line)[line]
    return [Table("line", names, _filled(_numbered(body, separator, line + 1)), above, separator)]


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _numbered(body: str, separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
    line = first
    try:
        # Strict, or an open quote swallows the rows after it.
        for cells in _reader(io.StringIO(body), separator, strict=True):
            yield line, cells
            line += 1 + "".join(cells).count("\n")
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}") from error


def _filled(rows: Iterable[tuple[int, list[str]]]) -> list[Row]:
    cleaned = ((line, [as_typed(as_seen(cell).strip()) for cell in cells]) for line, cells in rows)
    return [row for row in cleaned if any(row[1])]


def _sheets(path: Path) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(bounded(path)):
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
    tables = []
    try:
        workbook = CalamineWorkbook.from_path(path)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            cells = sheet.to_python(skip_empty_area=False)
            rows = _filled(enumerate(([*map(as_text, row)] for row in cells), start=1))
            if header := _header_among(islice(rows, HEADER_WITHIN)):
                place = rows.index(header)
                above = [line for line, _ in rows[:place]]
                tables.append(Table(f"sheet {name}, row", header[1], rows[place + 1 :], above))
    except CalamineError as error:
        raise ValueError(f"is not a readable workbook: {error}") from error
    return tables
