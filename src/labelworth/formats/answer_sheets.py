"""Images for an expert to classify, as a sheet or as Label Studio's tasks, and their way back."""

import json
import re
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import pandas as pd

from labelworth.atomic import write_bytes
from labelworth.dataset.sheets import write_sheet
from labelworth.errors import LabelworthError
from labelworth.formats import class_table, label_studio_choices, rows
from labelworth.formats.assembly import assemble
from labelworth.formats.image_copies import PNG
from labelworth.formats.label_studio_tasks import path_of
from labelworth.formats.names import suffix
from labelworth.formats.options import Options
from labelworth.formats.reading import Reading
from labelworth.formats.tree import Tree


def write_tasks(
    images: list[str], copy_names: list[str], classes: list[str], annotator: str, out: Path
) -> None:
    """A CSV sheet, or a JSON file of tasks with the project's labeling setup beside it.

    `copy_names` has the name of the file that the expert opens for each of `images`.
    """
    if out.suffix.lower() == ".csv":
        sheet = pd.DataFrame({"image": images, "class": "", "annotator": annotator})
        write_sheet(sheet if copy_names == images else sheet.assign(copy=copy_names), out)
        return
    tasks = [{"data": {"image": f"/data/local-files/?d={quote(name)}"}} for name in copy_names]
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Image", name="image", value="$image", zoom="true")
    choices = ElementTree.SubElement(view, "Choices", name="label", toName="image")
    for name in classes:
        ElementTree.SubElement(choices, "Choice", value=name)
    ElementTree.indent(view)
    write_bytes(out.with_suffix(".xml"), f"{ElementTree.tostring(view, 'unicode')}\n".encode())
    write_bytes(out, json.dumps(tasks, indent=1).encode())


class _Returned(Reading):
    def find_image(self, reference: str, label_file: str, where: str) -> str | None:
        reference = original = path_of(reference)
        # The copy of a DICOM or TIFF image has `.png` appended to its name.
        while not self.tree.candidates(original, label_file) and suffix(original) == PNG:
            original = original[: -len(PNG)]
        is_copy = original != reference and self.tree.candidates(original, label_file)
        return super().find_image(original if is_copy else reference, label_file, where)


def read_sheet(file: Path, images: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Columns image, class and annotator for the filled rows, and notes on the others."""
    reader = label_studio_choices if file.suffix.lower() == ".json" else class_table
    if file.suffix.lower() not in (".json", *rows.SUFFIXES):
        raise LabelworthError(f"{file} is neither a table nor Label Studio's JSON.")
    reading = _Returned(Tree(file.parent, [], images), file.name, Options())
    reader.read(reading, [file.name])
    reading.problems[:0] = reading.unreadable.values()
    # `answer` has neither of the options that the readers advise.
    reading.problems = [
        re.sub(r"; add it, or .*|, or if they are two.*", "", p) for p in reading.problems
    ]
    if not reading.entries and not reading.problems:
        raise LabelworthError(f"{file} holds no answer yet.")
    reading.unlabeled.update(images)
    export = assemble(reading, "answer sheet's", ("class", "annotator"))
    return export.labels, [note for note in export.notes if "skipped" in note]
