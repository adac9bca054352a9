"""The report's part on a live campaign."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure
from numpy.typing import NDArray

from labelworth.dataset.dataset import Dataset
from labelworth.report.canvas import RED, chart, with_legend
from labelworth.runs.run import Run


@dataclass(frozen=True)
class CampaignPart:
    data: Dataset
    tested: NDArray
    """The rows of the labeled test images."""
    curve: pd.DataFrame
    outlook: str
    predictions: pd.DataFrame
    run: Run | None
    """That of the last round."""
    notes: list[str]
    synthetic: bool

    @property
    def source(self) -> str:
        assert self.run is not None
        spec = self.run.inputs["model"]
        model = f"probe on {spec['backbone']}, {spec['recipe']['image_size']} px"
        return f"{model}; synthetic images" if self.synthetic else model

    @property
    def by_class(self) -> pd.DataFrame:
        classes, test = self.data.labels["class"], np.isin(self.data.label_rows, self.tested)
        sides = {"training": classes[~test], "test": classes[test]}
        sides["predicted"] = self.predictions["class"]
        counts = pd.DataFrame({name: own.value_counts() for name, own in sides.items()})
        return counts.fillna(0).astype(int).sort_index()

    @property
    def by_annotator(self) -> pd.Series:
        return self.data.labels["annotator"].replace("", "unnamed").value_counts().sort_index()


def curve_figure(part: CampaignPart) -> Figure:
    axes = chart("Accuracy on the random test images", part.source, "training labels", "accuracy")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    x, y, low, high = part.curve[["labels", "accuracy", "low", "high"]].to_numpy(dtype=float).T
    label = "each round, with its 95% interval"
    axes.errorbar(x, y, [y - low, high - y], color=RED, marker="o", ms=3.5, lw=1, label=label)
    return with_legend(axes)
