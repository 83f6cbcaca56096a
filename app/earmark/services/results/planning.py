"""How large a test must be: for `earmark plan`, and for an experiment's dashboard."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from earmark.errors import BadInput, Conflict, NotFound
from earmark.formats.ratings.batches import read_files
from earmark.methods import find_method
from earmark.methods.running.dealing import Dealing
from earmark.methods.running.trials import Item
from earmark.offline import outside_ratings
from earmark.offline.reading_options import Options, parse_scale, validated
from earmark.report.ingest.ratings import MAX_SYSTEMS
from earmark.report.ingest.reading import reading
from earmark.report.power.plan import Goal, Plan, Planned, make_plan, plan_questions
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, load_experiment, load_grid
from earmark.services.listening import pool
from earmark.services.results import experiment_report


def plan(*, pilot: str | Path | Sequence[str | Path] | None = None, **options: Any) -> Plan:
    """The size of a test that finds a difference. Options are named as on the command line."""
    goal = validated(Goal, {name: options.pop(name, None) for name in Goal.model_fields})
    asked = validated(Options, options)
    if not pilot:
        return plan_without_pilot(asked.method, asked.scale, goal)
    paths = [pilot] if isinstance(pilot, str | Path) else pilot
    intakes = outside_ratings.read(read_files([*map(Path, paths)]), asked)
    if intakes[0].of_means:
        raise BadInput(f"{paths[0]}: a pilot needs single ratings, with their listeners")
    questions = [Planned(own.study.question, own.study.scale, own) for own in intakes]
    return replace(plan_questions(intakes[0].method, questions, goal), reading=reading(intakes))


def plan_without_pilot(method_name: str | None, scale: str | None, goal: Goal) -> Plan:
    method = find_method(method_name or "mos")
    if scale and not method.graded:
        raise BadInput("answers of a, b and equal have no scale; leave out --scale")
    return make_plan(method, parse_scale(scale) if scale else method.scale, goal, None)


def plan_experiment(
    context: Context, experiment_id: str, difference: float | None, question: str | None = None
) -> Plan:
    """For this experiment's own sentences, systems and settings, with its ratings so far as the pilot."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        intakes, grid = experiment_report.intakes(connection, experiment), load_grid(connection, experiment)
        items = list(pool.load_items(connection, experiment.id).values())
    method, design = experiment.method, experiment.design
    pilots = {own.study.question or "": own for own in intakes if own.ratings}
    questions = [
        Planned(asked.name or None, method.scale_of(asked), pilots.get(asked.name))
        for asked in method.asked(design)
        if question in {None, asked.name}
    ]
    if not questions:
        raise NotFound(f"this experiment has no question named {question!r}")
    goal = Goal(difference=difference, trials=design.max_trials)
    try:
        dealing = _dealing(experiment, items or pool.possible_items(experiment, grid))
    except Conflict as why:
        systems = min(max(2, len(grid.systems)), MAX_SYSTEMS)
        made = plan_questions(method, questions, goal.model_copy(update={"systems": systems}))
        return replace(made, notes=[*made.notes, f"This is a plan for a test still to be made: {why}."])
    return plan_questions(method, questions, goal.model_copy(update={"systems": dealing.systems}), dealing)


def _dealing(experiment: Experiment, items: Sequence[Item]) -> Dealing:
    dealing = Dealing(experiment.method, experiment.design, items)
    if dealing.systems < 2:
        raise Conflict("the experiment has one system to rate, and a difference takes two")
    return dealing


def typical_difference(experiment: Experiment) -> float:
    """What `plan` looks for unless told, on the first question's scale."""
    method = experiment.method
    return method.typical_difference_on(method.scale_of(method.asked(experiment.design)[0]))
