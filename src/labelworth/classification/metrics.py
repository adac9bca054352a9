"""How well predicted classes agree with true ones."""

import numpy as np
from numpy.typing import NDArray


def confusion(predicted: NDArray, truth: NDArray, classes: int) -> NDArray:
    """(classes, classes) counts. Rows are true classes, columns predicted ones."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_scores(counts: NDArray) -> dict[str, float]:
    """Accuracy, and the means of recall and of F1 over the classes that truly occur."""
    occurs = counts.any(axis=1)
    right, true, claimed = (n[occurs] for n in (counts.diagonal(), counts.sum(1), counts.sum(0)))
    return {
        "accuracy": float(right.sum() / true.sum()),
        "balanced_accuracy": float(np.mean(right / true)),
        "macro_f1": float(np.mean(2 * right / (true + claimed))),
    }


def resampled_scores(predicted: NDArray, truth: NDArray, counts: NDArray) -> dict[str, NDArray]:
    """Plain and balanced accuracy as (runs, resamples), for `predicted` (runs, images).

    `counts` (resamples, images) says how often each resample has each image.
    """
    right, members = (predicted == truth).astype(float), truth[:, None] == np.unique(truth)
    sizes = counts @ members
    balanced = counts / (sizes @ members.T).clip(min=1) / (sizes > 0).sum(axis=1, keepdims=True)
    plain = counts / counts.sum(axis=1, keepdims=True)
    return {"accuracy": right @ plain.T, "balanced_accuracy": right @ balanced.T}
