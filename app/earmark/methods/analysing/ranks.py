"""A ranking that says no more than the verdicts do."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Rank:
    system: str
    rank: int  # 1 is the best. Systems with the same figure share one
    rank_low: int | None  # the best rank that it may truly have. These are missing if no pair was tested
    rank_high: int | None
    tier: int | None  # the first system of a tier beats every system of the later tiers


def rank_systems(figures: Mapping[str, float], wins: Collection[tuple[str, str]] | None) -> list[Rank]:
    """`figures` has the best first. If every verdict in `wins` is right, all the intervals hold at once.

    >>> ranks = rank_systems({"a": 4, "b": 3, "c": 2}, {("a", "c")})
    >>> [(one.rank_low, one.rank_high, one.tier) for one in ranks]
    [(1, 2, 1), (1, 3, 1), (2, 3, 2)]
    """
    order, values = list(figures), list(figures.values())
    places = {system: values.index(figures[system]) + 1 for system in order}
    if wins is None:
        return [Rank(system, places[system], None, None, None) for system in order]
    beats, beaten_by = Counter(better for better, _ in wins), Counter(worse for _, worse in wins)
    ranks, tier, leader = [], 1, order[0]
    for at, system in enumerate(order):
        if all((leader, lower) in wins for lower in order[at:]):
            tier, leader = tier + 1, system
        # Verdicts that go round in a circle can leave the rank outside of what they allow.
        place = places[system]
        low, high = min(1 + beaten_by[system], place), max(len(order) - beats[system], place)
        ranks.append(Rank(system, place, low, high, tier))
    return ranks
