import io

import openpyxl
import pytest

from labelworth.formats import read_classification, read_detection

IMAGES = {"a.png": (2000, 100), "b.png": (9, 9)}
EXPECTED = ["a.png", "é", 1200.5, 20, 1400, 60]


@pytest.mark.parametrize(
    "text",
    [
        "image,class,xmin,ymin,xmax,ymax\na.png,é,1200.5,20,1400,60",
        'Boxes, May\r\n\r\n File Name ; LABEL;XMax;XMin;YMin;YMax\r\na;é;1.400;"1.200,5";60;20',
        'img_fName,class_label,bbx_xtl,bbx_ytl,bbx_xbr,bbx_ybr\na.png,é,"1,200.5",20,"1,400",60',
        "file\tcategory\tx\ty\tw\th\na.png\té\t1200.5\t20\t199.5\t40",
        "image,class,width,height,bbox_x,bbox_y,bbox_w,bbox_h\na.png,é,2000,100,1200.5,20,199.5,40",
        "image,width,height,class,x,y,w,h\na.png,2000,100,é,1200.5,20,199.5,40",
        "image,width,height,class,cx,cy,box_width,box_height\na,2000,100,é,1300.25,40,199.5,40",
        "image,label,x_center,y_center,width,height\na.png,é,0.650125,0.4,0.09975,0.4",
        'ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax\na,é,1,"0,60025","0,7","0,2","0,6"',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_spelling_gives_the_same_box(make, read, text, encoding):
    (row,) = read(read_detection, make({"t.csv": text.encode(encoding)} | IMAGES)).labels.to_numpy()
    assert row[:6].tolist() == pytest.approx(EXPECTED)


def test_a_row_without_a_box_is_an_image_without_boxes(make, read):
    text = "image,class,x1,y1,x2,y2,rad_id,patient\na,x,1,2,3,4,R1,p\nb,No finding,,,,,R2,q"
    export = read(read_detection, make({"t.csv": text} | IMAGES))
    assert export.images.to_dict("list") == {"image": ["a.png", "b.png"], "patient": ["p", "q"]}
    assert export.labels["annotator"].tolist() == ["R1"]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_workbooks_hold_boxes_or_classes(make, read, refusal):
    boxes = [["Boxes"], [], ["image", "class", "xmin", "ymin", "xmax", "ymax"], EXPECTED]
    root = make({"t.XLSX": workbook(boxes=boxes), "~$t.xlsx": "lock"} | IMAGES)
    assert read(read_detection, root).labels.iloc[0, :6].tolist() == EXPECTED
    make(
        {
            "t.XLSX": workbook(
                a=[["File", "Label"], ["a.png", 1]], b=[["image", "class"], ["c", "x"]]
            )
        }
    )
    assert "t.XLSX, sheet b, row 2: the image 'c' is missing" in refusal(read_classification, root)
    make({"c.png": (9, 9)})
    assert read(read_classification, root).labels["class"].tolist() == ["1", "x"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("image;class;xmin;ymin;xmax;ymax\na;x;1;2;1.400;4", "could be 1400 or 1.400"),
        ('image,class,xmin,ymin,xmax,ymax\na,x,1,2,"1,400",4', "could be 1400 or 1.400"),
        ("image;class;xmin;ymin;xmax;ymax\na;x;1,5;2.5;30;40", "both decimal points and"),
        ("image,class,x,y,w,h\na,x,0.5,0.5,0.1,0.1", "corner or its centre"),
        ("image,class,xmin,ymin,xmax,ymax,score\na,x,1,2,3,4,0.93", "as predictions"),
        ("image,class,xmin,ymin,xmax,ymax\na,x,1,2,3,4\nb,x,,,,", "line 3: xmin is missing"),
        ("image,xmin,ymin,xmax,ymax\na,1,2,3,4", "needs a class column"),
        ("image,class,xmin,ymin,xmax,ymax\na,x,1,,3,4\nb,x,1,2,NaN,4", "line 2: ymin is missing"),
        ("image,class,xmin,ymin,xmax,ymax,width,height\na,x,1,2,3,4,50,50", "states 50x50"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_explained(make, refusal, text, expected):
    assert expected in refusal(read_detection, make({"t.csv": text} | IMAGES))
