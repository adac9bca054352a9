from pathlib import Path

import pytest
from ruamel.yaml import YAML

from labelworth.dataset.settings import DataSettings
from labelworth.errors import LabelworthError
from labelworth.params import Params, change_params, read_params

SHIPPED = Path(__file__).parents[1] / "params.yaml"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "params.yaml").write_text(text)
        return read_params(tmp_path / "params.yaml")

    return read


def test_the_shipped_file_spells_out_every_default():
    # `dvc exp run -S` can only set keys that the file has.
    assert YAML(typ="safe").load(SHIPPED) == Params().model_dump()


def test_the_default_grid_is_195_runs():
    noise = Params().noise
    assert len(noise.levels) * len(noise.trained_folds) == 195


def test_numbers_as_dvc_writes_them(read):
    params = read("active: {network: {lr: 1e-05}}\nnoise: {alphas: [2, 2.0], deltas: []}")
    assert params.active.network.lr == 1e-5
    assert params.noise.levels == [("consistent", 1), ("consistent", 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("noise: {detectr: probe}", "noise.detectr: no such key; did you mean detector?"),
        ("nosie: {}", "nosie: no such key; did you mean noise?"),
        ("noise: {detector: yolov5z}", "noise.detector is 'yolov5z': choose probe or"),
        ("noise: {alphas: [1, -2]}", "noise.alphas is -2: input should be greater than 0"),
        ("noise: {alphas: [.nan]}", "noise.alphas is nan"),
        ("noise: {deltas: [1]}", "noise.deltas is 1: input should be less than 1"),
        ("noise: {folds: true}", "noise.folds is True"),
        ("noise: {only_folds: [5]}", "noise: only_folds must lie between 0 and 4"),
        ("noise: {yolo: {image_size: 300}}", "noise.yolo.image_size is 300"),
        ("noise: {probe: {image_size: big}}", "noise.probe.image_size is 'big'"),
        ("noise: {probe: 3}", "noise.probe is 3: should hold the keys backbone"),
        ("active: {learner: resnet81}", "timm has no model of this name"),
        ("active: {methods: [magic]}", "active.methods is 'magic': choose among random, semi"),
        ("active: {probe: {budget: 5}}", "active.probe: budget must give each"),
        ("noise: {folds: 3, folds: 4}", "duplicate key"),
        ("noise: [", "not valid YAML"),
    ],
)
def test_a_fault_is_refused_by_name(read, text, message):
    with pytest.raises(LabelworthError) as refusal:
        read(text)
    assert message in str(refusal.value)


def test_all_faults_are_named_at_once(read):
    with pytest.raises(LabelworthError, match=r"(?s)noise\.folds.*active\.trials"):
        read("noise: {folds: 1}\nactive: {trials: 0}")


def test_written_names_stay_text_and_comments_stay(tmp_path):
    file = tmp_path / "params.yaml"
    file.write_bytes(SHIPPED.read_bytes())
    settings = DataSettings(only_classes=["001", "null", "a: b, c"], group_by=r"p(\d+)_")
    change_params(file, {"data": settings.model_dump()})
    assert read_params(file) == Params(data=settings)
    assert file.read_text().count("#") == SHIPPED.read_text().count("#")
