"""A campaign for an expert who works elsewhere."""

import json
from urllib.parse import unquote

import pytest

from labelworth.answers.log import Log
from labelworth.dataset.tables import read_table
from labelworth.errors import LabelworthError
from labelworth.workflows.campaign import read_answers


def given(live):
    return [(a.image, a.label, a.annotator) for a in Log(live.study.answers).read() if a.label]


def test_a_sheet_comes_back_in_part_twice_and_corrected(live, tmp_path):
    file = tmp_path / "sheet.csv"
    live.ask("next", "--count", 10, "--out", file, "--annotator", "reader 1")
    sheet = read_table(file)[["image", "class"]]
    sheet.loc[:5, "class"] = live.truth[sheet["image"][:6]].str.upper().to_numpy()
    sheet.to_csv(file, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    assert "New answers: 6." in live.ask("answer", file)
    assert given(live) == [(n, live.truth[n], "reader 1") for n in sorted(sheet["image"][:6])]

    sheet["class"] = live.truth[sheet["image"]].to_numpy()
    sheet.loc[0, "class"], sheet.loc[9, "class"] = "artefact", "skip"
    sheet.to_excel(tmp_path / "sheet.xlsx", index=False)
    with pytest.raises(LabelworthError, match=r"--new-classes:\n  artefact$"):
        live.ask("answer", tmp_path / "sheet.xlsx")
    assert "New answers: 5." in live.ask("answer", tmp_path / "sheet.xlsx", "--new-classes")
    assert "New answers: 0." in live.ask("answer", file)
    assert (sheet["image"][0], "artefact", "reader 1") in given(live)[6:]

    live.ask("next", "--count", 100, "--out", tmp_path / "rest.csv")
    assert sorted([*read_table(tmp_path / "rest.csv")["image"], *sheet["image"]]) == sorted(
        live.truth.index
    )


def test_label_studios_tasks_come_back_and_an_experiment_sees_them(live, tmp_path):
    live.run_stages()
    assert "There is no model yet" in (live.folder / "reports" / "index.html").read_text("utf-8")
    file = tmp_path / "tasks.json"
    live.ask("next", "--count", 15, "--out", file, "--copy-images", tmp_path / "copies")
    assert f'<Choice value="{live.classes[0]}" />' in file.with_suffix(".xml").read_text()
    tasks = json.loads(file.read_bytes())
    for task in tasks[1:]:
        name = unquote(task["data"]["image"].partition("?d=")[2])
        assert (tmp_path / "copies" / name).exists()
        result = {"type": "choices", "value": {"choices": [live.truth[name]]}}
        task["annotations"] = [{"completed_by": 7, "result": [result]}]
    file.write_text(json.dumps(tasks))
    assert "New answers: 14." in live.ask("answer", file)
    live.call("git", "config", "user.name", "test")
    live.call("git", "config", "user.email", "test@example.invalid")
    live.call("dvc", "exp", "run", "--temp", "-n", "first")
    (run,) = live.tracked("tags.`dvc.experiment` = 'first'")
    labels = live.lineage(run.info.run_id, "--verify")["labels"]
    assert (labels["train"]["annotators"], labels["test"]["count"]) == ({"7": 11}, 3)


def test_a_sheet_follows_its_images_through_new_names_and_undoes_no_correction(live, tmp_path):
    file, correction = tmp_path / "sheet.csv", tmp_path / "correction.csv"
    live.ask("next", "--count", 10, "--out", file)
    sheet = read_table(file).assign(**{"class": live.classes[0]})
    sheet[:5].to_csv(file, index=False)
    live.ask("answer", file)
    sheet[:1].assign(**{"class": live.classes[1], "annotator": "reader 2"}).to_csv(correction)
    live.ask("answer", correction)
    folder = live.study.data("unlabeled")
    (folder / "images").rename(folder / "first batch")
    sheet.to_csv(file, index=False)
    assert "New answers: 5." in live.ask("answer", file, "--annotator", "reader 1")
    standing = read_answers(live.study)[1]
    assert (len(standing.training), len(standing.test)) == (8, 2)
    assert [a.annotator for a in standing.labels.values() if a.label == live.classes[1]] == [
        "reader 2"
    ]
