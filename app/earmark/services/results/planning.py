"""How large an experiment must be, for its dashboard."""

import math
from dataclasses import dataclass, replace

from earmark.errors import Conflict, NotFound, validated
from earmark.methods.running.dealing import Dealing
from earmark.report.ingest.ratings import MAX_SYSTEMS
from earmark.report.power.plan import Goal, Plan, Planned, plan_questions
from earmark.report.power.plan_text import plan_sentences
from earmark.services.core.context import Context
from earmark.services.core.queries import load_home, load_setup
from earmark.services.core.records import Experiment
from earmark.services.listening import pool
from earmark.services.listening.queries.pool import load_items
from earmark.services.results import queries
from earmark.services.results.stored_ratings import StoredRatings


def plan_experiment(
    context: Context, experiment_id: str, difference: float | None, question: str | None = None
) -> Plan:
    """For this experiment's own sentences, systems and settings, with its ratings so far as the pilot."""
    with context.db.read() as connection:
        setup = load_setup(connection, experiment_id)
        experiment, grid = setup.experiment, setup.grid
        intakes = StoredRatings(connection, experiment).intakes()
        items = list(load_items(connection, experiment.id).values())
    method, design = experiment.method, experiment.design
    pilots = {intake.procedure.question or "": intake for intake in intakes if intake.ratings}
    questions = [
        Planned(asked.name or None, method.scale_of(asked), pilots.get(asked.name))
        for asked in method.asked(design)
        if question in {None, asked.name}
    ]
    if not questions:
        raise NotFound(f"this experiment has no question named {question!r}")
    goal = validated(Goal, {"difference": difference, "trials": design.max_trials})
    try:
        dealing = Dealing(method, design, items or pool.possible_items(experiment, grid))
        if dealing.systems < 2:
            raise Conflict("the experiment has one system to rate, and a difference takes two")
    except Conflict as why:
        systems = min(max(2, len(grid.systems)), MAX_SYSTEMS)
        made = plan_questions(method, questions, goal.model_copy(update={"systems": systems}))
        return replace(made, notes=[*made.notes, f"This is a plan for a test still to be made: {why}."])
    return plan_questions(method, questions, goal.model_copy(update={"systems": dealing.systems}), dealing)


@dataclass(frozen=True)
class Need:
    more: int | None  # listeners; None if no number of them would do
    reason: str | None  # the plan's sentence; None if the experimenter has set a target


def listeners_needed(context: Context, experiment_id: str) -> Need:
    """To reach the target or, without one, to find the typical difference on every question of every test."""
    with context.db.read() as connection:
        experiment = load_home(connection, experiment_id)
        finished = sum(row.standing == "finished" for row in queries.standings(connection, experiment))
    if target := experiment.design.target_listeners:
        return Need(max(target - finished, 0), None)
    plans = {test.test_name: plan_experiment(context, test.id, None) for test in experiment.tests}
    if not all(plan.for_experiment for plan in plans.values()):
        return Need(None, "It takes two systems to work out how many listeners are needed.")
    questions = ((name, one) for name, plan in plans.items() for one in (plan, *plan.further))
    name, hardest = max(questions, key=lambda named: named[1].size.listeners if named[1].size else math.inf)
    reason = (f"{name}: " if experiment.parts else "") + plan_sentences(replace(hardest, further=()))[0]
    return Need(max(hardest.size.listeners - finished, 0) if hardest.size else None, reason)


def typical_difference(experiment: Experiment) -> float:
    """What `plan` looks for by default, on the first question's scale."""
    method = experiment.method
    return method.typical_difference_on(method.scale_of(method.asked(experiment.design)[0]))
