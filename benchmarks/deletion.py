"""Whether the cells that SHAP ranks highest are those that a detection needs.

    python benchmarks/deletion.py STUDY

For the surest true detection on each of 20 test images of the base case, this hides the top two
cells, and pairs of cells at random from those on or beside the box.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage, stats

from labelworth.dataset.boxes import Boxes
from labelworth.detection.metrics import match
from labelworth.explain.settings import Sampling
from labelworth.runs.explain import detection_setup, explain_detections
from labelworth.runs.records import Record
from labelworth.runs.run import published
from labelworth.study import DETECTION, Study
from labelworth.training.store import ImageStore
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import load_parts

DETECTIONS, RANDOM_PAIRS = 20, 50
SAMPLING = Sampling(repeats=5)


def drops(record: Record, found: Boxes, file: Path, rng: np.random.Generator) -> dict[str, float]:
    setup = ([record], found, ImageStore.of_files([file]), SAMPLING)
    (explanation,), (game, _) = explain_detections(*setup), detection_setup(*setup)
    on = explanation.cover(explanation.found).reshape(SAMPLING.side, -1) > 0
    around = ndimage.binary_dilation(on, np.ones((3, 3)))

    def drop(pairs: list[np.ndarray]) -> float:
        shown = np.array([~np.isin(game.scene.players, pair) for pair in pairs])
        return explanation.score - game(shown).mean()

    def at_random(cells: np.ndarray) -> list[np.ndarray]:
        return [rng.permutation(np.flatnonzero(cells))[:2] for _ in range(RANDOM_PAIRS)]

    return {
        "score": explanation.score,
        "top two": drop([np.argsort(-explanation.values.mean(axis=0))[:2]]),
        "on or beside": drop(at_random(around)),
        "on the box": drop(at_random(on)),
    }


def main(study: Study) -> None:
    _, record = published(study.output(DETECTION, "runs"))[0]
    data = Raw.load(study, DETECTION).data.only(load_parts(study, DETECTION)["image"])
    rng = np.random.default_rng(0)
    matches = match(Boxes(**record.predictions()), data.boxes)
    true = matches.found[
        matches.hits[:, 0] & (matches.found.score >= record.best["val_confidence"])
    ]
    rows = np.unique(true.image, return_index=True)[1][:DETECTIONS]
    files = [data.folder / name for name in data.images["image"][true.image[rows]]]
    table = pd.DataFrame(
        drops(record, true[row], file, rng) for row, file in zip(rows[:, None], files, strict=True)
    )
    print(table.agg(["mean", "min", "max"]).round(3))
    for other in ("on or beside", "on the box"):
        gain = table["top two"] - table[other]
        p = stats.wilcoxon(gain).pvalue
        print(f"Larger than {other}: {(gain > 0).sum()} of {len(gain)}, Wilcoxon p = {p:.1g}")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    main(Study(folder, folder))
