"""How many listeners and sentences it takes to find a difference, and which of the two would help now."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from earmark.errors import BadInput, Undefined
from earmark.methods.base import Method
from earmark.methods.running.dealing import MOST_TRIALS, Dealing
from earmark.report.ingest.ratings import MAX_SYSTEMS, Intake
from earmark.report.power.pilot import Pilot, measure, settled_pairs, systems_of
from earmark.report.power.sizing import FEWEST, MOST, Size, Sizing
from earmark.report.wording import counted
from earmark.stats.components import Spread
from earmark.stats.power import PlannedTest

USUAL = 50  # listeners or sentences. If the goal is out of reach, the plan says what so many find
_WORTH_MORE_AUDIO = 0.9  # offer more sentences only if they cut the listeners to this share


class Goal(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    difference: float | None = Field(default=None, gt=0, description="On the scale, or in net preference.")
    power: float = Field(default=0.8, ge=0.5, le=0.99)
    systems: int | None = Field(default=None, ge=2, le=MAX_SYSTEMS, description="All that are rated.")
    listeners: int | None = Field(default=None, ge=2, le=1_000_000, description="If their number is fixed.")
    sentences: int | None = Field(default=None, ge=2, le=1_000_000, description="If their number is fixed.")
    trials: int | None = Field(default=None, ge=1, le=10**9, description="The most that a listener answers.")
    anchor: str | None = Field(default=None, description="Of pairs: the system that is in every one.")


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
    method: Method[Any], questions: Sequence[Planned], goal: Goal, experiment: Dealing | None = None
) -> Plan:
    """The difference is on the first one's scale, and the same share of each other's."""
    spans = [question.scale[1] - question.scale[0] for question in questions]
    plans = []
    for question, span in zip(questions, spans, strict=True):
        scaled = goal.model_copy(
            update={"difference": goal.difference and goal.difference * (span / spans[0])}
        )
        plan = make_plan(method, question.scale, scaled, question.pilot, experiment)
        plans.append(replace(plan, question=question.name))
    return replace(plans[0], further=plans[1:])


def make_plan(
    method: Method[Any],
    scale: tuple[float, float],
    goal: Goal,
    ratings: Intake | None,
    experiment: Dealing | None = None,
) -> Plan:
    """With `experiment`, the plan is for its sentences and systems, and `ratings` are its own so far."""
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
    dealing = experiment or _imagined(method, goal, ratings)
    settled = settled_pairs(ratings) if experiment and ratings and pilot else 0
    test = PlannedTest(
        pilot.cautious_spread if pilot else typical,
        arms=2 if method.compares_means else 1,
        pairs=max(1, dealing.pairs - settled),
    )
    sizing = Sizing(test, dealing, difference, goal.power)
    sentences = experiment.sentences if experiment else goal.sentences
    size = sizing.complete(goal.listeners, sentences)
    offers = sizing.offers(fewest_sentences=experiment.sentences + 1 if experiment else FEWEST)
    if experiment and size:
        offers = [one for one in offers if one.listeners < _WORTH_MORE_AUDIO * size.listeners]
    shortfall = None if size else _shortfall(sizing, goal.listeners, sentences, largest)
    return Plan(
        method=method.name,
        difference=difference,
        unit=(method.terms.gap_unit.strip() or "points") if method.graded else "in net preference",
        goal=goal,
        systems=dealing.systems,
        pairs=test.pairs,
        spread=pilot.spread if pilot else typical,
        from_pilot=pilot is not None,
        for_experiment=experiment is not None,
        size=size,
        shortfall=shortfall,
        alternatives=offers,
        now=_standing(sizing, pilot, largest) if pilot else None,
        notes=[*notes, *_dealing_notes(dealing, goal, experiment is not None)],
    )


def _imagined(method: Method[Any], goal: Goal, ratings: Intake | None) -> Dealing:
    """The test that the service would make of these options."""
    design = method.design()
    if goal.trials:
        design = design.model_copy(update={"max_trials": min(goal.trials, MOST_TRIALS)})
    systems = goal.systems or max(2, systems_of(ratings) if ratings else 0)
    return Dealing.among(method, design, systems, anchored=bool(goal.anchor))


def _shortfall(sizing: Sizing, listeners: int | None, sentences: int | None, largest: float) -> Shortfall:
    usual = sizing.size(listeners or USUAL, sentences or USUAL)
    coverage = sizing.dealing.coverage(usual.sentences)
    return Shortfall(
        at_most=sizing.size(listeners or MOST, sentences or MOST),
        usual=usual,
        detectable=sizing.test.detectable(usual.listeners, coverage, sizing.power, below=largest),
        remedy=sizing.fewest_of_both(fewest_sentences=max(FEWEST, sentences or 0)),
    )


def _standing(sizing: Sizing, pilot: Pilot, largest: float) -> Standing:
    test, listeners, now = replace(sizing.test, spread=pilot.spread), pilot.listeners, pilot.coverage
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


def _dealing_notes(dealing: Dealing, goal: Goal, exists: bool) -> list[str]:
    notes = []
    if scarcest := dealing.scarcest:
        systems, count = scarcest
        notes.append(
            f"The plan allows for {' against '.join(systems)}, which has only {count} of the "
            f"{counted(dealing.sentences, 'sentence')}."
        )
    trials = dealing.hand(dealing.sentences).trials if exists else goal.trials or 0
    if trials > MOST_TRIALS:
        notes.append(
            f"{trials:,} trials are more than a person can do in an hour, so the plan counts on "
            f"{MOST_TRIALS} a listener. Give each a smaller share."
        )
    return notes
