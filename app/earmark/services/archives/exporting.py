"""One experiment as an archive, for another installation and for people to read."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from earmark.errors import BadInput, NotFound
from earmark.formats.tables.table import write_csv
from earmark.services.archives import queries
from earmark.services.archives.archive_files import write_archive
from earmark.services.archives.queries import Contents
from earmark.services.core.context import Context
from earmark.services.core.queries import load_whole
from earmark.services.core.records import Experiment
from earmark.services.experiments import lifecycle, utterances
from earmark.services.results import experiment_report, listener_review
from earmark.services.scoring import experiment_scores, inversion_models
from earmark.storage.archive import FILES
from earmark.storage.copying import Row, batches, insert_all
from earmark.storage.experiment_rows import belongs_to, experiment_tables
from earmark.storage.schema import FIRST_USER, experiments, listeners, models, scores, trials

TABLES = {
    "ratings.csv": experiment_report.ratings_csv,
    "scores.csv": experiment_report.scores_csv,
    "listeners.csv": listener_review.listeners_csv,
    "checks.csv": listener_review.checks_csv,
    "utterances.csv": utterances.utterances_csv,
}
_OF_EACH_TEST = ("ratings.csv", "checks.csv")
_MOST_LISTED = 20


def export_experiment(context: Context, experiment_id: str, path: Path, *, by: int | None = None) -> Contents:
    """It holds no account, nothing that opens the test or a listener's pages, and no model but `by`'s own."""
    copy_rows = partial(_copy_rows, context, experiment_id, by)
    return write_archive(context, path, "experiment", copy_rows, partial(_tables, experiment_id))


def find_experiment(context: Context, wanted: str) -> str:
    """The id, from an id, a link's code or a name."""
    with context.db.read() as connection:
        rows = queries.list_experiments(connection)
    found = [row for row in rows if row.id == wanted] or [row for row in rows if wanted in row]
    if len(found) == 1:
        return str(found[0].id)
    listed = ", ".join(f"{row.id} ({row.name})" for row in (found or rows)[-_MOST_LISTED:])
    if found:
        raise BadInput(f"several experiments are called {wanted!r}; give an id: {listed}")
    raise NotFound(
        f"there is no experiment {wanted!r}; " + (f"choose from {listed}" if rows else "there are none")
    )


def _copy_rows(
    context: Context, experiment_id: str, by: int | None, source: sa.Connection, target: sa.Connection
) -> None:
    experiment = load_whole(source, experiment_id, "export it")
    if by is not None and inversion_models.is_anothers(context, experiment, by):
        experiment = replace(experiment, scoring=experiment.scoring.model_copy(update={"inversion": None}))
    ids = [test.id for test in experiment.tests]
    chosen = {table: belongs_to(table, ids) for table in experiment_tables()}
    for table, condition in (chosen | {models: models.c.id == experiment.scoring.inversion}).items():
        rows = (
            [_for_export(experiment, table, row) for row in batch]
            for batch in batches(source, table, condition)
        )
        insert_all(target, table, rows)
    insert_all(target, scores, experiment_scores.rows_for_export(source, experiment))


def _for_export(experiment: Experiment, table: sa.Table, row: Row) -> Row:
    if "owner_id" in row:
        row["owner_id"] = FIRST_USER  # in the snapshot, this user has no password
    if table is experiments and row["study_id"]:
        row["code"] = row["id"]  # it has to be unique
    elif table is experiments:
        row |= {"code": "", "scoring": experiment.scoring.model_dump()}
    if table is listeners:
        row["token_hash"] = str(row["id"])  # it has to be unique
    if table is trials:
        row["sequence"] = None
    return row


def readable_tables(context: Context, experiment: Experiment) -> dict[str, str]:
    """By their paths in the archive. The study's own test is its first part."""
    return {name: write(context, experiment.id) for name, write in TABLES.items()} | {
        f"part{number}/{name}": TABLES[name](context, part.id)
        for number, part in enumerate(experiment.parts, 2)
        for name in _OF_EACH_TEST
    }


def _tables(experiment_id: str, snapshot: Context) -> dict[str, bytes]:
    setup = lifecycle.get_setup(snapshot, experiment_id)
    tables = readable_tables(snapshot, setup.experiment)
    for name, keys, clips in (
        ("stimuli.csv", ["system", "utterance"], setup.stimuli),
        ("prompts.csv", ["utterance"], setup.prompts.values()),
    ):
        rows = (vars(clip) | {"file": FILES + clip.audio} for clip in clips)
        tables[name] = write_csv([*keys, "filename", "file"], rows)
    return {name: text.encode() for name, text in tables.items()}
