import shutil

import pytest

from labelworth.runs import code

PROBE, ROUND = "labelworth.detection.probe", "labelworth.runs.classifier_runs"
PAGE = "labelworth.report.page"


@pytest.mark.parametrize(
    ("file", "addition", "stale"),
    [
        ("detection/probe.py", '# a comment\n"""and a docstring"""\n', set()),
        ("progress.py", "LOG_EVERY = 1\n", set()),
        ("detection/probe_head.py", "NARROW = 8\n", {PROBE}),
        ("detection/yolo.py", "NMS_IOU = 0.1\n", set()),
        ("report/templates/style.css", "p {}\n", {PAGE}),
        ("training/loop.py", "Fit = None\n", {PROBE, ROUND}),
    ],
)
def test_a_change_reaches_just_the_code_that_runs_it(tmp_path, monkeypatch, file, addition, stale):
    before = {module: code.code_digest(module) for module in (PROBE, ROUND, PAGE)}
    copy = shutil.copytree(code.PACKAGE, tmp_path / "labelworth")
    (copy / file).write_text((copy / file).read_text("utf-8") + addition, "utf-8")
    monkeypatch.setattr(code, "PACKAGE", copy)
    assert {m for m in before if code.code_digest.__wrapped__(m) != before[m]} == stale
