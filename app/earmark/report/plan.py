"""How many listeners and sentences it takes to find a difference, and which of the two would help now."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from math import comb, inf
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from earmark.errors import BadInput, Undefined
from earmark.methods.base import Method
from earmark.methods.findings import Rating
from earmark.methods.grouping import group_by
from earmark.report.intake import MAX_SYSTEMS, Intake
from earmark.stats.components import Spread, estimate_spread
from earmark.stats.power import FEWEST, MOST, PlannedTest

_SEARCHED = np.unique(np.geomspace(FEWEST, MOST, 40).round().astype(int)).tolist()
_OFFERED = (10, 15, 20, 30, 50, 100, 200, 500, 1000)
_MOST_OFFERS = 5
_SMALL_PILOT = 10  # listeners, or sentences


class Goal(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    difference: float | None = Field(default=None, gt=0, description="On the scale, or in net preference.")
    power: float = Field(default=0.8, ge=0.5, le=0.99)
    systems: int | None = Field(default=None, ge=2, le=MAX_SYSTEMS)
    listeners: int | None = Field(default=None, ge=2, le=1_000_000, description="If their number is fixed.")
    sentences: int | None = Field(default=None, ge=2, le=1_000_000, description="If their number is fixed.")
    trials: int | None = Field(default=None, ge=1, le=10**9, description="The most that a listener answers.")


@dataclass(frozen=True)
class Size:
    listeners: int
    sentences: int
    trials: int  # of each listener
    power: float


@dataclass(frozen=True)
class Standing:
    """The pilot's own size, and the smallest difference that it finds with the power asked for."""

    listeners: int
    sentences: int
    power: float
    detectable: float
    with_twice_the_listeners: float
    with_twice_the_sentences: float


@dataclass(frozen=True)
class Plan:
    method: str
    difference: float
    unit: str
    goal: Goal
    systems: int
    spread: Spread
    from_pilot: bool
    size: Size | None  # None if the goal is out of reach
    alternatives: Sequence[Size]
    now: Standing | None
    notes: Sequence[str]
    question: str | None = None
    further: Sequence["Plan"] = ()  # for the other questions, in the first one's plan

    def to_dict(self) -> dict[str, Any]:
        """`questions` is empty unless there are several."""
        own = self._own_dict()
        return own | {"questions": [own, *(one._own_dict() for one in self.further)] if self.further else []}

    def _own_dict(self) -> dict[str, Any]:
        whole = asdict(replace(self, further=())) | {"goal": self.goal.model_dump()}
        del whole["further"]
        return (whole.pop("size") or dict.fromkeys(Size.__annotations__)) | whole

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False)


class _Shape(NamedTuple):
    """A pilot's size, on average for one system or pair."""

    listeners: int
    sentences: int
    heard: float  # answers from each listener
    conditions: int

    @classmethod
    def of(cls, answers: Sequence[Rating]) -> "_Shape":
        conditions = group_by(answers, lambda answer: answer.systems).values()
        listeners = max(2, round(fmean(len({answer.listener for answer in own}) for own in conditions)))
        sentences = max(2, round(fmean(len({answer.utterance for answer in own}) for own in conditions)))
        return cls(listeners, sentences, max(1, len(answers) / len(conditions) / listeners), len(conditions))


class Planned(NamedTuple):
    """A question to plan for."""

    name: str | None
    scale: tuple[float, float]
    pilot: Intake | None


def plan_questions(method: Method[Any], questions: Sequence[Planned], goal: Goal) -> Plan:
    """The difference is on the first one's scale, and the same share of each other's."""
    spans = [question.scale[1] - question.scale[0] for question in questions]
    plans = []
    for question, span in zip(questions, spans, strict=True):
        own = goal.model_copy(update={"difference": goal.difference and goal.difference * (span / spans[0])})
        plans.append(replace(make_plan(method, question.scale, own, question.pilot), question=question.name))
    return replace(plans[0], further=plans[1:])


def make_plan(method: Method[Any], scale: tuple[float, float], goal: Goal, pilot: Intake | None) -> Plan:
    span = scale[1] - scale[0]
    difference = goal.difference or method.typical_difference_on(scale)
    if difference >= (largest := span if method.compares_means else span / 2):
        raise BadInput(f"a difference of {difference:g} does not fit the scale; it must be below {largest:g}")
    answers = method.contrasts(pilot.kept(), pilot.study) if pilot else []
    spread, measured = method.typical_spread.scaled(method.stretch(scale)), False
    notes: list[str] = []
    if pilot:
        spread, measured, notes = _pilot_spread(method, answers, spread)
    systems = goal.systems or max(2, len({system for answer in answers for system in answer.systems}))
    conditions = systems if method.compares_means else comb(systems, 2)
    if goal.trials and goal.trials < conditions:
        notes.append(
            f"Each listener must hear all {conditions} systems or pairs, so this plans for that many trials."
        )
    heard = max(1, goal.trials // conditions) if goal.trials else inf
    share = 1 / conditions if method.hides_text else 1
    shape = _Shape.of(answers) if measured else None
    cautious = (
        spread.with_margin(*shape[:3], max(1, shape.conditions - method.compares_means)) if shape else spread
    )
    test = PlannedTest(cautious, 2 if method.compares_means else 1, comb(systems, 2), heard, share)

    def sized(listeners: int | None, sentences: int | None) -> Size | None:
        """Fills in the one that is not given."""
        listeners = listeners or (sentences and test.listeners_for(difference, sentences, goal.power))
        sentences = sentences or (listeners and test.sentences_for(difference, listeners, goal.power))
        if not (listeners and sentences):
            return None
        return Size(
            listeners,
            sentences,
            round(conditions * test.heard_of(sentences)),
            test.power(difference, listeners, sentences),
        )

    if goal.listeners or goal.sentences:
        size = sized(goal.listeners, goal.sentences)
    else:
        reached = filter(None, (sized(None, sentences) for sentences in _SEARCHED))
        size = min(reached, key=lambda size: (size.listeners + size.sentences, -size.sentences), default=None)
        size = size and sized(size.listeners, None)
    offers = {one.listeners: one for one in filter(None, (sized(None, n) for n in reversed(_OFFERED)))}
    return Plan(
        method.name,
        difference,
        (method.terms.gap_unit.strip() or "points") if method.graded else "in net preference",
        goal,
        systems,
        spread,
        measured,
        size,
        sorted(offers.values(), key=lambda one: one.sentences)[:_MOST_OFFERS],
        _standing(replace(test, spread=spread), shape, difference, goal.power) if shape else None,
        notes,
    )


def _pilot_spread(
    method: Method[Any], answers: Sequence[Rating], typical: Spread
) -> tuple[Spread, bool, list[str]]:
    listeners, sentences = [a.listener for a in answers], [a.utterance for a in answers]
    try:
        spread, split = estimate_spread(
            [a.value for a in answers],
            [a.systems for a in answers],
            listeners,
            sentences,
            compared=method.compares_means,
            typical=typical,
        )
    except Undefined as why:
        return typical, False, [f"The ratings so far cannot show this test's own spread: {why}."]
    notes = [
        "Listeners or sentences have one answer a system, so their part of the spread is taken as typical."
    ] * split
    if min(len(set(listeners)), len(set(sentences))) < _SMALL_PILOT:
        notes.append(
            f"With under {_SMALL_PILOT} listeners or sentences so far, the spread and this plan are rough."
        )
    return spread, True, notes


def _standing(test: PlannedTest, pilot: _Shape, difference: float, power: float) -> Standing:
    test, listeners, sentences = replace(test, heard=pilot.heard), pilot.listeners, pilot.sentences
    return Standing(
        listeners,
        sentences,
        test.power(difference, listeners, sentences),
        test.detectable(listeners, sentences, power),
        test.detectable(2 * listeners, sentences, power),
        replace(test, heard=2 * test.heard).detectable(listeners, 2 * sentences, power),
    )
