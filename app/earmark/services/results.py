"""An experiment's ratings, scores and report."""

from typing import Any

import sqlalchemy as sa

from earmark.formats.tables import Table, write_csv
from earmark.methods.trials import Clip, Trial
from earmark.report.build import build_report
from earmark.report.exports import export
from earmark.report.intake import MAX_SYSTEMS, Intake, take_in
from earmark.report.model import Report
from earmark.report.plan import Goal, Plan, make_plan
from earmark.report.scores import ScoreFile
from earmark.services import scoring
from earmark.services.context import Context
from earmark.services.pool import item_of
from earmark.services.records import Experiment, load_experiment, load_grid, ratings_of
from earmark.storage.schema import items, listeners, trials

_RECORDED = [
    "group",
    "reference_system",
    "position",
    "seconds",
    "plays",
    "answered_at",
    "finished",
    "simulated",
    "test_question",
    "test_labels",
]


def listener_name(number: int, *, simulated: bool) -> str:
    return f"{'simulated-' if simulated else 'L'}{number:03}"


def ratings_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(*_ratings(connection, load_experiment(connection, experiment_id)))


def scores_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(*scoring.score_table(connection, load_experiment(connection, experiment_id)))


def report(context: Context, experiment_id: str) -> Report:
    """From the very tables that are exported, so that `analyze` on those gives the same."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        ratings = _intake(connection, experiment)
        scores = Table.of("scores.csv", *scoring.score_table(connection, experiment))
    return build_report(ratings, [ScoreFile(scores)])


def report_file(context: Context, experiment_id: str, name: str) -> str:
    """`report.html`, `report.json`, or one of the report's tables or plots."""
    with context.db.read() as connection:
        title = load_experiment(connection, experiment_id).name
    return export(report(context, experiment_id), name, title=title)


def plan(context: Context, experiment_id: str, difference: float | None) -> Plan:
    """For this experiment's systems and length, with its ratings so far as the pilot."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        pilot, grid = _intake(connection, experiment), load_grid(connection, experiment)
    rated = {system for rating in pilot.ratings if not rating.control for system in rating.systems}
    systems = rated or (grid.systems if experiment.method.rates_reference else grid.others)
    count = min(max(2, len(systems)), MAX_SYSTEMS)
    goal = Goal(difference=difference, systems=count, trials=experiment.design.max_trials)
    return make_plan(experiment.method, pilot.study.scale, goal, pilot if pilot.ratings else None)


def _intake(connection: sa.Connection, experiment: Experiment) -> Intake:
    table = Table.of("ratings.csv", *_ratings(connection, experiment))
    return take_in(experiment.method, table, **experiment.design.analysis_options())


def _ratings(connection: sa.Connection, experiment: Experiment) -> tuple[list[str], list[dict[str, object]]]:
    method = experiment.method
    columns = ["listener", *method.rating_columns, "rating", *method.extra_columns, *_RECORDED]
    about = (items.c.systems, items.c.control, listeners.c.number, listeners.c.state, listeners.c.simulated)
    query = ratings_of(experiment.id, trials, *about).join(items, items.c.id == trials.c.item_id)
    rows = connection.execute(query.order_by(listeners.c.number, trials.c.position))
    design = experiment.design
    labelled = (choice for choice in method.choices(design) if choice.label)
    labels = (c.label if isinstance(c.value, str) else f"{c.value} = {c.label}" for c in labelled)
    asked = {"test_question": design.question or method.question(design), "test_labels": ", ".join(labels)}
    return columns, [_rating(row, experiment) | asked for row in rows]


def _rating(row: sa.Row[Any], experiment: Experiment) -> dict[str, object]:
    trial = Trial(item_of(row), row.side, [Clip(*clip) for clip in row.clips])
    groups = {
        experiment.design.groups.get(system) for system in row.systems if system != experiment.reference
    }
    return experiment.method.record(trial, experiment.design) | {
        "listener": listener_name(row.number, simulated=row.simulated),
        "rating": row.rating,
        "group": groups.pop() if len(groups) == 1 else None,
        "reference_system": experiment.reference,
        "position": row.position,
        "seconds": row.seconds,
        "plays": " ".join(map(str, row.plays or ())),
        "answered_at": row.answered_at.isoformat(timespec="milliseconds") + "Z",
        "finished": row.state == "finished",
        "simulated": row.simulated,
    }
