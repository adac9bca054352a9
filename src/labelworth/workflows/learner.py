"""From the `active` settings to the classifier that they name."""

import numpy as np

from labelworth.classification import probe
from labelworth.classification.classifier import Classifier
from labelworth.classification.settings import PROBE, ClassifierSpec
from labelworth.dataset.dataset import Dataset
from labelworth.errors import LabelworthError
from labelworth.runs.estimate import rehearse
from labelworth.study import Study
from labelworth.training.store import ImageStore
from labelworth.training.weights import pin, timm_file, weights_digest
from labelworth.workflows.shared_images import image_store


def create_learner(study: Study, data: Dataset, name: str | None = None) -> Classifier:
    """`name` or else `active.learner`, after a step on two images has shown that it trains."""
    settings = study.params.active
    settings = settings.model_copy(update={"learner": name or settings.learner})
    learner, frozen = settings.chosen, settings.learner == PROBE
    backbone = settings.probe.backbone if frozen else settings.learner
    two = [data.folder / image for image in data.images["image"].iloc[[0, -1]]]
    try:
        weights = pin(learner.weights)
        spec = ClassifierSpec(
            backbone=backbone,
            frozen=frozen,
            classes=data.classes,
            initial_weights=weights_digest(timm_file(backbone, weights)),
            recipe=learner.recipe.model_copy(update={"weights": weights}),
        )
        trial = probe.create_classifier(spec, ImageStore.of_files(two))
        rehearse(trial, np.arange(2), epochs=1, on_epoch=lambda _: None)
    except (LabelworthError, RuntimeError, AssertionError) as error:  # timm asserts on sizes
        raise LabelworthError(
            f"active.{settings.chosen_key} cannot train with weights '{learner.weights}' "
            f"and image_size {learner.image_size}. {error}"
        ) from error
    store = image_store(study, data, probe.__name__)
    return probe.create_classifier(spec, store, study.params.compute.fast)
