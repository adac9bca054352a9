"""Which figures a report has, by the name of their file."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from labelworth.active.methods import PAPER
from labelworth.dataset.boxes import areas, centres
from labelworth.noise.summary import curve
from labelworth.noise.variants import BASE
from labelworth.report.active_figures import budget_figure, trials_figure
from labelworth.report.answers import level_name
from labelworth.report.noise_figures import cost_figure, froc_figure, score_figure
from labelworth.report.parts import ActivePart, NoisePart, anchor
from labelworth.report.pictures import heatmaps, noise_examples

SHOWN_ALPHAS = (0.1, 0.5, 2, 5, 20, 100)
"""Figure 1 shows the trained levels that are nearest to these."""

Figures = Iterator[tuple[str, Figure]]


def noise_charts(part: NoisePart) -> Figures:
    for kind in part.table["kind"].unique():
        yield kind, score_figure(part, kind)
        if curve(part.table, kind)["diff"].notna().any():
            yield f"{kind}-cost", cost_figure(part, kind)
    yield "froc", froc_figure(part)


def noise_pictures(part: NoisePart) -> Figures:
    """The figures that show the user's images."""
    data, boxes = part.data, part.data.boxes
    levels = np.unique(curve(part.table, BASE[0])["level"])
    alphas = np.unique([levels[np.abs(np.log(levels / a)).argmin()] for a in SHOWN_ALPHAS])
    # A box of about the usual size, near the middle of its image.
    size = np.log(areas(boxes.xyxy))
    off_centre = np.abs(centres(boxes.xyxy) / data.sizes[boxes.image] - 0.5).max(axis=1)
    row = (np.abs(size - np.median(size)) + off_centre).argmin()
    file = data.folder / data.labels["image"].iloc[row]
    links = {alpha: anchor(BASE[0], alpha) for alpha in alphas}
    origin = "a synthetic image" if part.synthetic else "one of the study's images"
    yield "boxes", noise_examples(file, boxes.xyxy[row], links, origin)

    for number, example in enumerate(part.examples):
        panels = {
            level_name(BASE[0], level): (explanation, anchor(BASE[0], level))
            for level, explanation in example.explanations.items()
            if explanation
        }
        yield f"shap-{number}", heatmaps(example.file, panels, part.source)


def active_charts(part: ActivePart) -> Figures:
    yield "trials", trials_figure(part, "Each trial", {method: method for method in part.methods})
    yield "active", budget_figure(part)
    trained, weighting = set(part.table["method"]), part.settings.weighting
    losses = {
        method: f"weighted, ψ by {weighting(method).psi}"
        if weighting(method).alpha
        else "cross-entropy"
        for method in ("paper_cross_entropy", PAPER, "paper_psi_sum")
    }
    alphas = {
        method: f"alpha {weighting(method).alpha:g}"
        for method in ("paper_alpha_0.5", PAPER, "paper_alpha_2.5")
        if weighting(method).psi == "softmax"  # else alpha cancels
    }
    ablations = {
        "loss": ("The weighted loss against cross-entropy", losses),
        "alpha": ("How strongly the loss is weighted", alphas),
    }
    for name, (title, labels) in ablations.items():
        once = {label: method for method, label in labels.items() if method in trained}
        if len(once) > 1:
            yield (
                name,
                trials_figure(part, title, {method: label for label, method in once.items()}),
            )
