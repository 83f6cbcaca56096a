from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import Conflict
from earmark.methods import find_method
from earmark.methods.running.assignment import assign
from earmark.methods.running.pool import Pool
from earmark.methods.running.ranking import Ranking, shuffled
from earmark.methods.running.trials import Grid, Item


def items(method_name, systems, utterances, **settings):
    method = find_method(method_name)
    names = frozenset(f"u{u}" for u in range(utterances))
    grid = Grid(dict.fromkeys(["reference", *(f"s{s}" for s in range(systems))], names), "reference")
    return method.items(grid, method.design(**settings))


def spread(counts):
    return max(counts) - min(counts)


@given(
    st.sampled_from(["mos", "preference", "intonation"]),
    st.integers(1, 6),
    st.integers(1, 15),
    st.integers(2, 60),
)
def test_shares_are_equal_and_coverage_is_even(method, systems, utterances, budget):
    pool = items(method, systems, utterances, max_trials=budget)
    real = [item for item in pool if not item.control]
    load, lean, rng, ranked = Counter(), Counter(), Random(0), Pool.unrated(pool)
    for _ in range(12):
        drawn = assign(ranked, budget=budget, rng=rng)
        own = [item for item, _ in drawn]
        assert len(set(own)) == len(own) <= budget
        assert len(own) == len(pool) or len(pool) > budget
        assert set(pool) - set(real) <= set(own)
        assert spread(Counter(item.systems for item in own if not item.control).values()) == 0
        for systems_heard in {item.systems for item in own}:
            assert (
                abs(sum(side for item, side in drawn if item.systems == systems_heard and not item.control))
                <= 1
            )
        for item, side in drawn:
            ranked.hand_out(item, side)
            load[item] += 1
            lean[item] += side
        assert spread([load[item] for item in real]) <= 1
    assert len(pool) > budget or all(lean[item] == 0 for item in real)


@pytest.mark.parametrize(
    ("systems", "utterances", "controls"), [(4, 5, 4), (1, 20, 4), (4, 45, 10), (10, 1, 2), (1, 1, 1)]
)
def test_one_pair_in_six_is_a_control(systems, utterances, controls):
    assert len({item for item in items("intonation", systems, utterances) if item.control}) == controls


def test_too_many_pairs_are_refused_before_they_are_made():
    with pytest.raises(Conflict, match="24,950,000 pairs"):
        items("preference", 500, 200)


def test_the_reference_joins_preference_pairs_only_if_it_must():
    assert {item.systems for item in items("preference", 2, 1)} == {("s0", "s1")}
    assert {item.systems for item in items("preference", 1, 1)} == {("reference", "s0")}
    assert len(items("preference", 2, 1, include_reference=True)) == 3


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 3))))
def test_a_ranking_stays_in_order(moves):
    ranks = dict.fromkeys(range(8), 0)
    ranking = Ranking(ranks.items())
    for member, rank in moves:
        ranking.move(member, rank)
        ranks[member] = rank
    order = list(ranking.lowest_first(Random(0)))
    assert sorted(order) == list(ranks) and [ranks[own] for own in order] == sorted(ranks.values())


def test_every_order_is_as_likely():
    rng = Random(0)
    counts = Counter("".join(shuffled("abc", rng)) for _ in range(6000))
    assert len(counts) == 6 and all(900 < count < 1100 for count in counts.values())  # 1,000, give or take 29


@pytest.mark.parametrize(("name", "widest"), [("mushra", 1), ("transcription", 2)])
@pytest.mark.parametrize(("utterances", "budget"), [(12, 12), (50, 12), (200, 8)])
def test_whole_sentences_and_single_ones_are_spread_evenly(name, widest, utterances, budget):
    method, rng = find_method(name), Random(0)
    every = [Item((f"s{s}",), f"u{u}") for s in range(4) for u in range(utterances)]
    pool, load = Pool.unrated(every), Counter(dict.fromkeys(every, 0))
    for _ in range(120):
        drawn = [own for block in method.draw(pool, method.design(max_trials=budget), rng) for own in block]
        assert len(drawn) == budget
        for item, side in drawn:
            pool.hand_out(item, side)
            load[item] += 1
    assert spread(load.values()) <= widest


def test_spare_sentences_are_unheard_and_else_not_wholly_heard():
    every = [Item((system,), said) for said in "abc" for system in "xy"]
    pool, scored = Pool.unrated(every), every[:3]
    for seed in range(10):
        assert "".join(item.utterance for item in pool.spare(scored, 3, Random(seed))) == "ccbbaa"
