"""Which worker processes are alive."""

from datetime import timedelta

from earmark.errors import Conflict
from earmark.services.core.context import Context
from earmark.services.core.score_settings import ScoreSettings
from earmark.services.scoring import queries

_SILENCE = timedelta(seconds=45)  # longer than the native libraries hold the GIL on the longest clip


def check_scoring(context: Context) -> int:
    """The number of live workers. Raises if there is none, or the database or the audio store is down."""
    context.audio.check()
    if not (running := alive(context)):
        raise Conflict("no worker is running")
    return len(running)


def report_alive(context: Context, worker_id: str, *, takes_models: bool = False) -> None:
    with context.db.write() as connection:
        moment = queries.database_time(connection)
        queries.save_heartbeat(
            connection, worker_id, moment, takes_models=takes_models, oldest=moment - _SILENCE
        )


def report_gone(context: Context, worker_id: str) -> None:
    with context.db.write() as connection:
        queries.delete_worker(connection, worker_id)


def models_are_wanted(context: Context) -> bool:
    with context.db.read() as connection:
        settings = queries.scoring_settings(connection)
    return any(ScoreSettings.model_validate(scoring).model_metrics for scoring in settings)


def alive(context: Context) -> dict[str, bool]:
    """By id, whether each takes the jobs that need earmark[models]."""
    with context.db.read() as connection:
        return queries.workers_seen_since(connection, queries.database_time(connection) - _SILENCE)
