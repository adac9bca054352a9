import numpy as np
import pandas as pd
import pytest

from labelworth.answers.desk import Desk
from labelworth.answers.log import ASK, LABEL, SKIP, UNDO
from labelworth.answers.settings import CampaignSettings
from labelworth.answers.standing import Images
from labelworth.dataset.splits import held_out
from labelworth.errors import LabelworthError
from labelworth.labeler.keys import class_keys

NAMES = [f"={number:02d}, é.png" for number in range(51)]
TABLE = pd.DataFrame({"image": NAMES, "digest": [f"d{number % 50}" for number in range(51)]})
TESTED = (np.arange(51) >= 40) & (np.arange(51) < 50)


@pytest.fixture
def new_desk(tmp_path):
    """Each is as another process's."""
    settings = CampaignSettings(round_size=3)
    return lambda: Desk(
        Images(TABLE, TESTED), settings, tmp_path / "answers", tmp_path / "state", id
    )


def say(desk, action, row, label="", who="first"):
    desk.record([desk.answer(action, row, label, who, "page")])


def standing(desk):
    with desk.open() as found:
        return found


def labels(desk):
    return {row: answer.label for row, answer in standing(desk).labels.items()}


def test_a_correction_is_a_new_row_and_undo_takes_back_ones_own_word(new_desk):
    one, other = new_desk(), new_desk()
    say(one, LABEL, 0, "-")
    say(other, LABEL, 0, 'b, "c"', who="second")
    say(one, SKIP, 1)
    assert labels(new_desk()) == {0: 'b, "c"'}
    say(other, UNDO, 0, who="second")
    say(other, UNDO, 0, who="second")
    assert labels(new_desk()) == {0: "-"}
    assert len(standing(one).answers) == 5
    assert ",'=00" in (one.log.folder / one.log.name).read_text().replace('"', "")


def test_a_finished_round_stays_as_it_was(new_desk):
    desk = new_desk()
    for row in (0, 1, 40, 2, 3):
        say(desk, LABEL, row, "a")
    say(desk, LABEL, 0, "b")
    now = standing(desk)
    assert [answer.round for answer in now.answers] == [1, 1, 1, 1, 2, 2]
    assert (now.after(1).training, now.after(1).labels[0].label) == ([0, 1, 2], "a")
    assert (now.training, now.test, now.labels[0].label) == ([0, 1, 2, 3], [40], "b")


def test_only_images_drawn_at_random_are_tested_on(new_desk):
    desk = new_desk()
    desk.record([desk.answer(LABEL, 41, "a", "first", "sheet", drawn=False)])
    assert standing(desk).test == standing(desk).training == []


def test_every_fifth_is_a_test_image_and_none_comes_twice(new_desk):
    desk = new_desk()
    say(desk, ASK, 7)
    with desk.open() as now:
        desk.claims.hold("page", ["d8"])
        chosen = desk.choose(desk.taken(now), 100, picks=[7, 8, 9, 3])
    assert chosen[:2] == [9, 3]
    assert sorted(chosen) == sorted(set(range(50)) - {7, 8})
    assert np.flatnonzero(TESTED[chosen]).tolist() == list(range(2, 48, 5))


def test_a_row_that_a_crash_cut_short_is_no_answer(new_desk):
    desk = new_desk()
    say(desk, LABEL, 0, "a")
    say(desk, LABEL, 1, "é")
    file = desk.log.folder / desk.log.name
    (desk.log.spare / file.name).unlink()
    whole = file.read_bytes()
    for end in range(whole.rindex(b"\n", 0, -1) + 1, len(whole) - 1):
        file.write_bytes(whole[:end])
        assert labels(new_desk()) == {0: "a"}
    file.write_bytes(whole.replace(b"label", b"lable", 1))
    with pytest.raises(LabelworthError, match="line 2"):
        labels(new_desk())


def test_answers_that_git_took_away_come_back(new_desk):
    desk = new_desk()
    say(desk, LABEL, 0, "a")
    file = desk.log.folder / desk.log.name
    committed = file.read_bytes()
    say(desk, LABEL, 1, "b")
    file.write_bytes(committed)
    say(desk, LABEL, 2, "c")
    file.unlink()
    assert labels(new_desk()) == {0: "a", 1: "b", 2: "c"}


def test_new_images_move_no_other_to_the_test_side():
    groups = pd.Series([f"patient {number // 2}" for number in range(1000)])
    tested = held_out(groups, 0.2, seed=0)
    assert 0.15 < tested.mean() < 0.25
    assert (tested[::2] == tested[1::2]).all()
    assert (held_out(groups[:600], 0.2, seed=0) == tested[:600]).all()
    assert held_out(groups[:4], 0.01, seed=0).sum() == 2


def test_a_skip_takes_back_nobody_elses_label(new_desk):
    desk = new_desk()
    say(desk, LABEL, 0, "a")
    say(desk, SKIP, 0, who="second")
    assert labels(desk) == {0: "a"}
    say(desk, SKIP, 0)
    assert labels(desk) == {}


def test_a_group_stays_on_the_side_on_which_it_was_shown(new_desk):
    desk = new_desk()
    for row in (0, 1, 40, 41):
        say(desk, LABEL, row, "a")
    groups = np.where(np.arange(51) == 41, 1, np.arange(51))
    sided = Images.sided(TABLE.assign(group=groups), ~TESTED, standing(desk).answers)
    assert sided.tested[[0, 1, 2, 40, 41, 42]].tolist() == [False, False, True, True, False, False]


def test_keys_follow_one_letter_names_and_never_move():
    assert class_keys(["normal", "0", "1", "B"], []) == {
        "0": "0",
        "1": "1",
        "B": "b",
        "normal": "2",
    }
    assert class_keys(["normal"], ["1", "7"]) == {"normal": "1", "1": "2", "7": "7"}
