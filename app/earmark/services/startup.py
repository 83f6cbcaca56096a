"""Opens an installation, and finishes the work that an upgrade or a crash has left."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from earmark.errors import EarmarkError, storage_cause
from earmark.services.core import hiding
from earmark.services.core.context import Context
from earmark.services.experiments.remeasuring import measure_pending
from earmark.services.listening import screening
from earmark.settings import Settings

_POLL_SECONDS = 60

log = logging.getLogger("earmark")


def open_context(settings: Settings) -> Context:
    """Makes the data folder, and brings what an earlier release stored up to date."""
    context = Context.connect(settings)
    context.db.migrate()
    context.audio.tidy()
    try:
        context.audio.check()
    except OSError as error:  # no reason to stay down: ratings can be saved without it
        log.warning("%s: %s", error.filename, error.strerror)
    measure_pending(context.db, context.audio)
    return context


def resume(context: Context) -> None:
    hiding.delete_due(context)
    screening.review_due(context)


@contextmanager
def resuming(context: Context) -> Iterator[None]:
    """Calls `resume` every minute in a daemon thread. It is safe to stop at any point."""
    stop = threading.Event()

    def poll() -> None:
        while not stop.wait(_POLL_SECONDS):
            try:
                resume(context)
            except (sa.exc.SQLAlchemyError, OSError, EarmarkError) as error:
                log.warning(
                    "Cannot finish interrupted work now, and will try again: %s", storage_cause(error)
                )

    threading.Thread(target=poll, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
