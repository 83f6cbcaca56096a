"""How large an experiment must be, and what its budget can tell, for its dashboard."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from earmark.errors import Conflict, NotFound, validated
from earmark.methods.running.dealing import Dealing
from earmark.report.ingest.ratings import MAX_SYSTEMS, Intake
from earmark.report.power.pilot import best_pilot
from earmark.report.power.plan import Existing, Goal, Plan, Planned, plan_questions
from earmark.report.power.plan_text import plan_sentences
from earmark.report.power.timing import Timing, estimated_seconds, measured_seconds, opening_seconds
from earmark.services.core.context import Context
from earmark.services.core.queries import load_home, load_setup
from earmark.services.core.records import Experiment, Setup
from earmark.services.listening import pool
from earmark.services.listening.queries.pool import item_of, pool_rows
from earmark.services.results import queries
from earmark.services.results.budget import Budget, budgets
from earmark.services.results.planning_queries import timed_answers
from earmark.services.results.stored_ratings import StoredRatings


def plan_experiment(
    context: Context,
    experiment_id: str,
    difference: float | None,
    question: str | None = None,
    *,
    minutes: float | None = None,
    pay: float | None = None,
) -> Plan:
    """For this experiment's own sentences, systems and settings, with its ratings so far as the pilot."""
    with context.db.read() as connection:
        setup = load_setup(connection, experiment_id)
        experiment, design = setup.experiment, setup.experiment.design
        questions = _questions(experiment, StoredRatings(connection, experiment).intakes(), question)
        asked: dict[str, Any] = {"difference": difference, "minutes": minutes, "pay": pay}
        goal = validated(Goal, asked | {"trials": design.max_trials, "stop_early": design.stop_early})
        existing, obstacle = None, None
        try:
            existing = _existing(connection, setup)
        except Conflict as why:
            obstacle = f"This is a plan for a test still to be made: {why}."
    systems = existing.dealing.systems if existing else min(max(2, len(setup.grid.systems)), MAX_SYSTEMS)
    made = plan_questions(
        experiment.method, questions, goal.model_copy(update={"systems": systems}), existing
    )
    return replace(made, notes=[*made.notes, obstacle]) if obstacle else made


def _questions(experiment: Experiment, intakes: Sequence[Intake], only: str | None) -> list[Planned]:
    method = experiment.method
    questions = [
        Planned(
            asked.name or None,
            method.scale_of(asked),
            best_pilot([one for one in intakes if (one.procedure.question or "") == asked.name]),
        )
        for asked in method.asked(experiment.design)
        if only in {None, asked.name}
    ]
    if not questions:
        raise NotFound(f"this experiment has no question named {only!r}")
    return questions


def _existing(connection: sa.Connection, setup: Setup) -> Existing:
    """Raises `Conflict` if there is no difference to plan for yet."""
    dealing, timing = _alone(connection, setup)
    if dealing.systems < 2:
        raise Conflict("the experiment has one system to rate, and a difference takes two")
    tests = replace(setup, experiment=setup.study, study=None).tests if setup.study else setup.tests
    other = opening_seconds(dealing.design, len(tests))
    for test in tests:
        if test.experiment.id != setup.experiment.id:
            with suppress(Conflict):  # a part that cannot be taken yet has no length
                its, pace = _alone(connection, test)
                other += its.answered(its.sentences) * pace.trial_seconds
    return Existing(dealing, replace(timing, other_seconds=other), setup.experiment.round)


def _alone(connection: sa.Connection, setup: Setup) -> tuple[Dealing, Timing]:
    """One test's trials, and their time."""
    test, grid = setup.experiment, setup.grid
    method, design = test.method, test.design
    items = [*map(item_of, pool_rows(connection, test))] or pool.possible_items(test, grid)
    if measured := measured_seconds(timed_answers(connection, test)):
        timing = Timing(measured, 0, "measured")
    else:
        seconds = estimated_seconds(method, design, grid, items, lambda *key: setup.clips[key].seconds)
        timing = Timing(seconds, 0, "clips")
    return Dealing(method, design, items), timing


@dataclass(frozen=True)
class Need:
    more: int | None  # listeners; None if no number of them would do
    reason: str | None  # None if it is the experimenter's target


def listeners_needed(context: Context, experiment_id: str) -> Need:
    """In this round, to reach the target or to spend the budget, whichever comes first.

    Without either, to find the typical difference on every question of every test.
    """
    with context.db.read() as connection:
        experiment = load_home(connection, experiment_id)
        standings, spending = queries.standings(connection, experiment), budgets(connection, experiment)
        by_budget = [
            _to_spend(connection, test, spending[test.id]) for test in experiment.tests if test.id in spending
        ]
    finished = queries.finished_in_round(standings, experiment)
    target = experiment.design.target_listeners
    limits = [Need(max(target - finished, 0), None)] if target else []
    if by_budget:
        limits.append(max(by_budget, key=_more))
    if limits:
        return min(limits, key=_more)
    plans = {test.test_name: plan_experiment(context, test.id, None) for test in experiment.tests}
    if not all(plan.for_experiment for plan in plans.values()):
        return Need(None, "It takes two systems to work out how many listeners are needed.")
    questions = ((name, one) for name, plan in plans.items() for one in (plan, *plan.further))
    name, hardest = max(questions, key=lambda named: named[1].size.listeners if named[1].size else math.inf)
    reason = (f"{name}: " if experiment.parts else "") + plan_sentences(replace(hardest, further=()))[0]
    return Need(max(hardest.size.listeners - finished, 0) if hardest.size else None, reason)


def _more(need: Need) -> float:
    return math.inf if need.more is None else need.more


def _to_spend(connection: sa.Connection, test: Experiment, budget: Budget) -> Need:
    if budget.ending:
        return Need(0, budget.sentence)
    more = budget.listeners_left
    if more is None:  # nobody has been dealt any trials yet
        with suppress(Conflict):
            dealing, _ = _alone(connection, load_setup(connection, test.id))
            more = math.ceil(budget.ratings / dealing.hand(dealing.sentences).trials)
    sooner = " The test closes sooner if a look finds the answer." if budget.next_look_at else ""
    return Need(more, f"The budget is {budget.ratings:,} ratings.{sooner}")


def typical_difference(experiment: Experiment) -> float:
    """What `plan` looks for by default, on the first question's scale."""
    method = experiment.method
    return method.typical_difference_on(method.scale_of(method.asked(experiment.design)[0]))
