"""Labels that do not belong to their images support no conclusion."""

import shutil

import numpy as np

from labelworth.dataset.tables import read_table, write_table

CONCLUSIONS = ("cost at most", "beats", "is worse", "Suspect", "vary by", "Tolerable:", "Harmful:")


def test_shuffled_labels_give_no_conclusion_at_any_tolerance(squares, source, workspace, tmp_path):
    names = squares.images["image"].to_numpy()
    other_names = dict(zip(names, np.roll(names, 2), strict=True))  # of the same shape
    boxes = squares.labels.assign(image=squares.labels["image"].map(other_names))
    write_table(boxes, shutil.copytree(squares.folder, tmp_path / "boxes") / "labels.csv")
    file = shutil.copytree(source / "classification", tmp_path / "classes") / "labels.csv"
    classes = read_table(file)
    classes["class"] = np.random.default_rng(0).permutation(classes["class"].to_numpy())
    write_table(classes, file)
    workspace(tmp_path).ask("init", "study", "--detection", "boxes", "--classification", "classes")
    study = workspace(tmp_path / "study")
    study.set({"noise.alphas": [1.2, 3], "noise.deltas": [], "noise.folds": 3})
    study.set({"noise.probe.steps": 25, "explain.objects": 0, "active.methods": ["default"]})
    study.set({"active.trials": 2, "active.probe.image_size": 56, "active.probe.rounds": 2})
    study.set({"data.group_by": r"\d_\d+\.jpg"})  # enough groups for intervals
    study.run_stages()
    for tolerance in (0.001, 0.05, 0.9):
        study.set({"report.tolerance": tolerance})
        study.run_stages("report")
        assert set(study.report("noise")["verdict"]) == {"", "inconclusive"}
        page = (study.folder / "reports" / "index.html").read_text("utf-8")
        answers = [line for line in page.splitlines() if 'class="answer"' in line]
        assert len(answers) == 4
        assert [line for line in answers if any(text in line for text in CONCLUSIONS)] == []
    for task in ("detection", "classification"):
        assert read_table(study.study.output(task, "audit", "findings.csv")).empty
