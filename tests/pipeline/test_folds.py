"""Images keep their folds as a study's data changes."""

import shutil

import pytest

from labelworth.dataset.tables import read_table, write_table
from labelworth.errors import LabelworthError
from labelworth.sample import write_sample
from labelworth.study import Study
from labelworth.workflows.campaign import read_answers
from labelworth.workflows.part_history import SplitScheme, assign_audit_parts
from labelworth.workflows.split import load_parts


def read_parts(study):
    return load_parts(study.study, "classification").set_index("image")["part"]


def add_patients(study, directory):
    write_sample(directory, bitewings=1, cells=100)
    shutil.copytree(
        directory / "classification", study.study.data("classification"), dirs_exist_ok=True
    )


def test_new_images_move_none_in_a_clone_or_after_the_outputs_are_lost(clone, tmp_path):
    before = read_parts(clone)
    add_patients(clone, tmp_path / "more")
    assert "moved" not in clone.call("dvc", "repro", "split")
    after = read_parts(clone)
    assert (len(after), after[before.index].equals(before)) == (100, True)
    shutil.rmtree(clone.study.output())
    clone.run_stages("read", "split")
    assert read_parts(clone).equals(after)


def test_a_new_seed_or_grouping_is_reported_and_can_be_undone(moved, capsys):
    before = read_parts(moved)
    changes = {
        "active.split_seed": (1, 0, "split_seed"),
        "data.group_by": (r"_\d{3}(\d)\.jpg", None, "the grouping"),
    }
    for key, (value, default, cause) in changes.items():
        moved.set({key: value})
        moved.run_stages("read", "split")
        assert f"images moved to another fold, because {cause} changed" in capsys.readouterr().err
        moved.set({key: default})
        moved.run_stages("read", "split")
        assert read_parts(moved).equals(before)


def test_verify_fails_once_the_groups_have_changed(moved):
    file = moved.study.data("classification") / "labels.csv"
    labels = read_table(file)
    write_table(labels.assign(patient=labels["patient"].str.upper()), file)
    assert moved.lineage("paper-40 trial 0 probe", "--verify")["differences"] == []
    labels.loc[0, "patient"] = "patient001"
    write_table(labels, file)
    with pytest.raises(LabelworthError, match="groups of 40 images have changed"):
        moved.lineage("paper-40 trial 0 probe", "--verify")


def test_a_campaigns_sides_survive_new_names_and_a_lost_state(live):
    def read_sides():
        images = read_answers(live.study)[1].images
        return dict(zip(images.digests, images.tested, strict=True))

    before, directory = read_sides(), live.study.data("unlabeled")
    (directory / "images").rename(directory / "scans")
    assert read_sides() == before
    live.run_stages("campaign")
    shutil.rmtree(live.study.state)  # as in a clone
    assert read_sides() == before


def test_the_audits_folds_are_stable_without_a_split_stage(squares, tmp_path):
    study, scheme = Study(tmp_path, tmp_path), SplitScheme("detection", 3, 0, None)
    before = assign_audit_parts(study, scheme, squares.images[4:])
    assert (assign_audit_parts(study, scheme, squares.images)[4:] == before).all()
