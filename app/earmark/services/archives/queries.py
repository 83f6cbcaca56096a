"""The SQL of backups, exports and imports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from earmark.methods.running.trials import Kind
from earmark.services.core.queries import NO_PART, NOT_HIDDEN
from earmark.storage import score_rows
from earmark.storage.copying import replace_tables
from earmark.storage.files.file_uses import files_in_use
from earmark.storage.schema import (
    FIRST_USER,
    attempts,
    erasures,
    experiments,
    metadata,
    models,
    trials,
    users,
    workers,
)

# The tables that are left out describe this installation's processes and disk.
BACKUP_TABLES = [table for table in metadata.sorted_tables if table not in (workers, attempts, erasures)]


@dataclass(frozen=True)
class Contents:
    experiments: int
    ratings: int
    files: int


def count_contents(connection: sa.Connection) -> Contents:
    count = sa.select(sa.func.count())
    rated = count.where(trials.c.kind == Kind.SCORED, trials.c.answered_at.is_not(None))
    return Contents(
        connection.execute(count.select_from(experiments).where(NO_PART)).scalar_one(),
        connection.execute(rated).scalar_one(),
        len(files_in_use(connection)),
    )


def copy_for_backup(source: sa.Connection, target: sa.Connection) -> None:
    replace_tables(source, target, BACKUP_TABLES)
    target.execute(experiments.delete().where(~NOT_HIDDEN))
    score_rows.delete_unused(target)


def signs_of_use(connection: sa.Connection) -> list[str]:
    """What the installation holds. One that was only started, or signed in to, holds nothing."""
    queries = {
        "experiments": sa.select(experiments),
        "models": sa.select(models),
        "accounts": sa.select(users).where((users.c.id != FIRST_USER) | users.c.password_hash.is_not(None)),
    }
    return [name for name, query in queries.items() if connection.scalar(sa.select(query.exists()))]


def list_experiments(connection: sa.Connection) -> Sequence[sa.Row[Any]]:
    """Each one's id, code and name, the oldest first."""
    query = sa.select(*experiments.c["id", "code", "name"]).where(NOT_HIDDEN).order_by("created_at")
    return connection.execute(query).all()


def all_rows(connection: sa.Connection, table: sa.Table) -> Iterable[sa.Row[Any]]:
    return connection.execute(sa.select(table))


def distinct_values(connection: sa.Connection, column: sa.Column[Any]) -> Iterable[Any]:
    return connection.scalars(sa.select(column).distinct())
