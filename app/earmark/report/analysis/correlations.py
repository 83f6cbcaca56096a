"""Sets each metric against the listeners, and the listeners against themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark.dsp.arrays import Mask
from earmark.formats.names import in_order
from earmark.report.analysis.points import Level, Points
from earmark.stats.correlation import Association, associate, pearson
from earmark.stats.reliability import Reliability, split_half

MIXED = "its scores were computed in more than one way"


@dataclass(frozen=True, kw_only=True)
class Correlation(Association):
    metric: str
    level: Level
    group: str | None
    sign_as_expected: bool | None = None
    pearson_without_controls: float | None = None
    n_without_controls: int | None = None


@dataclass(frozen=True, kw_only=True)
class Ceiling(Reliability):
    level: Level
    n: int


def correlate(points: Points) -> list[Correlation]:
    point_groups = np.array([one.group for one in points.judged if points.scores.metrics], dtype=object)
    groups = {group: point_groups == group for group in in_order(filter(None, point_groups))}
    return [
        _correlation(points, metric, group, points.has(metric) & members)
        for metric in points.scores.metrics
        for group, members in [(None, True), *groups.items()]
    ]


def _correlation(points: Points, metric: str, group: str | None, chosen: Mask) -> Correlation:
    if points.scores.is_mixed(metric):
        return Correlation(int(chosen.sum()), reason=MIXED, metric=metric, level=points.level, group=group)
    if progress := points.scores.unfinished.get(metric):
        reason = f"scoring is not finished: {progress[0]:,} of {progress[1]:,} clips are scored"
        return Correlation(0, reason=reason, metric=metric, level=points.level, group=group)
    scores, real = points.column(metric), chosen & points.real
    sentences = points.units(chosen) if points.level == "stimulus" else None
    found, sign = associate(scores[chosen], points.ratings[chosen], sentences), points.expected_sign(metric)
    correlation = Correlation(**vars(found), metric=metric, level=points.level, group=group)
    if found.pearson and sign:
        correlation = replace(correlation, sign_as_expected=found.pearson * sign > 0)
    if real.sum() == chosen.sum():
        return correlation
    r = pearson(scores[real], points.ratings[real]) if real.sum() > 2 else None
    return replace(correlation, pearson_without_controls=r, n_without_controls=int(real.sum()))


def ranking(correlations: Sequence[Correlation], level: Level) -> list[Correlation]:
    """Overall correlations, the best first. One with the wrong sign, or on few of the points, is not best."""
    found = [c for c in correlations if (c.level, c.group) == (level, None) and c.pearson is not None]
    most = max((c.n for c in found), default=0)
    return sorted(found, key=lambda c: (c.sign_as_expected is False, c.n < most / 2, -abs(c.pearson or 0)))


def ceiling(points: Points) -> Ceiling:
    """On the points that have scores, if any have."""
    scored = np.asarray(np.any([points.has(metric) for metric in points.scores.metrics], axis=0))
    judged = points.pick(scored) if scored.any() else points.judged
    if len(judged) < 3:
        return Ceiling(level=points.level, n=len(judged), reason="fewer than three points")
    ratings = [rating for one in judged for rating in one.ratings]
    items = np.arange(len(judged)).repeat([len(one.ratings) for one in judged])
    found = split_half([r.value for r in ratings], items, [r.listener for r in ratings])
    return Ceiling(**vars(found), level=points.level, n=len(judged))
