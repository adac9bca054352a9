import json

from labelworth.formats import read_detection


def labelme(*shapes):
    keys = ("label", "shape_type", "points", "group_id")
    shapes = [dict(zip(keys, shape, strict=False)) for shape in shapes]
    document = {"imagePath": "..\\old\\a.jpg", "imageWidth": 100, "imageHeight": 50}
    return {"a.json": json.dumps(document | {"shapes": shapes}), "a.jpg": (100, 50)}


def test_each_object_becomes_one_box(make, read):
    files = labelme(
        ("001", "rectangle", [[30, 40], [1, 2]]),
        ("round", "circle", [[20, 20], [23, 24]]),
        ("split", "polygon", [[1, 1], [5, 2], [3, 4]], 0),
        ("split", "polygon", [[7, 7], [9, 8], [8, 9]], 0),
        ("tip", "point", [[1, 1]]),
    )
    export = read(read_detection, make(files | {"empty.jpg": (9, 9)}))
    assert export.labels.iloc[:, 1:6].to_numpy().tolist() == [
        ["001", 1, 2, 30, 40],
        ["round", 15, 15, 25, 25],
        ["split", 1, 1, 9, 9],
    ]
    assert len(export.images) == 2
    assert "too large a box: 2" in export.notes[0]


def test_broken_shapes_are_all_named(make, refusal):
    files = labelme(
        ("a", "rectangle", [[1, 2]]), ("a", "polygon", 3), ("", "rectangle", [[1, 2]] * 2)
    )
    message = refusal(read_detection, make(files))
    assert "shapes[0]: has 2 coordinates" in message
    assert "shapes[1]: is not a shape" in message
    assert "shapes[2]: has no label" in message
