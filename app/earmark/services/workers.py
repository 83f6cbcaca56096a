"""Which worker processes are alive."""

from datetime import timedelta

import sqlalchemy as sa

from earmark.services.context import Context
from earmark.storage.database import upsert
from earmark.storage.schema import now, workers

_SILENCE = timedelta(seconds=45)  # longer than the native libraries hold the GIL on the longest clip


def report_alive(context: Context, worker_id: str) -> None:
    with context.db.write() as connection:
        upsert(connection, workers, [{"id": worker_id, "seen_at": now()}])
        connection.execute(workers.delete().where(workers.c.seen_at < now() - _SILENCE))


def report_gone(context: Context, worker_id: str) -> None:
    with context.db.write() as connection:
        connection.execute(workers.delete().where(workers.c.id == worker_id))


def alive(context: Context) -> set[str]:
    with context.db.read() as connection:
        return set(
            connection.execute(sa.select(workers.c.id).where(workers.c.seen_at >= now() - _SILENCE)).scalars()
        )
