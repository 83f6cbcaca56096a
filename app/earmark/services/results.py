"""An experiment's ratings, scores and report."""

from typing import Any

import sqlalchemy as sa

from earmark.formats.tables import Table, write_csv
from earmark.methods.trials import Clip, Trial
from earmark.report.build import build_report
from earmark.report.model import Report
from earmark.services import scoring
from earmark.services.context import Context
from earmark.services.pool import item_of
from earmark.services.records import Experiment, load_experiment, ratings_of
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
        ratings = Table.of("ratings.csv", *_ratings(connection, experiment))
        scores = Table.of("scores.csv", *scoring.score_table(connection, experiment))
    return build_report(experiment.method, ratings, scores, **experiment.design.analysis_options())


def report_html(context: Context, experiment_id: str) -> str:
    from earmark.report.html import render_report  # matplotlib is slow to import

    with context.db.read() as connection:
        title = load_experiment(connection, experiment_id).name
    return render_report(report(context, experiment_id), title=title)


def _ratings(connection: sa.Connection, experiment: Experiment) -> tuple[list[str], list[dict[str, object]]]:
    method = experiment.method
    columns = ["listener", *method.rating_columns, "rating", *method.extra_columns, *_RECORDED]
    about = (items.c.systems, items.c.control, listeners.c.number, listeners.c.state, listeners.c.simulated)
    query = ratings_of(experiment.id, trials, *about).join(items, items.c.id == trials.c.item_id)
    rows = connection.execute(query.order_by(listeners.c.number, trials.c.position))
    return columns, [_rating(row, experiment) for row in rows]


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
