import numpy as np
import pandas as pd

from labelworth.report.answers import noise_answers

VERDICTS = {"b": "", "t": "tolerable", "i": "inconclusive", "h": "harmful"}


def answers(sizes, deltas="", base=0.8, collapsed=(), margin=0.01):
    """A letter for each level's verdict. The noisy test set always shows the base case."""
    levels = [*zip(["consistent"] * 7, [0.1, 0.25, 0.64, 1, 1.44, 4, 9], sizes, strict=True)]
    levels += zip(["inconsistent"] * 3, [0.19, 0.36, 0.75], deltas, strict=False)
    rows = []
    for kind, level, letter in levels:
        loss = {"b": np.nan, "t": 0, "i": 0.05, "h": 0.1 + level / 20}[letter]
        row = {
            "kind": kind,
            "level": level,
            "diff": -loss,
            "diff_low": -loss - margin,
            "collapsed": int(level in collapsed),
        }
        true = {"mean": base - np.nan_to_num(loss), "verdict": VERDICTS[letter]}
        hidden = {"hidden": loss, "hidden_low": loss - 0.06, "hidden_high": loss + 0.06}
        rows.append(row | true | {"test_labels": "accurate"})
        rows.append(row | hidden | {"test_labels": "noisy", "mean": base, "verdict": "tolerable"})
    found = noise_answers(pd.DataFrame(rows), 0.05, np.array([50, 100]))
    return [" ".join([answer.headline, *answer.details]) for answer in found]


def test_the_range_ends_at_the_first_level_that_is_not_tolerable():
    sizes, annotators, hidden = answers("hitbtit", "tth")
    assert sizes.startswith("Boxes of 0.64 to 1.44 times the accurate area cost at most 0.05")
    assert "50 × 100 px may be drawn from 40 × 80 px to 60 × 120 px" in sizes
    assert "Tolerable: area × 0.64 to 1.44, 9. Inconclusive: area × 0.25, 4." in sizes
    assert "±36% in area" in annotators
    assert "one as 40 × 80 px and one as 58 × 117 px" in annotators
    assert "hides up to 0.14 mAP50" in hidden
    assert "look tolerable on it: 2 of 2" in hidden


def test_no_range_is_claimed_from_inconclusive_levels():
    sizes, annotators, hidden = answers("iiibiii", "it")
    assert sizes.startswith("No range")
    assert annotators.startswith("No range")
    assert "not shown to hide" in hidden


def test_collapsed_levels_are_named_and_a_failed_base_case_answers_nothing():
    assert "At area × 0.1 to 0.25 some trainings" in answers("hhtbthh", collapsed=(0.1, 0.25))[0]
    (only,) = answers("iiibiii", base=0.03)
    assert "learns too little" in only
    assert "base case's training collapsed" in answers("iiibiii", collapsed=(1,))[0]
    assert "gives no interval" in answers("iiibiii", margin=np.nan)[0]
