from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from benchmarks.verdicts.crowd import Run, Setting
from benchmarks.verdicts.outcomes import measure
from earmark.methods import find_method
from earmark.methods.analysing.findings import Procedure, Rating
from earmark.methods.analysing.ranks import rank_systems
from earmark.methods.analysing.standings import NOT_TRANSITIVE
from earmark.methods.analysing.stopping import Ending, ending
from earmark.report.ingest.ratings import Intake

PREFERENCE = find_method("preference")


def votes(wins, *, round=1):
    """`wins`: for each pair, in how many of 100 trials its first system is chosen."""
    rng, cells = np.random.default_rng(0), [*product(range(10), range(10))]
    return [
        Rating(f"L{round}.{who}", tuple(pair), f"u{said}", 1 if turn < won else -1, round=round)
        for pair, won in wins.items()
        for (who, said), turn in zip(cells, rng.permutation(100), strict=True)
    ]


def analyse(ratings, facts=None, **options):
    intake = Intake.of(PREFERENCE, Procedure((-1, 1), **options), ratings, **(facts or {}))
    return PREFERENCE.analyse(intake.kept(), intake.procedure), intake.ratings, intake.procedure


def table(ranks):
    return [(one.system, one.rank, one.rank_low, one.rank_high, one.tier) for one in ranks]


def test_a_tier_ends_only_where_its_first_beats_all_that_follow():
    wins = {("a", "b"), ("a", "d"), ("a", "e"), ("b", "e")}  # c is too uncertain to be beaten
    assert table(rank_systems({"a": 5, "b": 4, "c": 3, "d": 2, "e": 2}, wins)) == [
        ("a", 1, 1, 2, 1),
        ("b", 2, 2, 4, 1),
        ("c", 3, 1, 5, 1),
        ("d", 4, 2, 5, 2),
        ("e", 4, 3, 5, 2),
    ]


def test_without_a_test_a_rank_has_no_interval():
    assert table(rank_systems({"a": 2, "b": 1}, None)) == [
        ("a", 1, None, None, None),
        ("b", 2, None, None, None),
    ]


def test_a_system_that_met_only_strong_rivals_is_not_ranked_by_its_raw_votes():
    """b lost more votes than it won, and c won more than it lost, but b beat c."""
    findings, *_ = analyse(votes({"ab": 90, "bc": 75, "cd": 90}))
    assert table(findings.ranking) == [(system, n, n, n, n) for n, system in enumerate("abcd", 1)]
    # Odds of 9, 3 and 9 multiply along the chain.
    assert {(c.a, c.b): c.difference for c in findings.comparisons}["a", "c"] == pytest.approx(26 / 28)
    against_all = [(-8 / 10 + 2 / 4 + 26 / 28) / 3, (-26 / 28 - 2 / 4 + 8 / 10) / 3]
    assert [one.mean for one in findings.systems[1:3]] == pytest.approx(against_all, abs=1e-6)
    for_metrics = [one.value for one in findings.judged if one.utterance is None]
    assert for_metrics[1:3] == pytest.approx(against_all, abs=1e-6)
    assert [(p.a, p.b, p.difference) for p in findings.preferences] == [
        ("a", "b", 0.8),
        ("b", "c", 0.5),
        ("c", "d", 0.8),
    ]


def test_a_circle_falls_back_to_each_pairs_own_votes():
    findings, *_ = analyse(votes({"ab": 85, "bc": 85, "ac": 15}))
    assert (findings.joint_model.used, findings.joint_model.reason) == (False, NOT_TRANSITIVE)
    assert findings.wins() == {("a", "b"), ("b", "c"), ("c", "a")}
    assert [(one.rank, one.tier) for one in findings.ranking] == [(1, 1)] * 3


def test_groups_that_never_met_are_not_ranked_against_each_other():
    findings, *_ = analyse(votes({"ab": 85, "cd": 75}))
    assert not findings.joint_model.used
    assert findings.wins() == {("a", "b"), ("c", "d")}
    assert [(one.rank_low, one.rank_high) for one in findings.ranking] == [(1, 3), (1, 3), (2, 4), (2, 4)]


@pytest.mark.parametrize("uneven", [{"goal": "best"}, {}])
def test_friedmans_test_is_not_made_where_systems_met_different_rivals(uneven):
    findings, *_ = analyse(votes({"ab": 70}) + votes({"ac": 70}, round=1 if uneven else 2), **uneven)
    assert (findings.friedman.p, findings.post_hoc) == (None, ())


@pytest.mark.parametrize(
    ("budget", "threshold"), [(1000, 0.0033), (500, 0.0033), (250, 0.0075), (100, 0.031)]
)
def test_a_look_has_its_own_threshold_and_a_wider_interval(budget, threshold):
    (fixed,) = analyse(votes({"ab": 75}))[0].comparisons
    (looked,) = analyse(votes({"ab": 75}), budget=budget, looks=5)[0].comparisons
    assert (looked.p, looked.significant) == (fixed.p, fixed.p < threshold)
    assert looked.p_adjusted == pytest.approx(fixed.p * 0.05 / threshold)
    assert (looked.ci_low > 0) == looked.significant and looked.ci_high > fixed.ci_high


def test_only_the_latest_rounds_finished_and_passed_listeners_spend_the_budget():
    facts = {"unfinished": {"L2.0"}, "faults": {"L2.1": "too fast", "L1.2": "too fast"}}
    *_, procedure = analyse(votes({"ab": 65}) + votes({"ac": 50}, round=2), facts, budget=100, looks=5)
    assert (procedure.round, procedure.look) == (2, 4)


@pytest.mark.parametrize(
    ("wins", "options", "expected"),
    [
        ({"ab": 95}, {"budget": 600}, None),  # before the first look
        ({"ab": 95}, {"budget": 500}, Ending.ANSWERED),
        ({"ab": 50}, {"budget": 500}, None),
        ({"ab": 50}, {"budget": 125}, Ending.HOPELESS),
        ({"ab": 61}, {"budget": 125}, None),
        ({"ab": 55}, {"budget": 100}, Ending.SPENT),
        ({"ab": 90, "ac": 92, "bc": 58}, {"budget": 1000}, None),
        ({"ab": 90, "ac": 92, "bc": 58}, {"budget": 1000, "goal": "best"}, Ending.ANSWERED),
        ({"ab": 90, "ac": 92, "bc": 58}, {"budget": 1000, "goal": "best", "reference": "a"}, None),
    ],
)
def test_when_a_test_ends(wins, options, expected):
    assert ending(*analyse(votes(wins), looks=5, **options)) == expected


def test_a_later_round_asks_only_about_the_new_system():
    ratings = votes({"ab": 57}) + votes({"ac": 92, "bc": 90}, round=2)
    assert ending(*analyse(ratings, budget=1000, looks=5)) == Ending.ANSWERED
    assert ending(*analyse([replace(one, round=1) for one in ratings], budget=1000, looks=5)) is None


def test_twelve_systems_and_600_votes_give_many_verdicts():
    outcome = measure(Setting(tuple(np.linspace(2.2, 0, 12))), 9)
    assert outcome.separated >= 24 and outcome.separated_alone <= 2
    assert outcome.differences_held > 0.9


def test_a_test_that_chooses_stops_and_grows():
    rules = {"goal": "best", "stop_early": True}
    run = Run(Setting((1.5, 0.3, 0, 0, 2.6), budget=1200, added=1, settings=rules), seed=0)
    assert [report.ranking[0].system for report in run.reports] == ["s1", "s5"]
    assert run.ending == Ending.ANSWERED and max(run.spent) < 1200
    assert {frozenset((c.a, c.b)) for c in run.reports[1].comparisons} == {
        *map(frozenset, combinations(run.setting.truth, 2))
    }
