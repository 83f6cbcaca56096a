"""Sets each metric against the listeners."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Literal

from earmark.formats.names import in_order
from earmark.formats.tables import Table
from earmark.methods.base import Scores
from earmark.methods.findings import Findings, Judged
from earmark.methods.grouping import group_by
from earmark.metrics import all_metrics
from earmark.metrics.table import score_columns
from earmark.stats.correlation import Association, associate

Level = Literal["stimulus", "system"]


@dataclass(frozen=True, kw_only=True)
class Correlation(Association):
    metric: str
    level: Level
    group: str | None
    sign_as_expected: bool | None
    pearson_without_controls: float | None = None
    n_without_controls: int | None = None


@dataclass(frozen=True)
class Point:
    judged: Judged
    score: float


@dataclass(frozen=True)
class ScoreTable:
    metrics: Sequence[str]
    values: Scores

    @classmethod
    def read(cls, table: Table) -> "ScoreTable":
        table.require("system", "utterance")
        not_metrics = {*score_columns(list(all_metrics().values())), "group"} - set(all_metrics())
        not_metrics |= {c for c in table.columns if c not in all_metrics() and table.holds_words(c)}
        metrics = [column for column in table.columns if column not in not_metrics]
        for metric in metrics:
            table.check_decimal_marks(metric)
        values: dict[tuple[str, str], dict[str, float]] = {}
        for row in table.rows:
            key = row.name("system"), row.name("utterance")
            scores = {metric: row.number(metric) for metric in metrics if not row.is_missing(metric)}
            if values.setdefault(key, scores) != scores:
                raise row.error(f"{key[0]}/{key[1]} already has other scores")
        return cls(metrics, values)


def points(judged: Sequence[Judged], scores: ScoreTable, metric: str, level: Level) -> list[Point]:
    """What has both a listeners' figure and a score. A system's score is its mean over its utterances."""
    known = {key: values[metric] for key, values in scores.values.items() if metric in values}
    value_of: dict[tuple[str, str | None], float] = {
        (system, None): fmean(known[key] for key in keys)
        for system, keys in group_by(known, lambda key: key[0]).items()
    }
    value_of.update(known.items())
    own_metric = all_metrics().get(metric)
    found = []
    for one in judged:
        if (one.utterance is None) != (level == "system"):
            continue
        values = [value_of[key] for system in one.systems if (key := (system, one.utterance)) in value_of]
        if one.control:
            found += [Point(one, own_metric.identical)] if own_metric else []
        elif len(values) == len(one.systems):
            found.append(Point(one, values[0] - sum(values[1:])))
    return found if any(not point.judged.control for point in found) else []


def correlate(findings: Findings, scores: ScoreTable) -> list[Correlation]:
    groups = [None, *in_order(one.group for one in findings.judged if one.group)]
    levels: tuple[Level, ...] = ("stimulus", "system")
    found = []
    for level in levels:
        for metric in scores.metrics:
            every = points(findings.judged, scores, metric, level)
            for group in groups:
                chosen = [point for point in every if group in {None, point.judged.group}]
                found.append(_correlation(chosen, findings, metric, level, group))
    return found


def _associate(chosen: Sequence[Point], level: Level) -> Association:
    sentences = [point.judged.utterance or "" for point in chosen] if level == "stimulus" else None
    return associate([point.score for point in chosen], [point.judged.value for point in chosen], sentences)


def _correlation(
    chosen: Sequence[Point], findings: Findings, metric: str, level: Level, group: str | None
) -> Correlation:
    association = _associate(chosen, level)
    real = [point for point in chosen if not point.judged.control]
    without = _associate(real, level) if len(real) < len(chosen) else None
    own_metric, expected = all_metrics().get(metric), None
    if own_metric and own_metric.higher_is_closer is not None and association.pearson:
        expected = (association.pearson > 0) == (own_metric.higher_is_closer == findings.high_is_close)
    return Correlation(
        **asdict(association),
        metric=metric,
        level=level,
        group=group,
        sign_as_expected=expected,
        pearson_without_controls=without.pearson if without else None,
        n_without_controls=without.n if without else None,
    )
