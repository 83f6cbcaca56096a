"""Figures that several methods add to their means: distributions, rates and post-hoc tests."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from earmark.formats.names import in_order
from earmark.methods.analysing.analysis import two_way
from earmark.methods.analysing.findings import Frequency, PostHoc, Rate, Rating, corrected, within
from earmark.methods.grouping import group_by
from earmark.stats.friedman import block_means
from earmark.stats.significance import signed_rank
from earmark.stats.twoway import ALPHA

MOST_POINTS, _BANDS = 11, 5  # a finer scale's ratings are counted in bands


def distributions(systems: Mapping[str, Sequence[Rating]], scale: tuple[float, float]) -> list[Frequency]:
    """How each system's ratings are spread over the scale."""
    low, high = scale
    counts = {system: Counter(rating.value for rating in systems[system]) for system in in_order(systems)}
    values = {float(value) for value in set(scale).union(*counts.values())}
    if high - low < MOST_POINTS and all(value.is_integer() for value in values):
        points = np.arange(low, high + 1)
        labels, edges = [f"{point:g}" for point in points], points[:-1] + 0.5
    else:
        ends = np.linspace(low, high, _BANDS + 1)
        labels, edges = [f"{start:g} to {end:g}" for start, end in pairwise(ends)], ends[1:-1]
        if max(values) > high:
            labels[-1] = f"{ends[-2]:g} or more"
    bins = [-np.inf, *edges, np.inf]
    return [
        Frequency(system, label, int(n), float(n / tally.total()))
        for system, tally in counts.items()
        for label, n in zip(labels, np.histogram([*tally], bins, weights=[*tally.values()])[0], strict=True)
    ]


def rates(
    ratings: Sequence[Rating],
    tally: Callable[[Rating], tuple[int, int]],
    measure: str,
    *,
    most: float,
    alpha: float,
) -> list[Rate]:
    """Each system's counts over its totals, at most `most` per cent. `tally` gives both for one answer."""
    systems = group_by(ratings, lambda rating: rating.systems[0])
    found = []
    for system in in_order(systems):
        answers = systems[system]
        tallies = [*map(tally, answers)]
        count, total = map(sum, zip(*tallies, strict=True))
        ratio, mean_total = count / total, total / len(answers)
        # The delta method: the mean of these values is the ratio, and has the ratio's variance.
        linear = [
            replace(rating, value=100 * (ratio + (part - ratio * whole) / mean_total))
            for rating, (part, whole) in zip(answers, tallies, strict=True)
        ]
        mean = within(two_way(linear, alpha).mean((system,)), 0, most)
        found.append(Rate(system, measure, count, total, 100 * ratio, mean.ci_low, mean.ci_high, mean.reason))
    return found


def post_hoc(ratings: Sequence[Rating], alpha: float) -> list[PostHoc]:
    """Wilcoxon tests between the systems, on the blocks of Friedman's test: each listener's means."""
    rated = [rating.systems[0] for rating in ratings]
    systems, column = in_order(rated), {name: at for at, name in enumerate(dict.fromkeys(rated))}
    means = block_means([r.value for r in ratings], [r.listener for r in ratings], rated)
    means = means.T[[column[name] for name in systems]]
    tests: list[tuple[int, float, float]] = []
    for at, system_means in enumerate(means[:-1]):
        differences = (system_means - means[at + 1 :])[:, np.isfinite(system_means)]
        statistics, p_values = signed_rank(differences)
        blocks = np.isfinite(differences).sum(axis=1)
        tests += zip(blocks.tolist(), statistics.tolist(), p_values.tolist(), strict=True)
    adjusted = corrected([None if n < 2 or np.isnan(p) else p for n, _, p in tests], alpha)
    return [
        PostHoc(a, b, n, None, None, None, None, _why_untested(n))
        if p_adjusted is None
        else PostHoc(a, b, n, statistic, p, p_adjusted, p_adjusted < ALPHA, None)
        for (a, b), (n, statistic, p), p_adjusted in zip(
            combinations(systems, 2), tests, adjusted, strict=True
        )
    ]


def _why_untested(listeners: int) -> str:
    return "fewer than two listeners rated both" if listeners < 2 else "every listener rated the two alike"
