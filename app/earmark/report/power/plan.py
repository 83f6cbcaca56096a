"""How many listeners and sentences it takes to find a difference, or what given means can find."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from math import ceil
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from earmark.errors import BadInput, Undefined
from earmark.methods.base import Method
from earmark.methods.running.dealing import MOST_TRIALS, Dealing
from earmark.report.ingest.ratings import MAX_SYSTEMS, Intake
from earmark.report.power.linking import expected_gain
from earmark.report.power.pilot import Pilot, measure, systems_of
from earmark.report.power.sizing import FEWEST, MOST, Means, Size, Sizing, reach
from earmark.report.power.timing import Timing, imagined_timing
from earmark.report.wording import counted
from earmark.stats.components import Spread
from earmark.stats.looks import THRESHOLDS
from earmark.stats.power import PlannedTest
from earmark.stats.twoway import ALPHA

USUAL = 50  # listeners or sentences. If the goal is out of reach, the plan says what so many find
_WORTH_MORE_AUDIO = (
    0.9  # offer more sentences only if they cut the listeners, or the difference, to this share
)


class Goal(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    difference: float | None = Field(default=None, gt=0, description="On the scale, or in net preference.")
    power: float = Field(default=0.8, ge=0.5, le=0.99)
    systems: int | None = Field(default=None, ge=2, le=MAX_SYSTEMS, description="All that are rated.")
    listeners: int | None = Field(default=None, ge=2, le=1_000_000, description="If their number is fixed.")
    sentences: int | None = Field(default=None, ge=2, le=1_000_000, description="If their number is fixed.")
    trials: int | None = Field(default=None, ge=1, le=10**9, description="The most that a listener answers.")
    anchor: str | None = Field(default=None, description="Of pairs: the system that is in every one.")
    minutes: float | None = Field(default=None, gt=0, le=10**7, description="Of all listeners together.")
    pay: float | None = Field(default=None, gt=0, le=10**9, description="For an hour, in any currency.")
    clip_seconds: float | None = Field(default=None, ge=0.1, le=600, description="A clip's mean length.")
    stop_early: bool = Field(default=False, description="The test looks at each fifth of its budget.")

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.minutes and self.listeners:
            raise ValueError("the minutes decide the number of listeners, so give --minutes or --listeners")
        return self


@dataclass(frozen=True)
class Existing:
    """The experiment that a plan is for. The pilot is then its own ratings so far."""

    dealing: Dealing
    timing: Timing
    round: int = 1


@dataclass(frozen=True)
class Standing:
    """The pilot's own size, and the smallest difference that it finds with the power asked for, if any."""

    listeners: int
    sentences: int
    power: float
    detectable: float | None
    with_twice_the_listeners: float | None
    with_twice_the_sentences: float | None


@dataclass(frozen=True)
class Shortfall:
    """Why the goal is out of reach, what can be found all the same, and what would reach it."""

    at_most: Size  # with as many listeners or sentences as are searched, where their number is free
    usual: Size  # with a usual number of them
    detectable: float | None  # by `usual`, with the power asked for
    remedy: Size | None


@dataclass(frozen=True)
class Spent:
    """The mean share of the budget after which a pair with this difference has its verdict, or none."""

    difference: float
    share: float


@dataclass(frozen=True)
class Plan:
    method: str
    difference: float
    unit: str
    goal: Goal
    systems: int
    pairs: int  # over which Holm's correction divides the 5 %
    spread: Spread
    from_pilot: bool
    for_experiment: bool  # its sentences are those that it has
    size: Size | None  # None if the goal is out of reach
    shortfall: Shortfall | None
    alternatives: Sequence[Size]
    now: Standing | None
    notes: Sequence[str]
    timing: Timing
    limit: Literal["minutes", "budget"] | None  # what sets the size, if the difference does not
    needed: Size | None  # with a limit: what it takes to find the difference, if one was asked for
    spent: Sequence[Spent]  # by a test that may stop early
    reading: str | None = None  # of a pilot's files
    question: str | None = None
    further: Sequence["Plan"] = ()  # for the other questions, in the first one's plan

    def to_dict(self) -> dict[str, Any]:
        """`questions` is empty unless there are several."""
        dicts = [plan._question_dict() for plan in (self, *self.further)]
        return dicts[0] | {"questions": dicts if self.further else []}

    def _question_dict(self) -> dict[str, Any]:
        whole = asdict(replace(self, further=())) | {"goal": self.goal.model_dump()}
        del whole["further"]
        return (whole.pop("size") or dict.fromkeys(Size.__annotations__)) | whole

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False)


class Planned(NamedTuple):
    """A question to plan for."""

    name: str | None
    scale: tuple[float, float]
    pilot: Intake | None


def plan_questions(
    method: Method[Any],
    questions: Sequence[Planned],
    goal: Goal,
    experiment: Existing | None = None,
    *,
    measured: float | None = None,
) -> Plan:
    """The difference is on the first one's scale, and the same share of each other's.

    `measured`: the seconds of a trial in the pilot.
    """
    spans = [question.scale[1] - question.scale[0] for question in questions]
    dealing = experiment.dealing if experiment else _imagined(method, goal, questions[0].pilot)
    timing = (
        experiment.timing if experiment else imagined_timing(dealing, len(spans), goal.clip_seconds, measured)
    )
    plans = []
    for question, span in zip(questions, spans, strict=True):
        scaled = goal.model_copy(
            update={"difference": goal.difference and goal.difference * (span / spans[0])}
        )
        plans.append(plan := _plan_question(question, scaled, dealing, timing, experiment))
        if plan.limit and plan.size:  # the same listeners answer every question
            goal = goal.model_copy(update={"sentences": plan.size.sentences})
    return replace(plans[0], further=plans[1:])


def make_plan(
    method: Method[Any],
    scale: tuple[float, float],
    goal: Goal,
    ratings: Intake | None,
    experiment: Existing | None = None,
) -> Plan:
    """For a test with one question."""
    return plan_questions(method, [Planned(None, scale, ratings)], goal, experiment)


def _plan_question(
    question: Planned, goal: Goal, dealing: Dealing, timing: Timing, experiment: Existing | None
) -> Plan:
    method, (name, scale, ratings) = dealing.method, question
    span = scale[1] - scale[0]
    difference = goal.difference or method.typical_difference_on(scale)
    if difference >= (largest := span if method.compares_means else span / 2):
        raise BadInput(f"a difference of {difference:g} does not fit the scale; it must be below {largest:g}")
    typical, pilot = method.typical_spread.scaled(method.stretch(scale)), None
    notes: list[str] = []
    if ratings:
        try:
            pilot = measure(ratings, typical, difference)
            notes += pilot.notes
        except Undefined as why:
            notes.append(f"The ratings so far cannot show this test's own spread: {why}.")
    # Ratings on a scale do not carry into the next round. They still show the spread.
    outdated = experiment and ratings and method.compares_means and ratings.procedure.round < experiment.round
    settled = pilot.settled if experiment and pilot and not outdated else 0
    test = _test(dealing, goal, pilot, typical, settled)
    sizing = Sizing(test, dealing, timing, difference, largest, goal.power, goal.pay)
    sentences = dealing.sentences if experiment else goal.sentences
    fewest = dealing.sentences + 1 if experiment else FEWEST
    size: Size | None
    if means := _means(sizing, goal):
        sizing, size, offers = _within(sizing, means, goal, sentences, fewest)
        if experiment:
            offers = [one for one in offers if reach(one) < _WORTH_MORE_AUDIO * reach(size)]
    else:
        size, offers = sizing.complete(goal.listeners, sentences), sizing.offers(fewest_sentences=fewest)
        if experiment and size:
            offers = [one for one in offers if one.listeners < _WORTH_MORE_AUDIO * size.listeners]
    return Plan(
        method=method.name,
        difference=sizing.difference,
        unit=(method.terms.gap_unit.strip() or "points") if method.graded else "in net preference",
        goal=goal,
        systems=dealing.systems,
        pairs=test.pairs,
        spread=pilot.spread if pilot else typical,
        from_pilot=pilot is not None,
        for_experiment=experiment is not None,
        size=size,
        shortfall=None if size else _shortfall(sizing, goal.listeners, sentences),
        alternatives=offers,
        now=_standing(sizing, pilot) if pilot and not outdated else None,
        notes=[*notes, *_anchor_notes(sizing, size), *_dealing_notes(dealing, goal, experiment)],
        timing=timing,
        limit="minutes" if goal.minutes else "budget" if means else None,
        needed=sizing.complete(None, sentences) if means and goal.difference else None,
        spent=_spent(sizing, size) if size and goal.stop_early else [],
        question=name,
    )


def _test(dealing: Dealing, goal: Goal, pilot: Pilot | None, typical: Spread, settled: int) -> PlannedTest:
    """The test that the report will make of a close pair."""
    method, pairs, gain = dealing.method, dealing.pairs, None
    if pilot and pilot.each_pair_alone:
        pairs = dealing.rated_pairs
    elif dealing.gain:
        gain = expected_gain(dealing.gain, pilot.links if pilot else None, graded=method.graded)
    return PlannedTest(
        pilot.cautious_spread if pilot else typical,
        arms=2 if method.compares_means else 1,
        pairs=max(1, pairs - settled),
        alpha=THRESHOLDS[-1] if goal.stop_early else ALPHA,
        gain=gain,
    )


def _means(sizing: Sizing, goal: Goal) -> Means | None:
    if minutes := goal.minutes:
        return lambda sentences: int(minutes / sizing.sitting(sentences) + 1e-9)
    if budget := sizing.dealing.design.budget:
        return lambda sentences: ceil(budget / sizing.dealing.hand(sentences).trials)
    return None


def _within(
    sizing: Sizing, means: Means, goal: Goal, sentences: int | None, fewest_offered: int
) -> tuple[Sizing, Size, list[Size]]:
    """The best size within the means, and others. Without a given difference, it is what that size finds."""
    chosen = sentences or sizing.offers_within(means)[-1].sentences
    size = sizing.size(means(chosen), chosen)
    if goal.minutes and size.listeners < 2:
        raise BadInput(
            f"{goal.minutes:g} minutes are too few for two listeners, who take {sizing.sitting(chosen):.1f} "
            "each; give the minutes of all listeners together"
        )
    if not goal.difference and size.detectable:
        sizing = replace(sizing, difference=size.detectable)
    offers = sizing.offers_within(means, fewest_sentences=fewest_offered)
    return sizing, sizing.size(size.listeners, chosen), [one for one in offers if one.detectable]


def _spent(sizing: Sizing, size: Size) -> list[Spent]:
    coverage = sizing.dealing.coverage(size.sentences)
    differences = (times * sizing.difference for times in (1, 1.5, 2))
    return [
        Spent(difference, sizing.test.share_spent(difference, size.listeners, coverage))
        for difference in differences
        if difference < sizing.largest
    ]


def _imagined(method: Method[Any], goal: Goal, ratings: Intake | None) -> Dealing:
    """The test that the service would make of these options."""
    design = method.design()
    if goal.trials:
        design = design.model_copy(update={"max_trials": min(goal.trials, MOST_TRIALS)})
    systems = goal.systems or max(2, systems_of(ratings) if ratings else 0)
    return Dealing.among(method, design, systems, anchored=bool(goal.anchor))


def _shortfall(sizing: Sizing, listeners: int | None, sentences: int | None) -> Shortfall:
    usual = sizing.size(listeners or USUAL, sentences or USUAL)
    return Shortfall(
        at_most=sizing.size(listeners or MOST, sentences or MOST),
        usual=usual,
        detectable=usual.detectable,
        remedy=sizing.fewest_of_both(fewest_sentences=max(FEWEST, sentences or 0)),
    )


def _standing(sizing: Sizing, pilot: Pilot) -> Standing:
    test = replace(sizing.test, spread=pilot.spread, gain=pilot.links.gain if pilot.links else None)
    listeners, now, largest = pilot.listeners, pilot.coverage, sizing.largest
    # Listeners hear more of twice the sentences only as far as their trials allow.
    dealt = sizing.dealing.coverage(2 * now.sentences)
    doubled = replace(
        now,
        sentences=2 * now.sentences,
        heard=max(now.heard, min(2 * now.heard, dealt.heard)),
        same_trials=min(now.same_trials, dealt.same_trials),
    )
    return Standing(
        listeners,
        now.sentences,
        test.power(sizing.difference, listeners, now),
        test.detectable(listeners, now, sizing.power, below=largest),
        test.detectable(2 * listeners, now, sizing.power, below=largest),
        test.detectable(listeners, doubled, sizing.power, below=largest),
    )


def _anchor_notes(sizing: Sizing, size: Size | None) -> list[str]:
    dealing = sizing.dealing
    if not (size and sizing.test.gain and dealing.rated_pairs < dealing.pairs):
        return []
    met = replace(sizing, test=replace(sizing.test, gain=max(1, sizing.test.gain)))
    found = met.size(size.listeners, size.sentences).detectable
    if not found:
        return []
    return [
        "The plan is for two systems that are compared only through others. Between two that meet, such as "
        f"a system and the anchor, it finds a difference of {found:.2f}."
    ]


def _dealing_notes(dealing: Dealing, goal: Goal, experiment: Existing | None) -> list[str]:
    notes = []
    if (aim := dealing.design.analysis_options().get("goal")) is not None:
        notes.append(
            "The plan is for rating all pairs equally. Choosing them is expected to do no worse "
            f"for the goal “{aim}”."
        )
    if experiment and experiment.round > 1:
        older = "" if dealing.method.compares_means else " The earlier rounds' answers come on top."
        notes.append(f"The listeners and ratings are those of round {experiment.round} alone.{older}")
    if scarcest := dealing.scarcest:
        systems, count = scarcest
        notes.append(
            f"The plan allows for {' against '.join(systems)}, which has only {count} of the "
            f"{counted(dealing.sentences, 'sentence')}."
        )
    trials = dealing.hand(dealing.sentences).trials if experiment else goal.trials or 0
    if trials > MOST_TRIALS:
        notes.append(
            f"{trials:,} trials are more than a person can do in an hour, so the plan counts on "
            f"{MOST_TRIALS} a listener. Give each a smaller share."
        )
    return notes
