"""The noise study's tables of objects found and false alarms, on accurate test labels."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labelworth.detection.sensitivity import FALSE_POSITIVE_RATES
from labelworth.noise.variants import BASE

FROC_COLUMNS = ["kind", "level", "false_positives", "sensitivity"]
IMAGE_COLUMNS = ["image", "fold", "boxes", "found", "sensitivity", "false_positives"]


def froc_table(runs: pd.DataFrame, curves: Sequence[NDArray]) -> pd.DataFrame:
    """Each level's mean FROC curve, from one for each of `runs`."""
    wide = pd.DataFrame(np.array(curves), runs.index, FALSE_POSITIVE_RATES)
    means = wide.groupby([runs["kind"], runs["level"]]).mean()
    return means.stack().reset_index().set_axis(FROC_COLUMNS, axis=1)


def image_table(
    runs: pd.DataFrame, counts: Sequence[NDArray], images: Mapping[int, pd.Series]
) -> pd.DataFrame:
    """The base case on each test image, as the mean of the repeats.

    `counts` has what `by_image` gave for each of `runs`, and `images` each fold's test images.
    """
    columns = ["boxes", "found", "false_positives"]
    tables = [
        pd.DataFrame(own, columns=columns).assign(image=images[run.fold].array, fold=run.fold)
        for run, own in zip(runs.itertuples(), counts, strict=True)
        if (run.kind, run.level) == BASE
    ]
    table = pd.concat(tables).groupby(["image", "fold"], as_index=False).mean()
    table = table.assign(sensitivity=table["found"] / table["boxes"]).astype({"boxes": int})
    return table[IMAGE_COLUMNS]
