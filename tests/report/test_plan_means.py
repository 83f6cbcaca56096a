"""What a plan says of minutes, money and stopping early, and what it takes from a paired pilot."""

from itertools import combinations
from random import Random

import numpy as np
import pytest

from benchmarks.planned_tests import Scene
from benchmarks.planning import before_any_rating
from earmark.errors import BadInput
from earmark.offline.planning import plan
from earmark.report.power.plan_text import plan_sentences, plan_table
from earmark.stats.components import Spread
from earmark.stats.looks import THRESHOLDS
from earmark.stats.power import Coverage, PlannedTest


def test_minutes_buy_listeners_and_say_what_they_find():
    """A listener takes 2 minutes, and 60 + 2 trials of 6 + 5 s: 802 s. 600 minutes are enough for 44."""
    made = plan(minutes=600, systems=4, sentences=50, pay=12)
    size = made.size
    assert (size.listeners, size.ratings) == (44, 44 * 60)
    assert (size.minutes, size.cost) == pytest.approx((44 * 802 / 60, 44 * 802 / 3600 * 12))
    assert (made.difference, size.power) == pytest.approx((size.detectable, 0.8))
    assert plan(difference=size.detectable + 1e-6, systems=4, sentences=50).size.listeners == 44
    first, second, *_ = plan_sentences(made)
    assert first.startswith("With 600 listener-minutes, the smallest difference among 4 systems")
    assert "At 12 an hour that costs 118, and a platform's fee comes on top" in second


def test_with_a_difference_too_it_says_how_often_and_what_would_do():
    made = plan(minutes=200, difference=0.3, systems=4, sentences=100)
    assert made.size == plan(listeners=14, difference=0.3, systems=4, sentences=100).size
    assert made.needed == plan(difference=0.3, systems=4, sentences=100).size
    assert plan_sentences(made)[2].startswith(f"A difference of 0.3 is found {100 * made.size.power:.0f} %")


def test_free_sentences_stop_where_more_would_hardly_help():
    made, most = plan(minutes=600), plan(minutes=600, sentences=1000)
    assert made.size.sentences < 1000
    assert 1 < made.size.detectable / most.size.detectable <= 1.05
    assert plan_table(made).headings[-1] == "Difference found"


@pytest.mark.parametrize(
    ("method", "seconds"),
    [
        ("mos", 3 + 5),
        ("cmos", 6 + 5),
        ("abx", 9 + 5),
        ("mushra", 3 + 3 / 4 + 5),
        ("transcription", 3 + 6 + 5),
    ],
)
def test_a_trial_takes_its_clips_and_an_answer(method, seconds):
    made = plan(method=method, systems=4, clip_seconds=3, listeners=9, sentences=9)
    assert made.timing.trial_seconds == seconds


def test_a_pilot_gives_its_measured_time_without_the_breaks(write):
    rng = Random(0)
    rows = [[who, s, said, rng.randint(1, 5), 8] for who in range(5) for s in "xy" for said in range(4)]
    rows[0][-1] = 3600  # counts as five times the median
    pilot = write("p.csv", [["listener,system,utterance,rating,seconds"], *rows])
    sized = {"pilot": pilot, "listeners": 9, "sentences": 9}
    assert plan(**sized).timing.trial_seconds == pytest.approx((39 * 8 + 40) / 40)
    assert plan(**sized, clip_seconds=2).timing.trial_seconds == 7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"minutes": 600, "listeners": 20}, "--minutes or --listeners"),
        ({"minutes": 10}, "too few for two listeners"),
        ({"minutes": float("nan")}, "minutes"),
        ({"pay": -5}, "pay"),
        ({"clip_seconds": 4000}, "clip_seconds"),
    ],
)
def test_silly_means_are_named(options, cause):
    with pytest.raises(BadInput, match=cause):
        plan(**options)


def test_stopping_early_takes_a_larger_budget():
    fixed, looking = (plan(method="cmos", sentences=200, stop_early=stop) for stop in (False, True))
    # ((2.157 + 0.842) / (1.96 + 0.842))² is 1.146, and the sentences' part does not shrink.
    assert 1.1 < looking.size.ratings / fixed.size.ratings < 1.25
    assert ([one.difference for one in looking.spent], fixed.spent) == (pytest.approx([0.3, 0.45, 0.6]), [])


@pytest.mark.parametrize("z", [2, 3, 4.5])
def test_the_share_spent_is_that_of_a_random_walk(z):
    walks = np.random.default_rng(1).normal(z / 5**0.5, 1, (20_000, 5)).cumsum(axis=1) / np.sqrt(
        [1, 2, 3, 4, 5]
    )
    stops = walks > [2.938, 2.674, 2.445, 2.282, -np.inf]  # the normal quantiles of the thresholds
    test = PlannedTest(Spread(listener=1, sentence=0, noise=0), arms=1, pairs=1, alpha=THRESHOLDS[-1])
    share = test.share_spent(z / 100, 10_000, Coverage(50, heard=50))
    assert share == pytest.approx((stops.argmax(axis=1) + 1).mean() / 5, abs=0.01)


def test_a_plan_through_an_anchor_reaches_its_power():
    outcome = before_any_rating(Scene("cmos", 4, 20, 1, {"anchor": "s3", "max_trials": 12}), 100)
    assert 0.7 <= outcome.reached <= 0.94


def test_tastes_are_measured_though_nobody_judged_a_pair_twice():
    scene = Scene("cmos", 12, 40, 0.5, spread={"listener": 0.7, "sentence": 0.1, "noise": 0.7})
    made = scene.plan(scene.ratings(scene.deal(20, Random(0)), np.random.default_rng(0)))
    spread = made.spread
    assert (spread.listener, spread.sentence, spread.noise) == pytest.approx((0.7, 0.1, 0.7), abs=0.12)
    assert (made.now.listeners, made.now.sentences, made.notes) == (20, 40, [])


def votes(write, chance_of_first, times=lambda pair: 1):
    rng = Random(0)
    rows = [
        (who, *pair, said, "a" if rng.random() < chance_of_first(pair) else "b")
        for who in range(12)
        for pair in combinations("wxyz", 2)
        for said in rng.sample(range(30), 3 * times(pair))
    ]
    return write("p.csv", [["listener,system_a,system_b,utterance,rating"], *rows])


def test_a_circular_pilot_is_planned_on_each_pairs_own_votes(write):
    even = plan(pilot=votes(write, lambda _: 0.5), sentences=200)
    circle = plan(pilot=votes(write, lambda pair: 0.1 if pair == ("w", "z") else 0.9), sentences=200)
    assert "each pair's own answers" in circle.notes[0]
    assert circle.size.listeners > 1.2 * even.size.listeners


def test_an_uneven_pilot_stands_as_its_neglected_pairs_do(write):
    even = plan(pilot=votes(write, lambda _: 0.5, lambda _: 2), sentences=200)
    steered = plan(
        pilot=votes(write, lambda _: 0.5, lambda pair: 7 if pair == ("w", "x") else 1), sentences=200
    )
    assert steered.now.detectable > 1.1 * even.now.detectable


def test_of_a_pilots_rounds_the_latest_with_enough_listeners_counts(write):
    rng = Random(0)
    rows = [
        (f"L{number}-{who}", system, said, rng.randint(1, 5), number, "mos")
        for number, listeners in ((1, 15), (2, 12), (3, 4))
        for who in range(listeners)
        for system in "xy"
        for said in range(10)
    ]
    pilot = write("p.csv", [["listener,system,utterance,rating,round,test_method"], *rows])
    made = plan(pilot=pilot, listeners=9, sentences=9)
    assert (made.now.listeners, made.further) == (12, [])
