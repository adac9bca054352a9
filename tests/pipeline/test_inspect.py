import json
import re
import shutil
from pathlib import Path

from PIL import Image

from labelworth.dataset.tables import read_table


def test_inspect_counts_and_draws(workspace, source, tmp_path):
    command = ("labelworth", "inspect", source / "detection")
    facts = json.loads(workspace(tmp_path).call(*command, "--json", "--sheet", "new/sheet.png"))
    boxes = len(json.loads((source / "detection/annotations.json").read_bytes())["annotations"])
    assert (facts["task"], facts["images"], facts["classes"]) == (
        "detection",
        18,
        {"calculus": boxes},
    )
    assert (0, 158, 115) in {
        rgb[:3] for _, rgb in Image.open(tmp_path / "new/sheet.png").getcolors(2**20)
    }


def test_label_files_alone_convert_where_they_hold_the_sizes(workspace, source, tmp_path):
    here = workspace(tmp_path)
    shutil.copy(source / "detection/annotations.json", tmp_path)
    assert "missing, so that only their labels are read: 18" in here.call(
        "labelworth", "inspect", "."
    )
    here.call("labelworth", "convert", "annotations.json", "y", "--to", "yolo")
    assert len([*tmp_path.glob("y/labels/*.txt")]) == 18
    log = here.call("labelworth", "convert", "y", "back.csv", status=1)
    assert "--images" in log
    assert "Traceback" not in log
    here.call("labelworth", "convert", "y", "back.csv", "--images", source / "detection/images")
    assert read_table(tmp_path / "back.csv")["image"].str.startswith("synthetic").all()


def test_the_notebook_page_runs(finished, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    (tmp_path / "study").symlink_to(finished.folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["scores"]["map50"] > 0.1
    assert (tmp_path / "doubled" / "data.yaml").exists()
