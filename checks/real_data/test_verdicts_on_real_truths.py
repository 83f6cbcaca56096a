"""Short runs of benchmarks/verdicts, with limits that allow for their few runs."""

from dataclasses import replace

import pytest

from benchmarks.verdicts.__main__ import BEST, SPREAD_EVENLY, STOP, Truths
from benchmarks.verdicts.crowd import Setting
from benchmarks.verdicts.outcomes import measure


@pytest.fixture(scope="module")
def truths(data):
    return Truths.read(data / "ratings")


def test_600_votes_separate_24_of_66_pairs():
    found = measure(Setting(SPREAD_EVENLY), runs=15)
    assert found.separated >= 24 and found.separated_alone == 0


def test_intervals_hold_for_the_far_apart_systems_of_vcc_2020(truths):
    assert 0.93 <= measure(Setting(truths.vcc, budget=2400), runs=10).differences_held <= 0.98


def test_choosing_finds_the_winner_of_blizzard_more_often(truths):
    even = Setting(truths.blizzard, sentences=100)
    assert measure(replace(even, settings=BEST), runs=30).winner > measure(even, runs=30).winner


def test_a_clear_new_winner_gets_the_votes_and_ends_its_round_early(truths):
    setting = Setting((*truths.blizzard[:4], max(truths.blizzard)), settings=BEST | STOP, added=1)
    found = measure(setting, runs=10)
    assert found.winner_shown == 1 and found.for_the_new > 0.7 and found.spent < 0.7
