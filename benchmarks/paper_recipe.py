"""The second paper's method and ResNet-18 at 1,000 labels, without the baseline that a study adds.

python benchmarks/paper_recipe.py STUDY IMAGE_SIZE
"""

import sys
from pathlib import Path

import numpy as np

from labelworth.active.methods import METHODS, PAPER
from labelworth.active.pool import Pool
from labelworth.active.rounds import campaign
from labelworth.classification.probe import create_classifier
from labelworth.classification.settings import ClassifierSpec, Recipe, Weighting
from labelworth.dataset.splits import TEST_PART
from labelworth.study import CLASSIFICATION, Study
from labelworth.training.store import ImageStore
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import load_parts


def main(study: Study, recipe: Recipe) -> None:
    data = Raw.load(study, CLASSIFICATION).data
    tested = (load_parts(study, CLASSIFICATION)["part"] == TEST_PART).to_numpy()
    spec = ClassifierSpec(
        backbone="resnet18",
        frozen=False,
        classes=data.classes,
        initial_weights="none",
        recipe=recipe,
    )
    network = create_classifier(
        spec, ImageStore.of_files([data.folder / n for n in data.images["image"]])
    )
    pool, truth, method = np.flatnonzero(~tested), data.label_classes, METHODS[PAPER]
    weights, predicted = None, np.empty(0)

    def pick(unlabeled, labeled, count, rng):
        return method.strategy(
            Pool(unlabeled, labeled, predicted.__getitem__, np.asarray), count, rng
        )

    for step in campaign(method, pool, len(data.classes), 1000, 1, truth.take, pick, seed=0):
        options = {"epochs": recipe.epochs if step.number else 1, "weighting": Weighting(alpha=1)}
        fit = network.fit(
            step.rows, step.labels, pool, start=weights, seed=0, on_epoch=print, **options
        )
        weights, predicted = fit.weights, network.probabilities(network.restore(fit.weights))
    accuracy = np.mean(predicted.argmax(axis=1)[tested] == truth[tested])
    print(f"Accuracy at 1,000 labels: {accuracy:.3f}")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    main(Study(folder, folder), Recipe(image_size=int(sys.argv[2])))
