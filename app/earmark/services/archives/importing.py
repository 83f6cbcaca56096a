"""An experiment from another installation's archive, all or nothing."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from earmark.services.archives import import_checks
from earmark.services.core import erasure, hiding
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, Setup
from earmark.services.experiments.studies import aligned
from earmark.storage import archive, score_rows
from earmark.storage.copying import Row, batches, insert_all
from earmark.storage.experiment_rows import ROWS_A_STEP, copy_renumbered
from earmark.storage.files.audio_store import Staging
from earmark.storage.files.file_uses import lock_files
from earmark.storage.schema import FIRST_USER, experiments, listeners, models, now, scores


def import_experiment(context: Context, path: Path, name: str, *, owner_id: int = FIRST_USER) -> str:
    """Its new id. It gets a new link, and is closed if it was open. `name` is for the error messages."""
    with (
        archive.reading(path, "experiment", name=name, limits=context.settings) as reader,
        context.audio.workspace() as folder,
        reader.database(folder) as database,
        context.audio.staging() as staging,
    ):
        snapshot = replace(context, db=database)
        experiment = import_checks.check_rows(snapshot)
        import_checks.check_files(snapshot, experiment, reader, staging)
        import_checks.rehearse(snapshot, experiment)
        experiment_id = secrets.token_hex(6)
        try:
            with database.read() as source:
                _copy_in(context, source, experiment, experiment_id, owner_id, staging)
        except BaseException:
            # If this fails too, the experiment stays hidden and is deleted later.
            with suppress(sa.exc.SQLAlchemyError, OSError):
                with context.db.write() as connection:
                    hiding.condemn(connection, experiment_id)
                hiding.delete_due(context)
                erasure.finish(context)
            raise
    return experiment_id


def _copy_in(
    context: Context,
    source: sa.Connection,
    experiment: Experiment,
    experiment_id: str,
    owner_id: int,
    staging: Staging,
) -> None:
    """In short steps, so that listeners' ratings get their turn. Only the last one shows the experiment."""
    model_id = secrets.token_hex(6) if experiment.scoring.inversion else None
    new_cells = {
        "owner_id": owner_id,
        "state": "draft" if experiment.state == "draft" else "closed",
        "revision": 0,
        "demo": False,
        "imported_at": now(),
        "delete_at": now() + hiding.GRACE,
    }
    designs = {test.id: test.design.model_dump() for test in aligned(Setup(experiment)).experiment.tests}
    new_ids = {experiment.id: experiment_id} | {part.id: secrets.token_hex(6) for part in experiment.parts}

    def adapt(table: sa.Table, row: Row) -> Row:
        if table is listeners:
            return row | {"token_hash": secrets.token_hex(32)}  # of a token that nobody has
        if table is experiments:
            scoring = (
                row["scoring"]
                if row["study_id"]
                else experiment.scoring.model_dump() | {"inversion": model_id}
            )
            return (
                row
                | new_cells
                | {"code": secrets.token_hex(8), "design": designs[row["id"]], "scoring": scoring}
            )
        return row

    @contextmanager
    def step() -> Iterator[sa.Connection]:
        with context.db.write_step() as target:
            yield target
            hiding.put_off_deletion(target, experiment_id)

    copy_renumbered(source, step, new_ids, adapt)
    prefix = score_rows.imported_prefix(experiment_id)
    usable = (score_rows.INPUTS_EXIST, ~scores.c.failed)  # a score that failed there gets another try here
    for batch in batches(source, scores, *usable, most=ROWS_A_STEP):
        with step() as target:
            insert_all(target, scores, [[row | {"key": prefix + row["key"]} for row in batch]])
    with context.db.write() as target:
        hiding.show(target, experiment_id)
        for batch in batches(source, models):
            insert_all(target, models, [[row | {"id": model_id, "owner_id": owner_id} for row in batch]])
        lock_files(target)
        staging.keep()
