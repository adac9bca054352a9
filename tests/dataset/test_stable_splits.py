import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelworth.dataset.splits import deal
from labelworth.dataset.stable_splits import EMPTY_HISTORY, assign_parts, update_history

OPERATIONS = st.tuples(
    st.sampled_from(["add", "remove", "restore", "rename", "swap names", "rename group"]),
    st.lists(st.integers(0, 99), min_size=1, max_size=10),
)


def create_images(count, group_size=1):
    names = [f"{index:03d}.png" for index in range(count)]
    groups = [names[index - index % group_size] for index in range(count)]
    return pd.DataFrame({"image": names, "digest": [f"d{n}" for n in names], "group": groups})


def split_twice(before, after):
    parts = assign_parts(before, EMPTY_HISTORY, 5, seed=0)
    return parts, assign_parts(after, update_history(EMPTY_HISTORY, before, parts), 5, seed=0)


@given(st.integers(1, 4), st.booleans(), st.integers(0, 99), st.lists(OPERATIONS, max_size=8))
def test_no_addition_removal_or_renaming_moves_an_image(group_size, has_ids, seed, operations):
    """Without `has_ids` a group is named after its first image, as a DICOM patient is."""
    images = create_images(100, group_size).assign(is_present=np.arange(100) < 40)
    images["patient"], history, previous = "p" + images["group"], EMPTY_HISTORY, {}
    for step, (operation, indices) in enumerate([("add", []), *operations]):
        if operation in ("add", "restore", "remove"):
            images.loc[indices, "is_present"] = operation != "remove"
        elif operation == "rename":
            images.loc[indices, "image"] = f"0-{step}-" + images["image"]
        elif operation == "swap names":
            rows = sorted(set(indices))
            images.loc[rows, "image"] = np.roll(images["image"][rows].to_numpy(), 1)
        else:
            images.loc[images["patient"].isin(images["patient"][indices]), "patient"] += f"-{step}"
        current = images[images["is_present"]].sort_values("image")
        if len(current) == 0:
            continue
        first_names = current.groupby("patient")["image"].transform("min")
        current = current.assign(group=current["patient"] if has_ids else first_names)
        parts = assign_parts(current, history, 5, seed)
        assert (current.assign(part=parts).groupby("group")["part"].nunique() == 1).all()
        now = dict(zip(current["digest"], parts, strict=True))
        assert all(now[digest] == previous[digest] for digest in now.keys() & previous.keys())
        history, previous = update_history(history, current, parts), now


def test_a_first_split_is_the_plain_one_and_new_images_keep_it_balanced():
    before, after = split_twice(create_images(100), create_images(110))
    assert (before == deal(create_images(100)["group"], 5, seed=0)).all()
    assert (after[:100] == before).all()
    assert np.bincount(after).tolist() == [22] * 5


def test_an_image_keeps_its_part_when_it_is_edited_or_returns():
    images = create_images(50)
    before, after = split_twice(images, images.assign(digest=images["digest"] + "-edited"))
    assert (before == after).all()
    history = update_history(EMPTY_HISTORY, images, before)
    history = update_history(history, images[:10], before[:10])
    assert (assign_parts(images, history, 5, seed=0) == before).all()


def test_joining_two_groups_moves_one_image():
    images = create_images(50)
    before = deal(images["group"], 5, seed=0)
    joined = images.copy()
    joined.loc[np.flatnonzero(before != before[0])[0], "group"] = images["group"][0]
    assert np.sum(np.not_equal(*split_twice(images, joined))) == 1


@pytest.mark.parametrize("group_size", [4, 20])
def test_a_new_grouping_gives_whole_groups_and_balanced_parts(group_size):
    grouped = create_images(100, group_size)
    after = split_twice(create_images(100), grouped)[1]
    assert (pd.Series(after).groupby(grouped["group"]).nunique() == 1).all()
    assert np.ptp(np.bincount(after, minlength=5)) <= 8
