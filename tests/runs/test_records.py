import json

import numpy as np
import pytest

from labelworth.errors import LabelworthError
from labelworth.runs.cache import RunCache, share
from labelworth.runs.records import FACTS, PREDICTIONS, WEIGHTS, Outcome, key_in
from labelworth.runs.run import Run

RUN = Run("noise", "one", {}, {}, {}, {}, None, {"seed": 0})
VALUES = np.arange(6.0).reshape(2, 3).T


def train(checkpoint):
    checkpoint.touch()
    return Outcome({"w": VALUES}, {"p": VALUES}, [{"a": 1}], 0, "cpu")


def test_a_record_reads_back_and_its_weights_name_it(tmp_path):
    cache = RunCache(tmp_path)
    cache.train(RUN, train)
    record = cache.find(RUN.key)
    assert np.array_equal(record.weights()["w"], VALUES)
    assert record.best == {"a": 1}
    assert key_in(record.folder / WEIGHTS) == RUN.key
    assert list(cache.unfinished.iterdir()) == []


@pytest.mark.parametrize("name", [FACTS, WEIGHTS, PREDICTIONS])
def test_a_damaged_record_is_no_result(tmp_path, name):
    cache = RunCache(tmp_path)
    file = cache.train(RUN, train).folder / name
    file.write_bytes(file.read_bytes()[:-1] + b"?")
    assert cache.find(RUN.key) is None
    assert cache.train(RUN, train).is_intact()


def test_a_later_format_is_refused_and_not_trained_over(tmp_path):
    cache = RunCache(tmp_path)
    record = cache.train(RUN, train)
    (record.folder / FACTS).write_text(json.dumps(record.facts | {"format": 2}))
    with pytest.raises(LabelworthError, match=r"has format 2.*Upgrade"):
        cache.find(RUN.key)


@pytest.mark.parametrize("links", [True, False])
def test_a_shared_record_is_linked_or_else_copied(tmp_path, monkeypatch, links):
    def refuse(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr("pathlib.Path.hardlink_to", refuse)
    record = RunCache(tmp_path / "cache").train(RUN, train)
    shared = share(record, tmp_path / "output")
    assert shared.is_intact()
    assert (shared.folder / WEIGHTS).samefile(record.folder / WEIGHTS) == links
