"""Every way of running a DVC experiment."""

ONE_FOLD = ["-S", "noise.only_folds=[0]", "-S", "explain.objects=0"]


def test_all_kinds_of_experiment_reach_the_one_store_and_keep_their_lineage(moved):
    alphas = {"here": 2, "temp": 4, "first": 5, "second": 6}
    ways = {"temp": ["--temp"], "first": ["--queue"], "second": ["--queue"], "here": []}
    for name, way in ways.items():
        changes = [*ONE_FOLD, "-S", f"noise.alphas=[{alphas[name]}, 7]"]
        moved.call("dvc", "exp", "run", *way, "-n", name, *changes)
        if name == "second":
            moved.call("dvc", "exp", "run", "--run-all", "--jobs", "2")
    moved.call("git", "checkout", ".")
    moved.call("dvc", "checkout", "--force")

    for name, alpha in alphas.items():
        (run,) = moved.tracked(f"params.level = '{alpha}'")
        assert (run.data.tags["dvc.experiment"], run.info.status) == (name, "FINISHED")
        assert "accurate_map50" in run.data.metrics
        account = moved.lineage(run.info.run_id, "--verify")
        assert (account["described_from"]["experiment"], account["differences"]) == (name, [])
    (shared,) = moved.tracked("params.level = '7'")
    assert sorted(shared.data.tags["dvc.experiments"].split()) == sorted(alphas)
    assert moved.opens(shared)
    trained = moved.trained()
    moved.call("dvc", "exp", "remove", "temp")
    moved.ask("gc", "--yes")
    assert len(trained - moved.trained()) == 1
