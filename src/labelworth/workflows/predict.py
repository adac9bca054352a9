"""Command `predict`: any of the study's models on new images."""

from pathlib import Path

import pandas as pd

from labelworth.dataset.sheets import write_sheet
from labelworth.errors import LabelworthError
from labelworth.formats.tree import Tree
from labelworth.runs.predict import predict
from labelworth.study import Study
from labelworth.workflows.find_run import find_record
from labelworth.workflows.private_outputs import exclude_from_study


def predict_to_file(study: Study, run: str, images: Path, out: Path) -> pd.DataFrame:
    """Images are named by their path within the folder `images`."""
    if out.exists():
        raise LabelworthError(f"{out} exists. Name a new file.")
    folder, names = (
        (images, Tree.of(images).images) if images.is_dir() else (images.parent, [images.name])
    )
    if not names:
        raise LabelworthError(f"There is no image in {images}.")
    found = predict(find_record(study, run), [folder / name for name in names])
    found["image"] = found["image"].map({str(folder / name): name for name in names})
    write_sheet(found.round(3), out)
    exclude_from_study(out)
    return found
