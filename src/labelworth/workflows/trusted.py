"""Carefully drawn boxes on some of a set's images."""

from pathlib import Path

from labelworth.answers.names import known_class
from labelworth.dataset.boxes import Boxes
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.images import image_size
from labelworth.errors import listing, refuse
from labelworth.formats import Options, read_detection
from labelworth.formats.tree import Tree
from labelworth.progress import say


def trusted_boxes(path: Path, data: Dataset, partial: bool) -> Boxes:
    """They can lie beside copies of their images, or alone. `partial` data lacks some classes."""
    export = read_detection(path, Options(data.folder, need_images=False))
    classes = {name: known_class(name, data.classes) for name in export.labels["class"].unique()}
    unknown = [name for name, known in classes.items() if not known]
    heading = f"These classes of the trusted boxes are not the audit's ({', '.join(data.classes)}):"
    refuse(heading, [] if partial and len(unknown) < len(classes) else unknown)
    if unknown:
        say(listing(heading, unknown))
    labels = export.labels.assign(**{"class": export.labels["class"].map(classes)}).dropna()

    tree, sizes = Tree(data.folder, [], [*data.images["image"]]), data.images.set_index("image")
    meant = {name: tree.candidates(name, "") for name in labels["image"].unique()}
    refuse(
        "Each trusted image must be one of the set's. These are none, or could be several:",
        [name for name, own in meant.items() if len(own) != 1],
    )
    drawn_at = {
        n: image_size(export.root / n) for n in meant if n not in export.absent
    } | export.sizes
    refuse(
        "The trusted boxes were drawn on these images at another size than the set has:",
        [
            name
            for name, (own,) in meant.items()
            if name in drawn_at and drawn_at[name] != tuple(sizes.loc[own, ["width", "height"]])
        ],
    )
    return data.with_labels(labels.assign(image=[meant[name][0] for name in labels["image"]])).boxes
