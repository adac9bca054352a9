import numpy as np
import pytest

from labelworth.classification.metrics import class_scores, confusion, resampled_scores


def test_a_resample_scores_as_a_test_set_with_those_copies():
    truth, predicted = np.array([0, 0, 1, 1, 3]), np.array([[0, 1, 1, 2, 3], [1, 1, 1, 1, 0]])
    counts = np.array([[1, 1, 1, 1, 1], [3, 1, 0, 2, 0]])
    for name, scores in resampled_scores(predicted, truth, counts).items():
        for (run, draw), score in np.ndenumerate(scores):
            pair = (np.repeat(own, counts[draw]) for own in (predicted[run], truth))
            assert score == pytest.approx(class_scores(confusion(*pair, 4))[name])
