"""What the formats with a label file for each image share."""

from labelworth.formats.boxes import check_pixels
from labelworth.formats.names import stem
from labelworth.formats.reading import Reading


def image_of(reading: Reading, name: str, stated: str, field: str) -> str | None:
    """Both the file's `field` and its own name point to an image. Either may be stale."""
    by_field = reading.tree.candidates(stated, name) if stated else []
    if len(by_field) == 1 and stem(by_field[0]) == stem(name):
        return by_field[0]
    by_stem = reading.tree.candidates(stem(name), name)
    if len(by_field) == 1 and by_stem and by_field[0] not in by_stem:
        if stem(by_field[0]) == stem(by_stem[0]):
            return by_field[0]
        reading.problems.append(
            f"{name}: is named after {by_stem[0]}, but its {field} is {by_field[0]}"
        )
        return None
    if stated and not by_field and by_stem:
        reading.note(f"Label files matched by their own name because {field} is not found", name)
    reference = stated if stated and (by_field or not by_stem) else stem(name)
    return reading.find_image(reference, name, name)


def read_the_rest(reading: Reading) -> None:
    """Call after the last label file."""
    if not reading.one_file:
        reading.add_images_without_label_file(reading.tree.images)
    check_pixels(reading)
