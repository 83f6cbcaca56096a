from collections import Counter
from itertools import combinations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.methods.running.assignment import assign
from earmark.methods.running.pool import Pool, Tally
from earmark.methods.running.steering import choose_shares
from earmark.methods.running.trials import Item

# Of 40 votes on each pair, those for its first system: a and b are close, and far ahead of c and d.
WINS = {"ab": 21, "ac": 36, "ad": 39, "bc": 35, "bd": 39, "cd": 32}
VOTES = {(*pair, lead): n for pair, won in WINS.items() for lead, n in ((1, won), (-1, 40 - won))}


def pool_of(systems, sentences, *, new="", old_load=0):
    return Pool(
        Tally(Item(pair, f"u{at}"), round=2) if new in pair else Tally(Item(pair, f"u{at}"), old_load)
        for pair in combinations(systems, 2)
        for at in range(sentences)
    )


def deal(pool, listeners, budget):
    rng, hands = Random(0), []
    for _ in range(listeners):
        hands.append(assign(pool, budget=budget, rng=rng))
        for item, side in hands[-1]:
            pool.hand_out(item, side)
    return hands


def shares(votes=VOTES, systems="abcd", goal="best", reference=None, graded=False):
    found = choose_shares(systems, votes, goal=goal, graded=graded, reference=reference)
    return {"".join(pair): count / sum(found.values()) for pair, count in found.items()}


@pytest.mark.parametrize("graded", [False, True])
def test_the_best_is_sought_between_the_leaders(graded):
    assert shares(graded=graded)["ab"] > 0.9


def test_a_ranking_is_sought_between_neighbours():
    found = shares(goal="ranking")
    assert [found["ab"], found["ac"] + found["bc"], found["cd"]] == pytest.approx([1 / 3] * 3, abs=0.02)


def test_the_reference_is_no_candidate_for_the_best():
    assert all("a" not in pair for pair in shares(reference="a"))


def test_a_poor_system_with_few_votes_is_still_asked_about():
    clear = {("a", "b", 1): 300, ("a", "b", -1): 100, ("a", "c", 1): 6}
    assert shares(clear, "abc")["ac"] > 0.5


@pytest.mark.parametrize(
    ("votes", "systems"),
    [
        ({}, "ab"),
        (VOTES, "abcde"),
        ({("a", "b", 1): 9, ("c", "d", 1): 9}, "abcd"),
        ({("a", "b", 1): 5}, "ab"),
    ],
    ids=["no votes", "a system without votes", "groups that never met", "too few"],
)
def test_nothing_is_chosen_until_votes_connect_all_systems(votes, systems):
    assert shares(votes, systems) == {}


def test_votes_follow_the_shares_and_a_tenth_goes_to_the_least_rated():
    pool = pool_of("abcd", 40)
    pool.steer({("a", "b"): 2, ("a", "c"): 1, ("a", "gone"): 5})
    counts = Counter("".join(item.systems) for hand in deal(pool, 20, 30) for item, _ in hand)
    assert counts == {"ab": 360, "ac": 180, "ad": 15, "bc": 15, "bd": 15, "cd": 15}


@given(st.integers(3, 6), st.integers(1, 12), st.integers(2, 40), st.lists(st.integers(1, 50), min_size=1))
def test_steered_hands_are_full_and_sentences_and_sides_stay_even(systems, sentences, budget, weights):
    pool, pairs = pool_of("abcdef"[:systems], sentences), [*combinations("abcdef"[:systems], 2)]
    pool.steer(dict(zip(pairs, weights, strict=False)))
    hands = deal(pool, 8, budget)
    assert {len({item for item, _ in hand}) for hand in hands} == {min(budget, len(pairs) * sentences)}
    assert {len(hand) for hand in hands} == {min(budget, len(pairs) * sentences)}
    drawn = [one for hand in hands for one in hand]
    loads = Counter(item for item, _ in drawn)
    for pair in pairs:
        own = [loads[Item(pair, f"u{at}")] for at in range(sentences)]
        assert max(own) - min(own) <= 1
        assert abs(sum(side for item, side in drawn if item.systems == pair)) <= 1


def test_a_new_system_gets_three_quarters_until_it_has_caught_up():
    hands = deal(pool_of("abcdef", 20, new="c", old_load=1), 14, 40)
    # The old pairs have 200 votes. Each listener adds 30 new and 10 old, so ten listeners make them level.
    assert [sum("c" in item.systems for item, _ in hand) for hand in hands[:10]] == [30] * 10
    assert Counter(item.systems for hand in hands[:10] for item, _ in hand)["a", "c"] == 60
    assert sum("c" in item.systems for item, _ in hands[10]) == 10  # two of each pair, as in any test


def test_a_new_system_gets_most_of_a_test_that_is_small_enough_to_hear_whole():
    (hand,) = deal(pool_of("abcde", 3, new="e", old_load=5), 1, 60)
    assert Counter("e" in item.systems for item, _ in hand) == {True: 12, False: 4}


def test_the_goal_chooses_the_new_systems_rivals():
    pool = pool_of("abcd", 40, new="d", old_load=5)
    pool.steer({("a", "b"): 100, ("a", "d"): 1})
    counts = Counter("".join(item.systems) for item, _ in deal(pool, 1, 40)[0])
    assert counts["ad"] >= 27 and counts["ab"] >= 9 and counts.total() == 40
