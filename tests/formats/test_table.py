import pytest

from labelworth.formats import read_classification


@pytest.mark.parametrize(
    "text",
    [
        "path,label,field_id\nx/a.jpg,NA,007\nx/b.jpg,001,\n",
        "\ufeffFile name;Class;field_id\r\na.JPG;NA;007\r\n;;\r\nb;001\r\n",
        'Cells\n\nimage, label, field_id,\n"C:\\old\\x\\a.jpg", NA , 007,\n./x/b.jpg, "001", ,',
        "label\tfield_id\tfile\nNA\t007\ta.jpg\n001\t\tb.jpg\n",
    ],
)
def test_values_stay_text(make, read, text):
    export = read(read_classification, make({"labels.csv": text, "x/a.jpg": b"", "x/b.jpg": b""}))
    assert export.format == "table"
    assert export.images.to_dict("list") == {
        "image": ["x/a.jpg", "x/b.jpg"],
        "field_id": ["007", ""],
    }
    assert export.labels.to_numpy().tolist() == [["x/a.jpg", "NA", ""], ["x/b.jpg", "001", ""]]


def test_the_table_wins_over_folders_and_other_tables(make, read):
    text = "image,class,annotator\n1.jpg,b,r1\n2.jpg,a,r1\n2.jpg,a,r1\n3.jpg,,\n"
    files = dict.fromkeys(["a/1.jpg", "a/2.jpg", "b/3.jpg"], b"")
    root = make({"labels.csv": text, "old.csv": "image,class\n1.jpg,c", **files})
    export = read(read_classification, root)
    assert export.labels.to_numpy().tolist() == [["a/1.jpg", "b", "r1"], ["a/2.jpg", "a", "r1"]]
    assert export.notes == [
        "Repeated entries read once because their labels are the same: 1 (labels.csv, line 4).",
        "Rows skipped because their class is empty: 1 (labels.csv, line 5).",
        "Images in another class's folder, labelled as the table says: 1 (a/1.jpg).",
        "Files skipped because they are not the set's table labels: 1 (old.csv).",
        "Images skipped because the labels do not cover them: 1 (b/3.jpg).",
    ]


def test_a_table_per_split_or_one_of_them(make, read):
    tables = {f"meta/{s}.csv": f"image_name,class_name\n1.jpg,{s}" for s in ("p", "q")}
    root = make({**tables, "p/1.jpg": b"", "q/1.jpg": b""})
    assert read(read_classification, root).labels["image"].tolist() == ["p/1.jpg", "q/1.jpg"]
    assert read(read_classification, root / "meta/q.csv").labels["image"].tolist() == ["q/1.jpg"]


def test_every_problem_is_listed_at_once(make, refusal):
    text = "image,class\na/1.jpg,x\na/1.jpg,y\na/2.jpg,x\nb/2.jpg,x,extra\n,x\n"
    root = make({"labels.csv": text, "a/1.jpg": b"", "b/2.jpg": b""})
    message = refusal(read_classification, root)
    assert "line 3: a/1.jpg has different labels in labels.csv, line 2" in message
    assert "line 4: the image 'a/2.jpg' is missing" in message
    assert "line 5: has 3 cells for 2 columns" in message
    assert "line 6: names no image" in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("picture,kind\n1.jpg,x", "needs a header with an image column"),
        ("image,class", "it holds no labels"),
        ("image,class\n1.jpg,\n2.jpg,", "their class is empty: 2"),
        ("image,class,label\n1.jpg,x,p\n2.jpg,x,q", "could each be the class"),
        ("image,class,class\n1.jpg,x,y", "two columns called 'class'"),
        ("image,class,xmin\n1.jpg,x,3", "holds boxes"),
        ('image,class\n1.jpg,"x\n2.jpg,y', "line 2: unexpected end of data"),
    ],
)
def test_a_doubtful_table_is_refused_even_beside_class_folders(make, refusal, text, expected):
    root = make({"labels.csv": text, "a/1.jpg": b"", "b/2.jpg": b""})
    assert expected in refusal(read_classification, root)
