"""So many of so many for each system, with a two-way interval."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from earmark.formats.names import in_order
from earmark.methods.analysing.analysis import two_way
from earmark.methods.analysing.findings import Rate, Rating, within
from earmark.methods.grouping import group_by


def rates(
    ratings: Sequence[Rating], tally: Callable[[Rating], tuple[int, int]], measure: str, *, most: float
) -> list[Rate]:
    """`tally` gives an answer's count and its total. No rate exceeds `most` per cent."""
    systems = group_by(ratings, lambda rating: rating.systems[0])
    found = []
    for system in in_order(systems):
        own = systems[system]
        tallies = [*map(tally, own)]
        count, total = map(sum, zip(*tallies, strict=True))
        ratio, mean_total = count / total, total / len(own)
        # The delta method: these have the ratio of the sums for their mean, and its variance.
        linear = [
            replace(rating, value=100 * (ratio + (part - ratio * whole) / mean_total))
            for rating, (part, whole) in zip(own, tallies, strict=True)
        ]
        mean = within(two_way(linear).mean((system,)), 0, most)
        found.append(Rate(system, measure, count, total, 100 * ratio, mean.ci_low, mean.ci_high, mean.reason))
    return found
