"""An experiment's ratings, scores and report."""

import sqlalchemy as sa

from earmark.errors import NotFound
from earmark.formats.questions import by_question
from earmark.formats.tables import Table, write_csv
from earmark.report.build import build_report
from earmark.report.exports import export
from earmark.report.intake import MAX_SYSTEMS, Intake, take_in
from earmark.report.model import Report
from earmark.report.plan import Goal, Plan, Planned, plan_questions
from earmark.report.scores import ScoreFile
from earmark.services import scoring
from earmark.services.context import Context
from earmark.services.ratings_table import ratings_table
from earmark.services.records import Experiment, load_experiment, load_grid


def ratings_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(*ratings_table(connection, load_experiment(connection, experiment_id)))


def scores_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(*scoring.score_table(connection, load_experiment(connection, experiment_id)))


def report(context: Context, experiment_id: str) -> Report:
    """From the very tables that are exported, so that `analyze` on those gives the same."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        ratings = _intakes(connection, experiment)
        scores = Table.of("scores.csv", *scoring.score_table(connection, experiment))
    return build_report(ratings, lambda _: [ScoreFile(scores)])


def report_file(context: Context, experiment_id: str, name: str) -> str:
    """`report.html`, `report.json`, or one of the report's tables or plots."""
    with context.db.read() as connection:
        title = load_experiment(connection, experiment_id).name
    return export(report(context, experiment_id), name, title=title)


def plan(context: Context, experiment_id: str, difference: float | None, question: str | None = None) -> Plan:
    """For this experiment's systems and length, with its ratings so far as the pilot."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        intakes, grid = _intakes(connection, experiment), load_grid(connection, experiment)
    rated = {
        system for own in intakes for rating in own.ratings if not rating.control for system in rating.systems
    }
    systems = rated or (grid.systems if experiment.method.rates_reference else grid.others)
    count = min(max(2, len(systems)), MAX_SYSTEMS)
    goal = Goal(difference=difference, systems=count, trials=experiment.design.max_trials)
    pilots = {own.study.question or "": own for own in intakes if own.ratings}
    questions = [
        Planned(asked.name or None, experiment.method.scale_of(asked), pilots.get(asked.name))
        for asked in experiment.method.asked(experiment.design)
        if question in {None, asked.name}
    ]
    if not questions:
        raise NotFound(f"this experiment has no question named {question!r}")
    return plan_questions(experiment.method, questions, goal)


def typical_difference(experiment: Experiment) -> float:
    """What `plan` looks for unless told, on the first question's scale."""
    method = experiment.method
    return method.typical_difference_on(method.scale_of(method.asked(experiment.design)[0]))


def _intakes(connection: sa.Connection, experiment: Experiment) -> list[Intake]:
    table = Table.of("ratings.csv", *ratings_table(connection, experiment))
    options = experiment.design.analysis_options()
    return [take_in(experiment.method, own, **options) for own in by_question(table).values()]
