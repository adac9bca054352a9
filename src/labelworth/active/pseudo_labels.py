"""Labels that a model gives itself, for the semi-supervised baseline."""

import numpy as np
from numpy.typing import NDArray


def pseudo_labels(probabilities: NDArray, share: float) -> tuple[NDArray, NDArray]:
    """Rows of `probabilities` (N, K) and their classes: the surest `share` of each predicted class.

    One threshold for all would hand most pseudo-labels to the easy classes.
    """
    predicted = probabilities.argmax(axis=1)
    order = np.argsort(-probabilities.max(axis=1), stable=True)
    by_class = (order[predicted[order] == label] for label in range(probabilities.shape[1]))
    rows = np.concatenate([own[: round(share * len(own))] for own in by_class])
    return rows, predicted[rows]
