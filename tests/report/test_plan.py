import numpy as np
import pytest

from benchmarks.planned_tests import Scene
from benchmarks.planning import NO_ANCHORS, UNRATED, before_any_rating
from benchmarks.simulation import SPREADS, Layout, as_csv, ratings
from earmark.errors import BadInput
from earmark.methods import all_methods
from earmark.offline.planning import plan
from earmark.report.power.plan_text import plan_sentences

PICKY_LISTENERS = SPREADS | {"taste": 0.5, "stimulus": 0.15}
UNEVEN_SENTENCES = SPREADS | {"taste": 0.1, "stimulus": 0.5}
SHORT = {"max_trials": 18}
SCENES = {
    "mos": Scene("mos", 2, 12, 0.7, SHORT | UNRATED),
    "dmos": Scene("dmos", 3, 20, 0.8, SHORT | UNRATED),
    "similarity": Scene("similarity", 2, 8, 0.7, SHORT | UNRATED),
    "intonation": Scene("intonation", 2, 12, 0.8, {"max_trials": 30}),
    "mushra": Scene("mushra", 4, 20, 20, {"sentences": 3} | NO_ANCHORS),
    "cmos": Scene("cmos", 3, 20, 0.8, SHORT),
    "preference": Scene("preference", 2, 12, 0.4),
    "abx": Scene("abx", 2, 20, 0.45, SHORT | {"task": "discrimination"}),
    "transcription": Scene("transcription", 2, 16, 16, UNRATED),
}


@pytest.mark.parametrize("method", all_methods())
def test_a_plan_for_80_percent_reaches_about_that(method):
    """In 100 simulated tests, 80 % comes out between 70 and 90. Pairs that plainly differ add to it."""
    outcome = before_any_rating(SCENES[method], 100)
    assert outcome.difference == pytest.approx(SCENES[method].difference, rel=0.1)
    assert 0.8 <= outcome.promised <= 0.85
    assert 0.7 <= outcome.reached <= 0.94


def test_votes_on_lopsided_pairs_do_not_make_a_close_pair_look_easy(write):
    rng = np.random.default_rng(0)
    rows = [
        (who, "x", "y", said, "b" if rng.random() < 0.03 else "a") for who in range(20) for said in range(20)
    ]
    made = plan(
        pilot=write("p.csv", [["listener,system_a,system_b,utterance,rating"], *rows]), difference=0.3
    )
    assert np.hypot.reduce([made.spread.listener, made.spread.sentence, made.spread.noise]) == pytest.approx(
        (0.65 * 0.35 * 4) ** 0.5
    )


def test_no_listener_gets_more_than_a_person_can_do():
    assert plan(systems=18).size.trials == 54
    made = plan(systems=18, trials=3000)
    assert max(size.trials for size in (made.size, *made.alternatives)) == 360
    assert "3,000 trials are more than a person can do" in made.notes[0]


@pytest.mark.parametrize(
    ("spreads", "advice"), [(PICKY_LISTENERS, "listeners"), (UNEVEN_SENTENCES, "sentences")]
)
def test_a_pilot_shows_what_would_help(tmp_path, spreads, advice):
    (tmp_path / "pilot.csv").write_text(
        as_csv(*ratings(Layout("crossed", 20, 20, 3), np.random.default_rng(0), spreads))
    )
    made = plan(pilot=tmp_path / "pilot.csv", sentences=200)
    assert (made.systems, made.now.listeners, made.now.sentences) == (3, 20, 20)
    assert f"More {advice} would help more" in " ".join(plan_sentences(made))


def test_no_number_of_listeners_makes_up_for_too_few_sentences():
    made = plan(difference=0.2, sentences=6)
    assert made.to_dict()["listeners"] is None
    assert plan_sentences(made)[0].startswith("With 6 sentences, not even 5,000 listeners")


def test_the_scale_stretches_the_typical_spread():
    assert (
        plan(scale="0-100", difference=7.5, sentences=30).size.listeners
        == plan(difference=0.3, sentences=30).size.listeners
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"power": 80}, "power"),
        ({"difference": 0}, "difference"),
        ({"difference": 8}, "must be below 4"),
        ({"method": "mushra", "systems": 13}, "at most 12"),
    ],
)
def test_an_impossible_goal_is_named(options, cause):
    with pytest.raises(BadInput, match=cause):
        plan(**options)


def test_against_an_anchor_the_other_systems_are_compared_through_it():
    every_pair, anchored = (
        plan(method="cmos", systems=5, sentences=40, anchor=name) for name in (None, "gt")
    )
    assert (every_pair.pairs, anchored.pairs) == (10, 10)
    assert anchored.size.listeners > every_pair.size.listeners
    assert ("a system and the anchor" in anchored.notes[0], every_pair.notes) == (True, [])
