"""An experiment's ratings, scores and report."""

import sqlalchemy as sa

from earmark.formats.ratings.questions import by_question
from earmark.formats.tables.table import Table, write_csv
from earmark.report.build import build_report
from earmark.report.ingest.ratings import Intake, take_in
from earmark.report.ingest.scores import ScoreFile
from earmark.report.model import Report
from earmark.report.output.exports import export
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, load_experiment
from earmark.services.listening.clips import playback_notes
from earmark.services.results.ratings_table import ratings_table
from earmark.services.scoring import experiment_scores


def ratings_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(*ratings_table(connection, load_experiment(connection, experiment_id)))


def scores_csv(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        return write_csv(
            *experiment_scores.score_table(connection, load_experiment(connection, experiment_id))
        )


def report(context: Context, experiment_id: str) -> Report:
    """From the very tables that are exported, so that `analyze` on those differs only in notes."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        ratings = intakes(connection, experiment)
        scores = Table.of("scores.csv", *experiment_scores.score_table(connection, experiment))
        notes = playback_notes(connection, experiment)
    return build_report(ratings, lambda _: [ScoreFile(scores)], notes=notes)


def report_file(context: Context, experiment_id: str, name: str) -> str:
    """`report.html`, `report.json`, or one of the report's tables or plots."""
    with context.db.read() as connection:
        title = load_experiment(connection, experiment_id).name
    return export(report(context, experiment_id), name, title=title)


def intakes(connection: sa.Connection, experiment: Experiment) -> list[Intake]:
    table = Table.of("ratings.csv", *ratings_table(connection, experiment))
    return [take_in(experiment.method, own) for own in by_question(table).values()]
