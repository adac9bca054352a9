import functools
import tarfile
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from labelworth.errors import LabelworthError
from labelworth.formats import read_detection
from labelworth.formats.bccd import content_digest, download_bccd

XML = (
    "<annotation><filename>a.jpg</filename><path>/old/a.jpg</path><object><name>RBC</name><bndbox>"
    "<xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox></object></annotation>"
)


@pytest.fixture
def source(make):
    files = {"BCCD/Annotations/a.xml": XML, "BCCD/JPEGImages/a.jpg": (8, 8)}
    return make({**files, "LICENSE": "MIT", "example.jpg": (8, 8)})


@pytest.fixture
def server(source, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with tarfile.open(tmp_path / "good.tar.gz", "w:gz") as tar:
        tar.add(source, "BCCD_Dataset-0123")
    with tarfile.open(tmp_path / "other.tar.gz", "w:gz") as tar:
        tar.add(source / "LICENSE", "project/LICENSE")
    (tmp_path / "cut.tar.gz").write_bytes((tmp_path / "good.tar.gz").read_bytes()[:400])
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_the_set_and_its_licence_arrive(source, server, tmp_path):
    destination, url = tmp_path / "out/bccd", f"{server}/good.tar.gz"
    destination.mkdir(parents=True)
    assert download_bccd(destination, url, content_digest(source / "BCCD")) == destination
    assert sorted(p.name for p in destination.iterdir()) == ["Annotations", "JPEGImages", "LICENSE"]
    assert read_detection(destination).labels.iloc[0, 1:6].tolist() == ["RBC", 1, 2, 3, 4]
    assert list(destination.parent.iterdir()) == [destination]
    with pytest.raises(LabelworthError, match="not an empty folder"):
        download_bccd(destination, url)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("good", "does not hold the expected images"),
        ("other", "does not hold a BCCD folder"),
        ("cut", "Cannot fetch"),
        ("gone", "404"),
    ],
)
def test_a_failure_leaves_nothing(server, tmp_path, name, expected):
    with pytest.raises(LabelworthError, match=expected):
        download_bccd(tmp_path / "out/bccd", f"{server}/{name}.tar.gz")
    assert not any((tmp_path / "out").iterdir())


def test_the_digest_follows_boxes_and_images_only(source, make):
    digest = content_digest(source / "BCCD")
    make({"BCCD/Annotations/a.xml": XML.replace("/old/", "/new/")})
    assert content_digest(source / "BCCD") == digest
    make({"BCCD/Annotations/a.xml": XML.replace(">3<", ">5<")})
    assert content_digest(source / "BCCD") != digest
    make({"BCCD/Annotations/a.xml": XML, "BCCD/JPEGImages/a.jpg": (9, 9)})
    assert content_digest(source / "BCCD") != digest
