"""How often a metric picks the same of two systems as the listeners do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from earmark.formats.names import in_order, natural_key
from earmark.methods.analysing.findings import Judged
from earmark.methods.grouping import group_by
from earmark.metrics import all_metrics
from earmark.report.analysis.points import Points
from earmark.stats.twoway import share_interval


@dataclass(frozen=True)
class Agreement:
    metric: str
    a: str | None  # None: all pairs together
    b: str | None
    n: int  # sentences, counted once for each pair
    n_majority: int  # those on which more listeners chose one system than the other
    n_agree: int
    share_agree: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    metric_share_a: float | None = None  # of the sentences
    metric_share_equal: float | None = None
    metric_share_b: float | None = None
    listeners_share_a: float | None = None  # of the answers on those sentences
    listeners_share_equal: float | None = None
    listeners_share_b: float | None = None
    reason: str | None = None


Choice = tuple[Judged, int]  # with the metric's vote: +1 for the first system, -1 for the second, 0 equal


def agree(points: Points) -> list[Agreement]:
    """Empty unless the points are pairs of systems."""
    if not any(len(one.systems) == 2 for one in points.judged):
        return []
    found = []
    for metric in points.scores.metrics:
        sign, scored = points.expected_sign(metric), points.has(metric)
        if points.scores.is_mixed(metric) or not scored.any() or (sign is None and metric in all_metrics()):
            continue
        votes, note = np.sign(points.column(metric)[scored]).astype(int), None
        if sign is None:
            sign = 1 if votes @ np.sign(points.ratings[scored]) >= 0 else -1
            way = "higher" if sign > 0 else "lower"
            note = f"its direction is unknown: {way} was taken as better, which agrees more"
        choices = list(zip(points.pick(scored), (sign * votes).tolist(), strict=True))
        pairs = group_by(choices, lambda choice: tuple(in_order(choice[0].systems)))
        in_pair_order = sorted(pairs, key=lambda pair: [*map(natural_key, pair)])
        rows = [_tally(metric, choices), *(_of_pair(metric, pair, pairs[pair]) for pair in in_pair_order)]
        found += [replace(row, reason=row.reason or note) for row in rows]
    return found


def _tally(metric: str, choices: Sequence[Choice]) -> Agreement:
    decided = [(judged, vote) for judged, vote in choices if _majority(judged)]
    hits = [_majority(judged) * vote > 0 for judged, vote in decided]
    counted = Agreement(metric, None, None, len(choices), len(hits), sum(hits))
    if not hits:
        return replace(counted, reason="the listeners were split evenly on every sentence")
    low, high = share_interval(hits, [judged.utterance or "" for judged, _ in decided])
    return replace(counted, share_agree=sum(hits) / len(hits), ci_low=low, ci_high=high)


def _majority(judged: Judged) -> int:
    """Each answer is one vote, also a strong one on a graded scale."""
    return sum((rating.value > 0) - (rating.value < 0) for rating in judged.ratings)


def _of_pair(metric: str, pair: tuple[str, ...], choices: Sequence[Choice]) -> Agreement:
    turn = 1 if choices[0][0].systems == pair else -1
    chosen = [turn * vote for _, vote in choices]
    heard = [turn * np.sign(rating.value) for judged, _ in choices for rating in judged.ratings]
    shares: dict[str, Any] = {
        f"{who}_share_{side}": votes.count(vote) / len(votes)
        for who, votes in (("metric", chosen), ("listeners", heard))
        for side, vote in (("a", 1), ("equal", 0), ("b", -1))
    }
    return replace(_tally(metric, choices), a=pair[0], b=pair[1], **shares)
