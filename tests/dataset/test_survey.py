import pandas as pd
import pytest
from PIL import Image

from labelworth.dataset.survey import survey
from labelworth.dataset.tables import CORNERS
from labelworth.errors import LabelworthError


def test_boxes_are_fitted_to_their_image_with_a_note(squares):
    names = squares.images["image"][:1]
    corners = [(5, 5, 20, 20), (120, 5, 140, 20), (7, 7, 7, 9), (200, 5, 220, 20)]
    labels = pd.DataFrame(corners, columns=CORNERS).assign(image="00.png", annotator="")
    data, notes = survey(squares.folder, names, names, labels.assign(**{"class": "a"}))
    assert data.boxes.xyxy.tolist() == [[5, 5, 20, 20], [120, 5, 128, 20]]
    assert "clipped to their image: 1" in notes[0]
    assert "inside the image: 2" in notes[1]


def test_copies_share_a_group_and_their_disagreement_is_noted(tmp_path):
    names = pd.Series(["a.png", "b.png", "c.png"])
    for name, colour in zip(names, ["red", "blue", "red"], strict=True):
        Image.new("RGB", (4, 4), colour).save(tmp_path / name)
    labels = pd.DataFrame({"image": names, "class": list("xxy"), "annotator": ""})
    data, notes = survey(tmp_path, names, names, labels)
    assert data.images["group"].tolist() == ["a.png", "b.png", "a.png"]
    assert notes[1] == "Sets of identical images with different labels: 1 (a.png and c.png)."


def test_all_broken_images_are_named(squares, tmp_path):
    (tmp_path / "cut.png").write_bytes((squares.folder / "00.png").read_bytes()[:2000])
    (tmp_path / "text.png").write_text("not a picture")
    names = pd.Series(["cut.png", "text.png"])
    with pytest.raises(LabelworthError, match=r"(?s)cut\.png.*text\.png"):
        survey(tmp_path, names, names, pd.DataFrame())
