"""Which worker processes are alive."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.services.core.context import Context
from earmark.storage.database import upsert
from earmark.storage.schema import now, workers


def check_scoring(context: Context) -> int:
    """The number of live workers. Raises if there is none, or the database or the audio store is away."""
    context.audio.check()
    if not (running := alive(context)):
        raise Conflict("no worker is running")
    return len(running)


_SILENCE = timedelta(seconds=45)  # longer than the native libraries hold the GIL on the longest clip


def report_alive(context: Context, worker_id: str) -> None:
    with context.db.write() as connection:
        moment = _database_time(connection)
        upsert(connection, workers, [{"id": worker_id, "seen_at": moment}])
        connection.execute(workers.delete().where(workers.c.seen_at < moment - _SILENCE))


def report_gone(context: Context, worker_id: str) -> None:
    with context.db.write() as connection:
        connection.execute(workers.delete().where(workers.c.id == worker_id))


def alive(context: Context) -> set[str]:
    with context.db.read() as connection:
        since = _database_time(connection) - _SILENCE
        return set(connection.scalars(sa.select(workers.c.id).where(workers.c.seen_at >= since)))


def _database_time(connection: sa.Connection) -> datetime:
    """Machines' clocks differ. All that share an SQLite file are on one machine."""
    if connection.dialect.name == "sqlite":
        return now()
    return connection.execute(
        sa.select(sa.func.timezone("UTC", sa.func.now(), type_=sa.DateTime))
    ).scalar_one()
