import numpy as np
import torch

from labelworth.classification.linear_head import LinearHead
from labelworth.classification.self_training import Space, self_train

TRUTH = np.arange(1200) % 3
RNG = np.random.default_rng(0)
FEATURES = (5 + 3 * np.eye(40)[TRUTH] + RNG.normal(size=(1200, 40)) / 2).astype("f4")
SPACE = Space.of(FEATURES, np.arange(900))


def predicted(labeled, unlabeled):
    fit = self_train(SPACE, FEATURES[labeled, None], TRUTH[labeled], 3, unlabeled, lambda _: None)
    head = LinearHead(40, 3)
    head.load_state_dict(fit.weights)
    return head(torch.from_numpy(FEATURES[900:])).argmax(dim=1).numpy()


def test_unlabeled_images_make_up_for_few_labels():
    alone, helped = (
        np.mean(predicted(np.arange(3), FEATURES[3:end]) == TRUTH[900:]) for end in (3, 900)
    )
    assert 0.5 < alone < helped - 0.03


def test_a_class_without_a_label_is_never_predicted():
    assert set(predicted(np.array([0, 1, 3, 4]), FEATURES[5:900])) == {0, 1}
