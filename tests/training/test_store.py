import numpy as np
import pytest

from labelworth.dataset.images import open_image
from labelworth.training.store import PADDING, ImageStore, Preparation


def test_images_share_a_canvas_and_are_decoded_once(squares, tmp_path):
    store, calls = ImageStore.of_dataset(squares, tmp_path), []
    preparation = Preparation(store.fitted(128), 32, lambda batch: calls.append(1) or batch)
    first, again = store.array(preparation), store.array(preparation)
    assert len(calls) == 1
    assert np.array_equal(first, again)
    assert np.array_equal(first[1, :, :96], open_image(store.paths[1]))
    assert (first[1, :, 96:] == PADDING).all()


def test_an_interrupted_array_is_not_kept(squares, tmp_path):
    def interrupt(batch):
        raise KeyboardInterrupt

    store = ImageStore.of_dataset(squares, tmp_path)
    preparation = Preparation(store.squared(8), transform=interrupt)
    with pytest.raises(KeyboardInterrupt):
        store.array(preparation)
    assert not store.has(preparation)
