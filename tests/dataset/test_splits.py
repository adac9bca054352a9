from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelworth.dataset.groups import join_groups, named_groups
from labelworth.dataset.splits import deal, fold_roles
from labelworth.errors import LabelworthError


def test_five_folds_are_60_20_20_and_test_each_image_once():
    part = deal([str(n) for n in range(100)], 5, seed=0)
    roles = np.array([fold_roles(part, fold) for fold in range(5)])
    assert all(Counter(fold) == {"train": 60, "validation": 20, "test": 20} for fold in roles)
    assert ((roles == "test").sum(axis=0) == 1).all()


@given(st.lists(st.integers(1, 9), min_size=5, max_size=30), st.integers(0, 99))
def test_a_group_stays_in_one_part(sizes, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes).astype(str)
    part = deal(groups, 5, seed)
    assert (pd.Series(part).groupby(groups).nunique() == 1).all()
    assert np.ptp(np.bincount(part, minlength=5)) <= max(sizes)


def test_the_seed_decides():
    groups = [str(n) for n in range(50)]
    assert (deal(groups, 5, 0) == deal(groups, 5, 0)).all()
    assert (deal(groups, 5, 0) != deal(groups, 5, 1)).any()


def test_too_few_groups_are_refused():
    with pytest.raises(LabelworthError, match=r"2 groups .* 5 parts"):
        deal(["a", "a", "b"] * 9, 5, 0)


def test_groups_from_a_column_or_a_pattern():
    images = pd.DataFrame({"image": ["p1_a.png", "p1_b.png", "p2_a.png"], "Slide": list("xyy")})
    assert named_groups(images, "slide").tolist() == ["x", "y", "y"]
    assert named_groups(images, r"p(\d)_").tolist() == ["1", "1", "2"]
    assert named_groups(images, r"p\d").tolist() == ["p1", "p1", "p2"]
    assert named_groups(images, "patient") is None
    with pytest.raises(LabelworthError, match=r"(?s)no group for.*p2_a\.png"):
        named_groups(images, "p1")
    with pytest.raises(LabelworthError, match="valid pattern"):
        named_groups(images, "p(")


def test_identical_images_join_their_groups_through_a_chain():
    joined = join_groups(pd.Series(list("cbbad")), pd.Series(list("11223")))
    assert joined.tolist() == list("aaaad")


def test_the_seed_moves_groups_of_different_sizes_too():
    groups = np.repeat(list("abcdefghijkl"), np.arange(10, 22))
    dealt = [deal(groups, 4, seed) for seed in range(12)]
    assert len({tuple(part) for part in dealt}) == 12
    assert len({part[-1] for part in dealt}) > 1  # the largest group
    assert max(np.ptp(np.bincount(part)) for part in dealt) <= 4
