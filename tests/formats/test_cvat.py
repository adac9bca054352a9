import pytest

from labelworth.formats import read_detection

BOX = '<box label="NA" xtl="10" ytl="20" xbr="50" ybr="30" {}/>'
META = "<meta><task><id>3</id><assignee><username>r1</username></assignee></task></meta>"


def cvat(*shapes, meta=""):
    images = (
        f'<image name="{name}.jpg" width="100" height="50">{own}</image>'
        for name, own in zip("ab", ("".join(shapes), ""), strict=True)
    )
    text = f"<annotations><version>1.1</version>{meta}{''.join(images)}</annotations>"
    return {"annotations.xml": text, "images/a.jpg": (100, 50), "images/b.jpg": (100, 50)}


def test_boxes_are_the_assignees_unless_they_name_someone(make, read):
    own = BOX.format('rotation="90"').replace(
        "/>", '><attribute name="annotator">r2</attribute></box>'
    )
    export = read(read_detection, make(cvat(BOX.format(""), own, meta=META)))
    assert len(export.images) == 2
    assert export.labels.round(6).to_numpy().tolist() == [
        ["images/a.jpg", "NA", 10, 20, 50, 30, "r1"],
        ["images/a.jpg", "NA", 25, 5, 35, 45, "r2"],
    ]


@pytest.mark.parametrize(
    ("shape", "corners"),
    [
        ('<polygon label="NA" points="1,9;4,2.5;7,3"/>', [1, 2.5, 7, 9]),
        ('<ellipse label="NA" cx="20" cy="20" rx="8" ry="2" rotation="90"/>', [18, 12, 22, 28]),
        ('<mask label="NA" rle="0, 12" left="5" top="6" width="4" height="3"/>', [5, 6, 9, 9]),
    ],
)
def test_outlines_become_envelopes(make, read, shape, corners):
    export = read(read_detection, make(cvat(shape, '<points label="p" points="1,1"/>')))
    assert export.labels.iloc[0, 2:6].tolist() == pytest.approx(corners)
    assert "not boxes or outlines: 1" in export.notes[0]
    assert "upright envelope, which is too large a box: 1" in export.notes[1]


def test_beside_boxes_only_outlines_of_their_classes_count(make, read):
    outlines = (f'<polygon label="{name}" points="1,9;4,2;7,3"/>' for name in ("NA", "jaw"))
    export = read(read_detection, make(cvat(BOX.format("") * 2, *outlines)))
    assert export.labels["class"].tolist() == ["NA"] * 3
    assert "'jaw' skipped, since no box has that class: 1" in export.notes[1]
    mostly = cvat(BOX.format(""), '<polygon label="jaw" points="1,9;4,2;7,3"/>' * 2)
    assert len(read(read_detection, make(mostly)).labels) == 3


def test_video_and_broken_shapes_are_refused_by_name(make, refusal):
    files = cvat(BOX.format("").replace('"10"', '"NaN"'), meta='<track label="x"/>')
    message = refusal(read_detection, make(files))
    assert "annotations.xml: is CVAT's format for video" in message
    assert "image a.jpg, box 1: xtl is 'NaN'" in message
