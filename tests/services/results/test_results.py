"""An experiment's report, and `analyze` on its export."""

from random import Random

import pytest

import earmark
from earmark.methods import all_methods
from earmark.services.demo.experiments import open_demo
from earmark.services.demo.simulation import simulate_listener
from earmark.services.listening.joining import join
from earmark.services.results import experiment_report, planning
from tests.support.api import Experiment, Listener, rows_of
from tests.support.reports import assert_analyze_agrees
from tests.support.sounds import corpus, zipped

CLOSENESS = {"reference": 0.95, "alpha": 0.75, "beta": 0.2}
COMMENTS = [
    'clear & natural, a+b@x.org, 好; "quoted"\nsecond line\r\n\n',
    "x\nlistener,system,utterance,rating,score,mos,vote,file,judge\ny",
    "lone\rreturn" + "\x01" * 500,
    "=1+1\t| שלום \x1b$B \u2028",
]


@pytest.fixture
def database_url():
    """The demo's test has the reports on both databases."""


@pytest.fixture
def create(context, tmp_path):
    def made(method, **design):
        (tmp_path / "audio.zip").write_bytes(zipped(corpus(utterances=6)))
        return open_demo(context, tmp_path / "audio.zip", "T", method, design)

    return made


@pytest.fixture
def report_of(context, tmp_path):
    def both_ways(experiment):
        (tmp_path / "ratings.csv").write_bytes(experiment_report.ratings_csv(context, experiment.id).encode())
        (tmp_path / "scores.csv").write_bytes(experiment_report.scores_csv(context, experiment.id).encode())
        report = experiment_report.report(context, experiment.id).to_dict()
        assert_analyze_agrees(report, tmp_path / "ratings.csv", tmp_path / "scores.csv")
        return report

    return both_ways


@pytest.mark.parametrize("method", all_methods())
def test_who_fails_quality_control_is_excluded_with_its_reason(context, create, report_of, tmp_path, method):
    texts = {f"utt{u}": f"this is\u00a0sentence {u}" for u in range(6)}
    experiment, rng = create(method, gold_trials=2, trapping_trials=3, max_trials=8, texts=texts), Random(3)
    for number in range(3):
        simulate_listener(context, experiment, [CLOSENESS], rng, careless=number == 0)
    report = report_of(experiment)
    assert [(one["reason"] or "").startswith("failed ") for one in report["listeners"]] == [
        True,
        False,
        False,
    ]
    assert not report["listeners"][0]["included"]
    assert report["screening"]["rule"].startswith("failed none of the gold and trapping trials (5 each)")
    everyone = earmark.analyze(tmp_path / "ratings.csv", no_screening=True).to_dict()
    assert (everyone["method"], everyone["n_ratings_included"]) == (method, report["n_ratings"])


def test_cmos_has_the_right_sign_in_both_orders(context, create, report_of, tmp_path):
    experiment, rng = create("cmos"), Random(0)
    for _ in range(6):
        simulate_listener(context, experiment, [CLOSENESS], rng)
    report = report_of(experiment)
    # Simulated listeners give 3.6 points for the whole range of closeness.
    assert report["comparisons"][0]["difference"] == pytest.approx(3.6 * 0.55, abs=0.5)
    assert not any("positive" in warning for warning in report["warnings"])
    for first in ("alpha", "beta"):
        (test,) = (
            earmark.analyze(tmp_path / "ratings.csv", where=f"system_a={first}")
            .questions[0]
            .findings.comparisons
        )
        assert (test.a, test.difference > 1) == ("alpha", True)


def test_each_question_gives_its_own_truth_back(context, create, report_of):
    effort = {"name": "effort", "text": "Quel effort\u00a0?", "low": 0, "high": 100, "step": 10}
    experiment, rng = create("mos", questions=[{"name": "natural", "text": "Natural?"}, effort]), Random(0)
    assert [
        one["difference"]
        for one in planning.plan_experiment(context, experiment.id, 0.4).to_dict()["questions"]
    ] == [0.4, 10]
    for _ in range(12):
        simulate_listener(
            context, experiment, [CLOSENESS, {"reference": 0.2, "alpha": 0.4, "beta": 0.7}], rng
        )
    natural, effort = report_of(experiment)["questions"]
    assert [one["mean"] for one in natural["systems"]] == pytest.approx([4, 1.8, 4.7], abs=0.4)
    assert [one["mean"] for one in effort["systems"]] == pytest.approx([40, 70, 20], abs=10)
    assert (natural["higher_is_better"], effort["higher_is_better"]) == (True, None)
    assert "labelled 1 = Bad" in natural["methods_paragraph"]
    assert (
        "“Quel effort ?” and answered on a scale from 0 to 100 in steps of 10" in effort["methods_paragraph"]
    )
    both = rows_of(experiment_report.report_file(context, experiment.id, "systems.csv"))
    alone = rows_of(experiment_report.report_file(context, experiment.id, "effort.systems.csv"))
    assert both[3:] == [{"question": "effort"} | row for row in alone]
    chosen = planning.plan_experiment(context, experiment.id, 12, "effort")
    assert (chosen.question, chosen.difference, chosen.from_pilot, chosen.further) == ("effort", 12, True, [])


@pytest.mark.parametrize("comment", COMMENTS)
def test_a_comment_never_disturbs_reading(client, report_of, comment):
    experiment = Experiment.opened(client, comments=True, practice_trials=0)
    listener = experiment.join()
    for rating in (2, 4):
        assert listener.rate(listener.page()["trials"][0], rating, comment=comment).is_success
    assert report_of(experiment)["n_ratings"] == 2
    unchanged = experiment.table("ratings")[0]["comment"].removeprefix("'") == comment
    assert unchanged == (comment in COMMENTS[:2])  # the others hold control characters


def test_who_was_stopped_before_rating_is_in_the_methods(client, context, create, report_of):
    experiment = create("mos", headphone_check=True)
    simulate_listener(context, experiment, [CLOSENESS], Random(0))
    deaf = Listener(client, join(context, experiment.code, simulated_by=Random(0)))
    assert len(deaf.answer()) == 6
    said = report_of(experiment)["methods_paragraph"]
    assert (
        "stopped 1 more before their first rating. Listeners were kept who passed a headphone check" in said
    )


def test_the_export_states_that_narrow_ranges_are_dropped(context, create, report_of):
    experiment = create("intonation", drop_narrow_range=True)
    simulate_listener(context, experiment, [CLOSENESS], Random(0))
    assert "among them 4" in report_of(experiment)["screening"]["rule"]
