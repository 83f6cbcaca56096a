from random import Random

import pytest

import earmark
from earmark.errors import Conflict
from earmark.methods import all_methods
from earmark.services.demo.experiments import CLOSENESS, ensure_demos
from earmark.services.joining import join
from tests.support.api import Experiment


def test_each_demo_gives_its_truth_back_and_says_that_it_is_simulated(client, context, tmp_path):
    demos = ensure_demos(context)
    assert [demo.method.name for demo in demos] == list(all_methods())
    assert [demo.id for demo in ensure_demos(context)] == [demo.id for demo in demos]
    for demo in demos:
        experiment = Experiment(client, demo.id)
        report, truth = experiment.report(), CLOSENESS[demo.method.demo_audio]
        by_mean = [row["system"] for row in sorted(report["systems"], key=lambda row: row["mean"])]
        assert by_mean == sorted(by_mean, key=truth.get, reverse=demo.method.name == "intonation")
        assert all(row["listener"].startswith("simulated-") for row in report["listeners"])
        assert "16 of the 16 listeners are simulated" in experiment.call("GET", "/report.html").text
        for name in ("ratings", "scores"):
            (tmp_path / f"{name}.csv").write_bytes(experiment.call("GET", f"/{name}.csv").content)
        assert earmark.analyze(tmp_path / "ratings.csv", scores=tmp_path / "scores.csv").to_dict() == report


def test_simulated_listeners_cannot_join_a_real_experiment(client, context):
    with pytest.raises(Conflict, match="demos only"):
        join(context, Experiment.opened(client).code, simulated_by=Random())
