"""One experiment as an archive, for another installation and for people to read."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from earmark.errors import BadInput, NotFound
from earmark.formats.tables.table import write_csv
from earmark.services.archives.archive_files import Contents, write_archive
from earmark.services.core.context import Context
from earmark.services.core.hiding import SHOWN
from earmark.services.core.records import Experiment, load_experiment, load_stimuli
from earmark.services.results import experiment_report, listener_review
from earmark.services.scoring import experiment_scores
from earmark.services.scoring.jobs import imported_prefix
from earmark.storage.archive import FILES
from earmark.storage.copying import Row, batches, insert_all
from earmark.storage.experiment_rows import belongs_to, experiment_tables
from earmark.storage.schema import FIRST_USER, experiments, listeners, models, scores, trials

_MOST_LISTED = 20


def export_experiment(context: Context, experiment_id: str, path: Path) -> Contents:
    """It holds no account, and nothing that opens the test or a listener's pages."""
    copy_rows = partial(_copy_rows, experiment_id)
    return write_archive(context, path, "experiment", copy_rows, partial(_tables, experiment_id))


def find_experiment(context: Context, wanted: str) -> str:
    """The id, from an id, a link's code or a name."""
    with context.db.read() as connection:
        rows = connection.execute(
            sa.select(*experiments.c["id", "code", "name"]).where(SHOWN).order_by("created_at")
        ).all()
    found = [row for row in rows if row.id == wanted] or [row for row in rows if wanted in row]
    if len(found) == 1:
        return str(found[0].id)
    listed = ", ".join(f"{row.id} ({row.name})" for row in (found or rows)[-_MOST_LISTED:])
    if found:
        raise BadInput(f"several experiments are called {wanted!r}; give an id: {listed}")
    raise NotFound(
        f"there is no experiment {wanted!r}; " + (f"choose from {listed}" if rows else "there are none")
    )


def _copy_rows(experiment_id: str, source: sa.Connection, target: sa.Connection) -> None:
    experiment = load_experiment(source, experiment_id)
    chosen = {table: belongs_to(table, experiment.id) for table in experiment_tables()}
    for table, own in (chosen | {models: models.c.id == experiment.scoring.inversion}).items():
        rows = ([_without_access(table, row) for row in batch] for batch in batches(source, table, own))
        insert_all(target, table, rows)
    insert_all(target, scores, _own_scores(source, experiment))


def _without_access(table: sa.Table, row: Row) -> Row:
    if "owner_id" in row:
        row["owner_id"] = FIRST_USER  # the snapshot's own, who has no password
    if table is experiments:
        row["code"] = ""
    if table is listeners:
        row["token_hash"] = str(row["id"])  # it has to be unique
    if table is trials:
        row["sequence"] = None
    return row


def _own_scores(source: sa.Connection, experiment: Experiment) -> Iterator[list[Row]]:
    """Only those that it shows: other experiments may score the same audio in other ways."""
    prefix = imported_prefix(experiment.id)
    wanted: dict[tuple[str, str], set[str]] = {}
    for pair in filter(None, experiment_scores.stored_pairs(source, experiment).values()):
        wanted.setdefault((pair.reference.audio, pair.test.audio), set()).update(pair.recipes().values())
    for (reference, test), recipes in wanted.items():
        query = sa.select(scores).where(scores.c.reference_audio == reference, scores.c.test_audio == test)
        stored = {row.key: row._asdict() for row in source.execute(query)}
        found = {recipe: stored.get(prefix + recipe) or stored.get(recipe) for recipe in recipes}
        yield [row | {"key": recipe} for recipe, row in found.items() if row]


def _tables(experiment_id: str, snapshot: Context) -> dict[str, bytes]:
    with snapshot.db.read() as connection:
        clips = [
            vars(clip) | {"file": FILES + clip.audio} for clip in load_stimuli(connection, experiment_id)
        ]
    return {
        "ratings.csv": experiment_report.ratings_csv(snapshot, experiment_id).encode(),
        "scores.csv": experiment_report.scores_csv(snapshot, experiment_id).encode(),
        "listeners.csv": listener_review.listeners_csv(snapshot, experiment_id).encode(),
        "checks.csv": listener_review.checks_csv(snapshot, experiment_id).encode(),
        "stimuli.csv": write_csv(["system", "utterance", "filename", "file"], clips).encode(),
    }
