"""Reading and analysis for methods whose answer is a number for one system."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import ClassVar

import numpy as np

from earmark.formats.names import in_order, natural_key
from earmark.formats.tables import Row, Table
from earmark.methods.base import D, Method
from earmark.methods.findings import (
    Findings,
    Judged,
    Rating,
    StimulusSummary,
    Study,
    SystemSummary,
    compare,
    one_group,
    within,
)
from earmark.methods.grouping import group_by
from earmark.stats.friedman import friedman
from earmark.stats.rescale import rescale
from earmark.stats.twoway import TwoWay, usual_interval


class ScaledMethod(Method[D]):
    rating_columns = ("system", "utterance")
    measure: ClassVar[str]
    rescaled_leads: ClassVar[bool] = False
    high_is_close: ClassVar[bool] = True

    def treatment(self, rating: Rating) -> object:
        """What Friedman's test ranks."""
        return rating.systems

    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        table.require("system")
        table.check_decimal_marks("rating")
        if asked:
            return asked
        values = [row.number("rating") for row in table.rows if not row.is_missing("rating")]
        # A stray 7 or 55 among 1-5 is a slip, not another scale.
        plainly_wide = sum(value > 10 for value in values) > max(1, len(values) / 4)
        return (0, 100) if plainly_wide else self.scale

    def read(self, row: Row, study: Study) -> Rating:
        value, (low, high) = row.number("rating"), study.scale
        if not low <= value <= high:
            raise row.error(
                f"the rating {value:g} is off the scale {low:g}-{high:g}; correct it, or give --scale"
            )
        utterance = row.name("utterance") if "utterance" in row.cells else ""
        return Rating(row.name("listener"), (row.name("system"),), utterance, value, group=row.text("group"))

    def analyse(self, ratings: Sequence[Rating], study: Study) -> Findings:
        listeners = [rating.listener for rating in ratings]
        values = [rating.value for rating in ratings]
        stretched = rescale(values, listeners, low=study.scale[0], high=study.scale[1])
        rescaled = [
            replace(r, value=float(v)) for r, v in zip(ratings, stretched, strict=True) if np.isfinite(v)
        ]
        leading = rescaled if self.rescaled_leads else ratings
        raw_means, rescaled_means = _Means(ratings), _Means(rescaled)
        means = rescaled_means if self.rescaled_leads else raw_means
        pairs = combinations(means.systems, 2)
        flat = in_order(set(listeners) - {rating.listener for rating in rescaled})
        return Findings(
            measure=self.measure,
            friedman=friedman(values, listeners, [self.treatment(rating) for rating in ratings]),
            rescaled_leads=self.rescaled_leads,
            systems=[_summarise(system, raw_means, rescaled_means, study) for system in raw_means.systems],
            stimuli=_summarise_stimuli(ratings, rescaled),
            comparisons=compare({(a, b): means.model.difference(a, b) for a, b in pairs}),
            judged=_judged(leading, study),
            high_is_close=self.high_is_close,
            notes=[f"Left out of the rescaled figures, having given one value only: {', '.join(flat)}."]
            * bool(flat),
        )


class _Means:
    """Systems' ratings. Controls never enter a system's mean."""

    def __init__(self, ratings: Sequence[Rating]) -> None:
        real = [rating for rating in ratings if not rating.control]
        self.ratings = group_by(real, lambda rating: rating.systems[0])
        self.systems = in_order(self.ratings)
        self.model = TwoWay(
            [r.value for r in real],
            [r.systems[0] for r in real],
            [r.listener for r in real],
            [r.utterance for r in real],
        )


def _summarise(system: str, raw: _Means, rescaled: _Means, study: Study) -> SystemSummary:
    values = [rating.value for rating in raw.ratings[system]]
    mean = within(raw.model.mean(system), *study.scale)
    usual_low, usual_high = usual_interval(values)
    summary = SystemSummary(
        system,
        len(values),
        mean.value,
        mean.ci_low,
        mean.ci_high,
        usual_low,
        usual_high,
        reason=mean.reason,
    )
    if system not in rescaled.ratings:
        return replace(summary, reason=mean.reason or "no listener of this system can be rescaled")
    other = within(rescaled.model.mean(system), *study.scale)
    return replace(
        summary,
        rescaled_mean=other.value,
        rescaled_ci_low=other.ci_low,
        rescaled_ci_high=other.ci_high,
        reason=mean.reason or (other.reason and f"once rescaled, {other.reason}"),
    )


def _by_stimulus(ratings: Sequence[Rating]) -> dict[tuple[str, str, bool], list[Rating]]:
    named = (rating for rating in ratings if rating.utterance)
    found = group_by(named, lambda rating: (rating.systems[0], rating.utterance, rating.control))
    return {
        key: found[key] for key in sorted(found, key=lambda k: (k[2], natural_key(k[0]), natural_key(k[1])))
    }


def _mean(ratings: Sequence[Rating]) -> float:
    return fmean(rating.value for rating in ratings)


def _summarise_stimuli(raw: Sequence[Rating], rescaled: Sequence[Rating]) -> list[StimulusSummary]:
    stretched = {key: _mean(ratings) for key, ratings in _by_stimulus(rescaled).items()}
    return [
        StimulusSummary(*key, len(ratings), _mean(ratings), stretched.get(key))
        for key, ratings in _by_stimulus(raw).items()
    ]


def _judged(ratings: Sequence[Rating], study: Study) -> list[Judged]:
    # The reference's distance of 0 with the top rating would fake a correlation.
    ratings = [rating for rating in ratings if rating.control or rating.systems[0] != study.reference]
    systems = group_by((rating for rating in ratings if not rating.control), lambda rating: rating.systems)
    return [Judged(system, None, _mean(own), one_group(own)) for system, own in systems.items()] + [
        Judged((system,), utterance, _mean(own), one_group(own), control)
        for (system, utterance, control), own in _by_stimulus(ratings).items()
    ]
