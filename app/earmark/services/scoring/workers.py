"""Which worker processes are alive."""

from datetime import timedelta

from earmark.errors import Conflict
from earmark.services.core.context import Context
from earmark.services.scoring import queries

_SILENCE = timedelta(seconds=45)  # longer than the native libraries hold the GIL on the longest clip


def check_scoring(context: Context) -> int:
    """The number of live workers. Raises if there is none, or the database or the audio store is down."""
    context.audio.check()
    if not (running := alive(context)):
        raise Conflict("no worker is running")
    return len(running)


def report_alive(context: Context, worker_id: str) -> None:
    with context.db.write() as connection:
        moment = queries.database_time(connection)
        queries.save_heartbeat(connection, worker_id, moment, oldest=moment - _SILENCE)


def report_gone(context: Context, worker_id: str) -> None:
    with context.db.write() as connection:
        queries.delete_worker(connection, worker_id)


def alive(context: Context) -> set[str]:
    with context.db.read() as connection:
        return queries.workers_seen_since(connection, queries.database_time(connection) - _SILENCE)
