"""Reading and analysis for methods whose answer is a number for one system."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from random import Random
from statistics import fmean
from typing import ClassVar

from earmark.errors import BadInput, Unclear, Way
from earmark.formats.names import in_order
from earmark.formats.tables.table import Row, Table, some_of
from earmark.methods.analysing.analysis import two_way
from earmark.methods.analysing.figures import MOST_POINTS, distributions, post_hoc
from earmark.methods.analysing.findings import (
    Findings,
    Judged,
    Procedure,
    Rating,
    Screened,
    StimulusSummary,
    SystemSummary,
    Terms,
    compare,
    within,
)
from earmark.methods.base import D, Impression, Method, nearest
from earmark.methods.grouping import group_by
from earmark.methods.running.trials import Answer, Clip, Grid, Item, Trial
from earmark.stats.components import Spread
from earmark.stats.friedman import Friedman, friedman
from earmark.stats.rescale import rescale
from earmark.stats.twoway import usual_interval

MEANS_ONLY = "a table of means holds no single ratings"
_FEWEST_NULL_PAIRS = 3  # to exclude a listener: anyone can make one mistake
_USUAL_SCALES = ((1, 5), (0, 4), (0, 5), (1, 7), (-3, 3), (1, 9), (1, 10), (0, 10), (0, 100))


class ScaledMethod(Method[D]):
    compares_means = True
    typical_spread = Spread(
        listener=0.25, sentence=0.3, noise=0.7, occasion=0.15, leniency=0.4, difficulty=0.25
    )
    typical_difference = 0.3
    measure: ClassVar[str] = "Mean rating"
    rescaled_leads: ClassVar[bool] = False
    high_is_close: ClassVar[bool] = True
    # A count of errors, unlike an opinion, has no upper limit and is not rescaled for each listener.
    counts_errors: ClassVar[bool] = False

    def clips(self, item: Item, side: int, grid: Grid, design: D, rng: Random) -> list[Clip]:
        return [Clip("Play", item.systems[0])]

    def simulate(self, trial: Trial, design: D, impression: Impression, rng: Random) -> Answer:
        return nearest(self.choices(design), impression(trial.item.systems[0]))

    def has_usual_scale(self, procedure: Procedure) -> bool:
        """If not, nothing is known of what the ratings mean."""
        if not self.own_scales:
            return True
        labels = [choice.label for choice in self.choices(self.design())]
        relabelled = procedure.question and not all(label in (procedure.labels or "") for label in labels)
        return procedure.scale == self.scale and not relabelled

    def _terms(self, procedure: Procedure) -> Terms:
        """On a scale of the experimenter's own, such as effort, high may well be bad."""
        if self.has_usual_scale(procedure):
            return self.terms
        return Terms(judges=not (procedure.exported and procedure.question))

    def _limits(self, procedure: Procedure) -> tuple[float, float]:
        return procedure.scale[0], math.inf if self.counts_errors else procedure.scale[1]

    def treatment(self, rating: Rating) -> object:
        """What Friedman's test ranks."""
        return rating.systems

    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        table.require("system")
        table.check_decimal_marks("rating")
        if asked:
            return asked
        rows = [
            row for row in table.rows if not row.is_missing("rating") and row.is_missing("expected_rating")
        ]
        values = [row.number("rating") for row in rows]
        # A single 7 or 55 among 1-5 is a typing error, not another scale.
        plainly_wide = sum(value > 10 for value in values) > max(1, len(values) / 4)
        low, high = (0, 100) if plainly_wide else self.scale
        off = [row for row, value in zip(rows, values, strict=True) if not low <= value <= high]
        if len(off) > 1:
            raise Unclear(str(_off_scale(off[0], low, high)), _scales_that_hold(values))
        all_low = bool(values) and max(values) <= MOST_POINTS < high - low
        if all_low and not table.values("test_method"):
            ways = [*_scales_that_hold(values), Way({"scale": f"{low:g}-{high:g}"}, "they are all that low")]
            raise Unclear(
                f"{table.source}: no rating exceeds {max(values):g} on a scale of {low:g}-{high:g}", ways
            )
        return low, high

    def read(self, row: Row, procedure: Procedure) -> Rating:
        value, (low, high) = row.number("rating"), self._limits(procedure)
        if value < low and self.counts_errors:
            raise row.error(f"the error rate {value:g} is negative")
        if not low <= value <= high:
            raise _off_scale(row, low, high)
        utterance = row.name("utterance") if "utterance" in row.cells else ""
        listener = row.name("listener") if "listener" in row.cells else ""
        return Rating(listener, (row.name("system"),), utterance, value, group=row.text("group"))

    def to_rating(self, trial: Trial, answer: Answer, design: D) -> Rating:
        return Rating("", trial.item.systems, trial.item.utterance, float(answer), trial.item.control)

    def contrasts(self, ratings: Sequence[Rating], procedure: Procedure) -> list[Rating]:
        leading = self._rescaled(ratings, procedure) if self.rescaled_leads else ratings
        return [rating for rating in leading if not rating.control]

    def _rescaled(self, ratings: Sequence[Rating], procedure: Procedure) -> list[Rating]:
        low, high = procedure.scale
        values = rescale([r.value for r in ratings], [r.listener for r in ratings], low=low, high=high)
        return [
            Rating(r.listener, r.systems, r.utterance, value, r.control, group=r.group)
            for r, value in zip(ratings, values.tolist(), strict=True)
            if not math.isnan(value)
        ]

    def analyse_means(self, means: Sequence[Rating], procedure: Procedure) -> Findings:
        systems = group_by((mean for mean in means if not mean.control), lambda mean: mean.systems[0])
        stimuli = _by_stimulus(means)
        return Findings(
            measure=ScaledMethod.measure if self.rescaled_leads else self.measure,
            friedman=Friedman(reason=MEANS_ONLY),
            terms=self._terms(procedure),
            systems=[
                SystemSummary(s, None, _mean(systems[s]), None, None, reason=MEANS_ONLY)
                for s in in_order(systems)
            ],
            stimuli=[StimulusSummary(*key, None, _mean(rated), None) for key, rated in stimuli.items()],
            judged=_judged(systems, stimuli, procedure),
            high_is_close=self.high_is_close,
        )

    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings:
        listeners = [rating.listener for rating in ratings]
        values = [rating.value for rating in ratings]
        rescaled = [] if self.counts_errors else self._rescaled(ratings, procedure)
        raw_means, rescaled_means = _Means(ratings, procedure.alpha), _Means(rescaled, procedure.alpha)
        means = rescaled_means if self.rescaled_leads else raw_means
        rescaled_stimuli = {key: _mean(rated) for key, rated in rescaled_means.stimuli.items()}
        pairs = combinations(means.systems, 2)
        beside, notes = None if self.counts_errors else rescaled_means, []
        if beside and (flat := in_order(set(listeners) - {r.listener for r in rescaled})):
            notes.append(f"Left out of the rescaled figures, having given one value only: {some_of(flat)}.")
        return Findings(
            measure=self.measure,
            friedman=friedman(values, listeners, [self.treatment(rating) for rating in ratings]),
            terms=self._terms(procedure),
            rescaled_leads=self.rescaled_leads,
            systems=[_summarise(s, raw_means, beside, self._limits(procedure)) for s in raw_means.systems],
            stimuli=[
                StimulusSummary(*key, len(rated), _mean(rated), rescaled_stimuli.get(key))
                for key, rated in raw_means.stimuli.items()
            ],
            distributions=distributions(raw_means.ratings, procedure.scale),
            post_hoc=post_hoc([rating for rating in ratings if not rating.control], procedure.alpha),
            comparisons=compare(
                {(a, b): means.model.difference((a,), (b,)) for a, b in pairs}, procedure.alpha
            ),
            judged=_judged(means.ratings, means.stimuli, procedure),
            high_is_close=self.high_is_close,
            notes=notes,
        )


class NullPairMethod(ScaledMethod[D]):
    """It plays the reference against itself too, and screens listeners on those trials."""

    lowest_for_reference: ClassVar[int]

    def _screens(self, procedure: Procedure) -> bool:
        return procedure.reference_is_rated and self.has_usual_scale(procedure)

    def screening_rule(self, procedure: Procedure) -> str | None:
        if not self._screens(procedure):
            return None
        return (
            f"rated the reference itself below {self.lowest_for_reference} on at most half of its trials "
            f"(if they had {_FEWEST_NULL_PAIRS} or more)"
        )

    def screen_listener(self, ratings: Sequence[Rating], procedure: Procedure) -> Screened:
        lowest = self.lowest_for_reference
        low = [rating.value < lowest for rating in ratings if rating.systems[0] == procedure.reference]
        if len(low) < _FEWEST_NULL_PAIRS or sum(low) <= len(low) / 2 or not self._screens(procedure):
            return Screened()
        return Screened(
            False, f"rated the reference itself below {lowest} on {sum(low)} of {len(low)} trials"
        )


def _off_scale(row: Row, low: float, high: float) -> BadInput:
    cure = "correct it, or give --scale or --ignore" if row.heading else "correct it, or give --scale"
    return row.error(f"the rating {row.number('rating'):g} is off the scale {low:g}-{high:g}; {cure}")


def _scales_that_hold(values: Sequence[float]) -> list[Way]:
    """The narrowest of the usual ones."""
    fitting = [f"{low}-{high}" for low, high in _USUAL_SCALES if low <= min(values) and max(values) <= high]
    return [Way({"scale": scale}, f"the scale is {scale}") for scale in fitting[:1]]


class _Means:
    """Systems' ratings. Controls never enter a system's mean."""

    def __init__(self, ratings: Sequence[Rating], alpha: float) -> None:
        real = [rating for rating in ratings if not rating.control]
        self.ratings = group_by(real, lambda rating: rating.systems[0])
        self.systems = in_order(self.ratings)
        self.stimuli = _by_stimulus(ratings)
        self.model = two_way(real, alpha)


def _summarise(
    system: str, raw: _Means, rescaled: _Means | None, limits: tuple[float, float]
) -> SystemSummary:
    values = [rating.value for rating in raw.ratings[system]]
    mean = within(raw.model.mean((system,)), *limits)
    summary = SystemSummary(system, len(values), mean.value, mean.ci_low, mean.ci_high, reason=mean.reason)
    usual_low, usual_high = usual_interval(values)
    summary = replace(summary, usual_ci_low=usual_low, usual_ci_high=usual_high)
    if rescaled is None:
        return summary
    if system not in rescaled.ratings:
        return replace(summary, reason=mean.reason or "no listener of this system can be rescaled")
    other = within(rescaled.model.mean((system,)), *limits)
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
    names = in_order(name for key in found for name in key[:2])
    place = {name: at for at, name in enumerate(names)}
    return {key: found[key] for key in sorted(found, key=lambda k: (k[2], place[k[0]], place[k[1]]))}


def _mean(ratings: Sequence[Rating]) -> float:
    return fmean([rating.value for rating in ratings])


def _judged(
    systems: Mapping[str, Sequence[Rating]],
    stimuli: Mapping[tuple[str, str, bool], Sequence[Rating]],
    procedure: Procedure,
) -> list[Judged]:
    """Leaves out the reference: its distance of 0 and its top rating would give a false correlation."""
    judged = [Judged((system,), None, _mean(rated), rated) for system, rated in systems.items()] + [
        Judged((system,), utterance, _mean(rated), rated, control)
        for (system, utterance, control), rated in stimuli.items()
    ]
    return [one for one in judged if one.control or one.systems != (procedure.reference,)]
