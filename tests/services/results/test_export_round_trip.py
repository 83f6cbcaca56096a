"""The service builds its report from typed records, and `analyze` gives the same from the exported text."""

from random import Random

import pandas as pd
import pytest

import earmark
from earmark.formats.tables.table import Table
from earmark.methods import all_methods
from earmark.services.demo.experiments import open_demo
from earmark.services.demo.simulation import simulate_listener
from earmark.services.results import experiment_report
from tests.support.api import Experiment
from tests.support.reports import assert_analyze_agrees
from tests.support.sounds import corpus, zipped
from tests.support.working import score_here

CLOSENESS = {"reference": 0.95, "run_1000": 0.2, "run_2000": 0.75}
# In another table, each of these would be a rating, a listener, a question, a metric or a doubt.
TRAPS = ("rating", "score", "worker", "question", "control", "expectedRating", "pesq", "duration", "note")
UTTERANCES = f"utterance,text,speaker,{','.join(TRAPS)}\n" + "".join(
    f"utt{u},this is\u00a0sentence {u},{19 + u % 2}{f',{u + 1}' * len(TRAPS)}\n" for u in range(4)
)
TESTS = [*((method, {}) for method in all_methods()), ("abx", {"task": "discrimination"})]


@pytest.fixture
def database_url():
    """The demo's test has the reports on both databases."""


@pytest.fixture
def exported(context, client, tmp_path):
    def run(method, **settings):
        files = corpus(CLOSENESS, 4) | {"utterances.csv": UTTERANCES.encode()}
        (tmp_path / "audio.zip").write_bytes(zipped(files))
        settings["groups"] = {"run_1000": "runs", "run_2000": "runs"}
        made, rng = open_demo(context, tmp_path / "audio.zip", "T", method, settings), Random(0)
        for _ in range(4):
            simulate_listener(context, made, [CLOSENESS], rng)
        experiment = Experiment(client, made.id)
        assert experiment.call("PATCH", "/scoring", json={"metrics": ["mcd", "duration"]}).is_success
        score_here(context, experiment)
        for name in ("ratings", "scores"):
            (tmp_path / f"{name}.csv").write_bytes(
                getattr(experiment_report, f"{name}_csv")(context, made.id).encode()
            )
        return made.id

    return run


@pytest.mark.parametrize(("method", "settings"), TESTS)
def test_the_export_gives_the_same_report(context, exported, tmp_path, monkeypatch, method, settings):
    experiment_id = exported(method, **settings)
    with monkeypatch.context() as patch:
        patch.setattr(Table, "__init__", lambda *_, **__: pytest.fail("the report went through a table"))
        report = experiment_report.report(context, experiment_id).to_dict()
    assert_analyze_agrees(report, tmp_path / "ratings.csv", tmp_path / "scores.csv")
    assert {c["metric"] for c in report["correlations"] if c["n"]} == {"mcd", "duration"}
    assert report["steps"] == {"run_1000": 1000, "run_2000": 2000}
    assert report["utterances"][1] == {"utterance": "utt1", "speaker": "20", "text": "this is sentence 1"} | {
        name.lower(): "2" for name in TRAPS
    }
    assert not [row for row in report["unjoined"] if row["name"].startswith("reference/")]


def test_the_users_columns_survive_pandas_and_can_choose_rows(exported, tmp_path):
    exported("mos")
    ratings = pd.read_csv(tmp_path / "ratings.csv")
    assert list(ratings.columns[:4]) == ["listener", "system", "utterance", "rating"]
    assert set(ratings[ratings.utterance == "utt1"].meta_rating) == {2}
    report = earmark.analyze(ratings.sort_index(axis=1))
    means = ratings.groupby("system").rating.mean().to_dict()
    assert {one.system: one.mean for one in report.questions[0].findings.systems} == pytest.approx(means)
    assert (report.questions[0].correlations, report.questions[0].metadata.steps["run_2000"]) == ([], 2000)
    assert list(earmark.analyze(ratings, where="speaker=20").questions[0].metadata.utterances) == [
        "utt1",
        "utt3",
    ]
    by_speaker = (
        earmark.analyze(ratings, scores=tmp_path / "scores.csv", group="speaker").questions[0].correlations
    )
    assert {c.group for c in by_speaker} == {None, "19", "20"}
