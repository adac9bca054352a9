"""The study's cache of decoded images and frozen features."""

from labelworth.dataset.dataset import Dataset
from labelworth.runs.code import code_digest
from labelworth.study import Study
from labelworth.training.store import ImageStore


def image_store(study: Study, data: Dataset, *makers: str) -> ImageStore:
    """The images of `data`, with a cache that a change to the modules `makers` leaves behind."""
    return ImageStore.of_dataset(data, study.arrays / code_digest(*makers))
