"""The labeling page, in a real browser and on a real server."""

import json
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from labelworth.answers.log import Log
from labelworth.dataset.tables import read_table
from labelworth.digests import digest_file

expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def serve(live, server):
    return lambda port=0: server(live, "label", "--port", port)


def shown(page):
    expect(page.locator("#stage img")).to_be_visible()
    return page.locator("#name").text_content()


def press(page, key):
    """Returns the name of the image that the key was pressed on, once the next is there."""
    name = shown(page)
    page.keyboard.press(key)
    expect(page.locator("#name")).not_to_have_text(name)
    return name


def label(page, live):
    return press(page, str(live.classes.index(live.truth[shown(page)]) + 1))


def introduce(page, address, name):
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#who")).to_have_text(name)


def test_two_rounds_by_keyboard_survive_an_undo_and_a_killed_server(live, serve, page):
    server, address = serve()
    introduce(page, address, "reader 1")
    expect(page.locator("#state")).to_contain_text("There is a model once")
    acknowledged = [label(page, live) for _ in range(9)]
    wrong = press(
        page, str((live.classes.index(live.truth[shown(page)]) + 1) % len(live.classes) + 1)
    )
    press(page, "Backspace")
    assert shown(page) == wrong
    acknowledged.append(label(page, live))
    expect(page.locator("#state")).to_contain_text("has learned from 8 labels")
    expect(page.locator("#accuracy")).to_contain_text("on 2 random test images")
    expect(page.locator("#suggestion")).to_be_hidden()
    skipped = press(page, " ")

    server.kill()
    server.wait()
    unanswered = shown(page)
    page.keyboard.press("1")
    expect(page.locator("#last")).to_have_text("Not saved")
    assert shown(page) == unanswered
    serve(urlsplit(address).port)
    acknowledged += [label(page, live) for _ in range(10)]
    expect(page.locator("#progress")).to_contain_text("20 of 60 labeled, 1 skipped")

    live.call("dvc", "repro")
    labels = read_table(live.study.output("unlabeled", "raw", "labels.csv")).set_index("image")
    assert labels["class"].to_dict() == live.truth[acknowledged].to_dict()
    assert set(labels["annotator"]) == {"reader 1"}
    assert live.report("runs")["labels"].tolist() == [8, 16]
    assert len(live.tracked("metrics.accuracy >= 0")) == 2
    predictions = live.report("predictions")
    assert set(predictions["image"]) == set(live.truth.index) - set(acknowledged)
    assert skipped in set(predictions["image"])
    assert predictions["confidence"].between(0, 1).all()
    account = live.lineage(live.report("runs")["run"][1], "--verify")
    assert [step["annotators"] for step in account["chain"][:1]] == [{"reader 1": 20}]
    assert all(set(step["added"]) == {"reader 1"} for step in account["chain"][1:])
    assert len(live.lineage("--annotator", "reader 1")["models"]) == 2


def test_two_people_get_different_images_and_names_stay_text(live, serve, page):
    live.set({"campaign.classes": [f"class {number}" for number in range(23)]})
    other = page.context.new_page()
    introduce(page, serve()[1], MARKUP)
    introduce(other, serve()[1], "reader 2")
    seen = [press(one, "m") for _ in range(6) for one in (page, other)]
    assert len(set(seen)) == 12

    name = shown(page)
    page.get_by_role("button", name="class 22").dblclick(delay=150)
    expect(page.locator("#name")).not_to_have_text(name)
    page.keyboard.press("Enter")
    page.keyboard.press("+")
    expect(page.locator("#stage img")).to_have_css("transform", re.compile(r"matrix\(1\.5"))
    page.keyboard.press("/")
    page.get_by_label("new class").fill(MARKUP)
    press(page, "Enter")
    expect(other.locator("#classes button").last).to_have_text(f"n{MARKUP}1")
    assert other.locator("img").count() == page.locator("img").count() == 1
    assert page.evaluate("document.querySelector('#classes').getBoundingClientRect().bottom") < 720
    answers = Log(live.study.answers).read()
    assert [answer.label for answer in answers] == [*["class 22"] * 13, MARKUP]
    assert live.call("git", "ls-files", "answers").count(".csv") == 2


def test_only_our_own_page_is_answered_and_only_with_the_studys_images(live, serve):
    address = urlsplit(serve()[1])
    port, token = address.port, address.query.removeprefix("token=")
    digest = digest_file(live.study.data("unlabeled") / live.truth.index[0])
    said = {"page": "p", "action": "label", "image": digest, "label": "a", "annotator": "b"}

    def status(path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", port)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers = {"Content-Type": "application/json", "Authorization": f"token {token}"} | headers
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        return connection.getresponse().status

    assert status(f"/images/{digest}") == 200
    for path, body in ((f"/images/{digest}", None), ("/", None), ("/api/answer", said)):
        assert status(path, body, Authorization="") == 403
        assert status(f"{path}?token=0", body, Authorization="token é") == 403
    assert {file.stat().st_mode & 0o777 for file in live.study.state.glob("token-*[!k]")} == {0o600}
    assert status(f"/images/{digest}", Host="other.invalid") == 403
    assert status(f"/images/{digest}", Sec_Fetch_Site="cross-site") == 403
    assert status("/api/answer", said, Origin="http://127.0.0.1:1") == 403
    for path in (f"/images/{live.truth.index[0]}", "/images/..%2Fparams.yaml", "/../app.py"):
        assert status(path) == 404
    assert Log(live.study.answers).read() == []
    assert [status("/api/answer", said) for _ in range(2)] == [200, 200]
    assert len(Log(live.study.answers).read()) == 1
