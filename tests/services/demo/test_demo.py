from itertools import combinations
from random import Random

import pytest

from earmark.errors import Conflict
from earmark.methods import all_methods
from earmark.services.demo.experiments import CLOSENESS, ensure_demos
from earmark.services.listening.joining import join
from tests.support.api import Experiment
from tests.support.reports import assert_analyze_agrees

ANCHORS = {"anchor35": 0.25 / 0.95, "anchor70": 0.675 / 0.95}  # where simulated listeners put them
CLOSE_CALL = 0.13  # of the truth's range: six sentences cannot order systems that are nearer


def test_each_demo_gives_its_truth_back_and_says_that_it_is_simulated(
    client, context, tmp_path, database_url
):
    study, *demos = ensure_demos(context)
    assert [demo.method.name for demo in demos] == list(all_methods())
    assert [demo.id for demo in ensure_demos(context)] == [demo.id for demo in (study, *demos)]
    results = Experiment(client, study.id).report()["results"]
    best = {(row["measure"], row["system"]) for row in results if row["best"]}
    close_call = {("CMOS", "smoothed")}  # on six sentences
    assert best - close_call == {(measure, "vocoded") for measure in ("MOS", "SMOS", "CMOS")}
    for demo in demos:
        experiment = Experiment(client, demo.id)
        report, truth = experiment.report(), CLOSENESS[demo.method.demo_audio] | ANCHORS
        sign = 1 if report["higher_is_better"] else -1
        by_mean = [row["system"] for row in sorted(report["systems"], key=lambda row: sign * row["mean"])]
        for worse, better in combinations(by_mean, 2):
            assert truth[better] > truth[worse] - CLOSE_CALL, demo.method.name
        found = [test for test in report["comparisons"] if test["significant"]]
        assert len(found) >= len(report["comparisons"]) / 2, demo.method.name
        assert all(sign * test["difference"] * (truth[test["a"]] - truth[test["b"]]) > 0 for test in found)
        assert all(row["listener"].startswith("simulated-") for row in report["listeners"])
        if database_url is None:  # plots are slow, and the same on either database
            assert "listeners are simulated" in experiment.call("GET", "/report.html").text
        for name in ("ratings", "scores"):
            (tmp_path / f"{name}.csv").write_bytes(experiment.call("GET", f"/{name}.csv").content)
        assert_analyze_agrees(report, tmp_path / "ratings.csv", tmp_path / "scores.csv")


def test_simulated_listeners_cannot_join_a_real_experiment(client, context):
    with pytest.raises(Conflict, match="demos only"):
        join(context, Experiment.opened(client).code, simulated_by=Random())
