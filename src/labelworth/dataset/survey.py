"""From the tables that a reader returns to a checked `Dataset`, with a note for each change."""

from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile

import pandas as pd
from PIL import Image

from labelworth.dataset.boxes import MIN_SIDE
from labelworth.dataset.copies import (
    copy_notes,
    find_augmentation_sources,
    format_near_duplicate_notes,
    roboflow_sources,
)
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.groups import join_groups
from labelworth.dataset.images import describe_images
from labelworth.dataset.near_duplicates import cluster_near_duplicates
from labelworth.dataset.tables import canonical
from labelworth.dataset.thumbnails import ThumbnailStore, create_thumbnails
from labelworth.digests import digest_bytes, digest_file
from labelworth.errors import LabelworthError

MAX_THUMBNAIL_BYTES_IN_MEMORY = 64 * 2**20


def survey(
    folder: Path, names: pd.Series, groups: pd.Series, labels: pd.DataFrame
) -> tuple[Dataset, list[str]]:
    """Decode and hash every image, keep copies together, and fit boxes to their images."""
    images, pixels, duplicate_notes = survey_images(folder, names, groups)
    notes = copy_notes(pixels, labels) + duplicate_notes
    if "xmin" in labels:
        labels, clipped, vanished = Dataset(folder, images, labels, classes=[]).fitted_labels()
        changes = {
            "clipped to their image": clipped,
            f"left out, with a side below {MIN_SIDE:g} px inside the image": vanished,
        }
        notes += [
            f"Boxes {change}: {len(where)} (the first is on {where.iloc[0]})."
            for change, where in changes.items()
            if len(where)
        ]
    if labels.empty:
        raise LabelworthError(f"No usable label is left in {folder}.")
    return Dataset(folder, images, canonical(labels), sorted(set(labels["class"]))), notes


def survey_images(
    folder: Path, names: pd.Series, groups: pd.Series
) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Return a data set's `images`, their pixel digests by name, and notes on near duplicates."""
    with SpooledTemporaryFile(MAX_THUMBNAIL_BYTES_IN_MEMORY) as file:
        store = ThumbnailStore(file)
        rows = describe_images(folder, list(names), partial(_describe_image, store))
        images = pd.DataFrame(rows, columns=["width", "height", "pixels", "thumbnails"])
        images.insert(0, "image", list(names))
        clusters = _cluster_images(store, images).set_axis(images["image"])
    pixels = images["pixels"].set_axis(images["image"])
    images = images.drop(columns=["pixels", "thumbnails"])
    images["digest"] = [digest_file(folder / name) for name in names]
    for keys in (clusters, roboflow_sources(names), find_augmentation_sources(names)):
        groups = join_groups(groups, keys)
    images["group"] = groups.to_numpy()
    notes = format_near_duplicate_notes(pixels, clusters)
    return images.sort_values("image", ignore_index=True), pixels, notes


def _describe_image(store: ThumbnailStore, image: Image.Image) -> tuple[int, int, str, range]:
    """The digest is of the pixels, since a second export changes the file's metadata."""
    digest = f"{image.size} {digest_bytes(image.tobytes())}"
    return *image.size, digest, store.append(create_thumbnails(image))


def _cluster_images(store: ThumbnailStore, images: pd.DataFrame) -> pd.Series:
    """Return a label for each row that identical images and near duplicates share."""
    # Sorting by pixel digest makes the result independent of file names and their order.
    distinct = images.drop_duplicates("pixels").sort_values("pixels")
    short_sides = distinct[["width", "height"]].min(axis=1)
    labels = cluster_near_duplicates(store, list(distinct["thumbnails"]), list(short_sides))
    return images["pixels"].map(pd.Series(labels, distinct["pixels"]))
