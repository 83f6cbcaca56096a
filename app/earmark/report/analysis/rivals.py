"""Whether the best metric really beats the others, and whether they do better together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb, copysign

from earmark.report.analysis.correlations import Correlation, ranking
from earmark.report.analysis.points import Level, Points
from earmark.stats.correlation import is_constant, lead_over, pearson, williams
from earmark.stats.regression import Gain, combine
from earmark.stats.significance import holm
from earmark.stats.twoway import ALPHA


@dataclass(frozen=True)
class MetricComparison:
    level: Level
    best: str
    other: str
    n: int  # points that have both scores
    difference: float | None = None  # of the two correlations, without their signs
    williams_t: float | None = None
    williams_p: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None  # for stimuli the bootstrap's, for systems Williams'
    p_adjusted: float | None = None
    significant: bool | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Regression(Gain):
    level: Level
    metrics: str
    n_metrics: int
    best: str | None


def compare_metrics(points: Points, correlations: Sequence[Correlation]) -> list[MetricComparison]:
    metrics = [c.metric for c in ranking(correlations, points.level)]
    found = [_compare(points, metrics[0], other) for other in metrics[1:]]
    # The best was picked after looking, which amounts to comparing every pair.
    adjusted = holm([one.p for one in found], family=comb(len(metrics), 2))
    return [
        one if p is None else replace(one, p_adjusted=p, significant=p < ALPHA)
        for one, p in zip(found, adjusted, strict=True)
    ]


def _compare(points: Points, best: str, other: str) -> MetricComparison:
    both = points.has(best, other)
    found = MetricComparison(points.level, best, other, int(both.sum()))
    ratings, (first, second) = points.ratings[both], points.matrix([best, other], both).T
    r_first, r_second = pearson(first, ratings), pearson(second, ratings)
    if r_first is None or r_second is None:
        return replace(found, reason="the points that have both scores do not vary")
    first, second = first * copysign(1, r_first), second * copysign(1, r_second)
    test = williams(abs(r_first), abs(r_second), pearson(first, second) or 0, found.n)
    found = replace(found, difference=abs(r_first) - abs(r_second), williams_t=test.t, williams_p=test.p)
    if points.level == "system" or test.p is None:
        return replace(found, p=test.p, reason=test.reason)
    lead = lead_over(first, second, ratings, points.units(both))
    return replace(found, ci_low=lead.ci_low, ci_high=lead.ci_high, p=lead.p, reason=lead.reason)


def regress(points: Points, correlations: Sequence[Correlation]) -> list[Regression]:
    """One regression on all the metrics, if there are several."""
    usable = {c.metric for c in ranking(correlations, points.level)}
    metrics = points.well_covered([metric for metric in points.scores.metrics if metric in usable])
    if len(metrics) < 2:
        return []
    chosen = points.has(*metrics)
    if is_constant(ratings := points.ratings[chosen]):
        best, gain = None, Gain(len(ratings), reason="the listeners' mean is constant")
    else:
        best, gain = combine(points.matrix(metrics, chosen), ratings, points.units(chosen))
    name = None if best is None else metrics[best]
    return [
        Regression(
            **vars(gain), level=points.level, metrics=", ".join(metrics), n_metrics=len(metrics), best=name
        )
    ]
