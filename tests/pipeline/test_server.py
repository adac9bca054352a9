"""A team's MLflow server, on loopback."""


def test_runs_reach_a_server_also_when_it_was_down(moved, team_server, monkeypatch):
    changes = ["-S", "noise.only_folds=[0]", "-S", "noise.alphas=[2]", "-S", "explain.alphas=[2]"]
    log = moved.call("dvc", "exp", "run", "--temp", "-n", "offline", *changes)
    assert "Training goes on" in log
    assert "Traceback" not in log

    moved.set({"noise.alphas": [3, 4], "noise.only_folds": [0]})
    with team_server() as client:
        monkeypatch.setattr(type(moved), "client", client)
        moved.call("dvc", "repro")
        (late,) = moved.tracked("params.level = '2'")
        (live,) = moved.tracked("params.level = '4'")
        assert late.data.tags["dvc.experiment"] == "offline"
        assert "accurate_map50" in late.data.metrics.keys() & live.data.metrics.keys()
        assert moved.lineage(live.info.run_id)["factors"]["level"] == 4
        assert moved.opens(late)
        assert moved.opens(live)
    sent = {file.name for file in (moved.folder.parent / "server").rglob("*.*")}
    assert "values.csv" in sent
    assert {name for name in sent if name.endswith((".png", ".jpg"))} == {
        "heatmap-without-image.png"
    }
