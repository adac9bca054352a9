import pytest
from PIL import ExifTags, Image

from labelworth.formats import read_classification, read_detection


def xml(filename, *objects, size=(100, 50)):
    return (
        f"<annotation><filename>{filename}</filename><path>C:\\old\\{filename}</path>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"{''.join(objects)}</annotation>"
    )


def thing(name, x0=1, y0=2, x1=30, y1=40, more=""):
    corners = f"<xmin>{x0}</xmin><ymin>{y0}</ymin><xmax>{x1}</xmax><ymax>{y1}</ymax>"
    return f"<object><name>{name}</name>{more}<bndbox>{corners}</bndbox></object>"


def test_boxes_are_as_stored(make, read):
    hand = thing("hand").replace("object", "part")
    objects = (
        thing("NA", 1, 2, 130.5, 2, hand),
        thing("001", 30, 40, 1, 2, "<annotator>7</annotator>"),
    )
    root = make(
        {
            "Annotations/a.XML": xml("a.jpg", *objects),
            "JPEGImages/a.JPG": (100, 50),
            "JPEGImages/empty.jpg": (100, 50),
            "SegmentationClass/a.png": (100, 50),
            "__MACOSX/Annotations/a.xml": "junk",
            "Annotations/._a.xml": "junk",
            "classes.txt": "NA\n001\n",
        }
    )
    export = read(read_detection, root)
    assert export.format == "voc"
    assert export.images["image"].tolist() == ["JPEGImages/a.JPG", "JPEGImages/empty.jpg"]
    assert export.labels.to_numpy().tolist() == [
        ["JPEGImages/a.JPG", "NA", 1, 2, 130.5, 2, ""],
        ["JPEGImages/a.JPG", "001", 1, 2, 30, 40, "7"],
    ]
    assert export.notes == [
        "Boxes skipped because they are a <part> of another object:"
        " 1 (Annotations/a.XML, object 1).",
        "Boxes whose corners were swapped into order: 1 (Annotations/a.XML, object 2).",
        "Images read as having no boxes because they have no label file: 1 (JPEGImages/empty.jpg).",
        "Images skipped because the labels do not cover them: 1 (SegmentationClass/a.png).",
        "Images labeled by several annotators: 1 (JPEGImages/a.JPG).",
    ]


def test_a_stale_filename_gives_way_to_the_name_of_the_xml(make, read):
    export = read(read_detection, make({"a.xml": xml("old.jpg", thing("x")), "a.png": (100, 50)}))
    assert export.labels["image"].tolist() == ["a.png"]
    assert "<filename> is not found: 1" in export.notes[0]


def test_a_rotated_box_becomes_its_envelope(make, read):
    turn = "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
    root = make({"a.xml": xml("a.png", thing("x", 10, 20, 50, 30, turn)), "a.png": (100, 50)})
    assert read(read_detection, root).labels.iloc[0, 2:6].tolist() == pytest.approx([25, 5, 35, 45])


def test_every_problem_is_listed_at_once(make, refusal):
    root = make(
        {
            "a.xml": xml("a.jpg", thing("x"), thing("x", x0="nan"), thing("")),
            "b.xml": xml("b.jpg", thing("x"), size=(200, 100)),
            "c.xml": xml("a.jpg", thing("x")),
            "d.xml": xml("d.jpg", thing("x")),
            "e.xml": "<annotation><object>",
            **{f"{name}.jpg": (100, 50) for name in "abce"},
        }
    )
    message = refusal(read_detection, root)
    assert "a.xml, object 2: xmin is 'nan', not a number" in message
    assert "a.xml, object 3: the class has no name" in message
    assert "b.xml: states 200x100, but b.jpg is 100x50" in message
    assert "c.xml: is named after c.jpg, but its <filename> is a.jpg" in message
    assert "d.xml: the image 'd.jpg' is missing" in message
    assert "e.xml: cannot be read: no element found: line 1" in message


def test_boxes_drawn_before_the_exif_turn_are_refused(make, refusal):
    root = make({"a.xml": xml("a.jpg", thing("x"))})
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("L", (100, 50)).save(root / "a.jpg", exif=exif)
    assert "a.jpg is 50x100; it may have been turned" in refusal(read_detection, root)


def test_a_set_without_boxes_is_refused(make, refusal):
    root = make({"Annotations/a.xml": xml("a.jpg"), "JPEGImages/a.jpg": (100, 50)})
    assert "it holds no labels" in refusal(read_detection, root)
    assert "at least two classes" in refusal(read_classification, root)
