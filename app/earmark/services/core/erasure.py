"""Takes what has been erased or deleted off the disk: at once if it can, else as soon as it can.

The deletion and the note of it are one transaction, so the work goes on after a crash.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import sqlalchemy as sa

from earmark.errors import storage_cause
from earmark.services.core import queries
from earmark.services.core.background import in_background
from earmark.services.core.context import Context
from earmark.storage import scrubbing
from earmark.storage.files import file_uses, scratch

_POLL_SECONDS = 1
_SECONDS_AFTER_FAILURE = 30
_TIDY_SECONDS = 60

log = logging.getLogger("earmark")
_one_at_a_time = threading.Lock()


def begin(connection: sa.Connection, *, files: Iterable[str | None] = ()) -> None:
    """Call it in the transaction that deletes, and `finish` after it. `files` may now be unused."""
    queries.add_erasure(connection, sorted(set(filter(None, files))))


def finish(context: Context) -> bool:
    """Goes as far as it can now. False if storage failed, which does not undo the deletion."""
    files_gone = _attempt(partial(_delete_files, context))
    return _attempt(partial(_scrub, context)) and files_gone


def is_pending(context: Context) -> bool:
    return bool(_pending(context))


def finishing(context: Context) -> AbstractContextManager[None]:
    """During the block, a thread finishes every process's erasures, and clears this machine's caches."""

    def poll(stop: threading.Event) -> None:
        wait, tidied = _POLL_SECONDS, time.monotonic()
        while not stop.wait(wait):
            _attempt(partial(scratch.clear_abandoned, context.audio.scratch))
            if time.monotonic() > tidied + _TIDY_SECONDS:
                tidied = time.monotonic()
                _attempt(context.audio.tidy)
            wait = _POLL_SECONDS if finish(context) else _SECONDS_AFTER_FAILURE

    return in_background(poll)


def _attempt(work: Callable[[], None]) -> bool:
    try:
        work()
    except (sa.exc.SQLAlchemyError, sqlite3.Error, OSError) as error:
        log.warning(
            "Cannot clear erased data from the disk now, and will try again: %s", storage_cause(error)
        )
        return False
    return True


def _pending(context: Context) -> Sequence[sa.Row[Any]]:
    with context.db.read() as connection:
        return queries.pending_erasures(connection)


def _delete_files(context: Context) -> None:
    """Deletes freed files and their scores. Those rows need scrubbing too, so a new erasure begins."""
    with _one_at_a_time:
        for row in _pending(context):
            if row.files:
                file_uses.delete_unused(context.db, context.audio, row.files)
                with context.db.write() as connection:
                    file_uses.delete_unused_scores(connection)
                    queries.delete_erasures(connection, [row.id])
                    begin(connection)


def _scrub(context: Context) -> None:
    """Clears deleted rows from the database's files. Each step runs once for all erasures that need it."""
    steps = scrubbing.steps(context.db)
    with _one_at_a_time:
        pending = _pending(context)
        progress = {row.id: row.steps_done for row in pending}
        without_files = [row.id for row in pending if not row.files]
        for number, step in enumerate(steps):
            due = [id for id, steps_done in progress.items() if steps_done == number]
            if due and step(context.db):
                progress |= dict.fromkeys(due, number + 1)
                with context.db.write() as connection:
                    queries.advance_erasures(connection, due, number)
                    queries.delete_erasures(connection, without_files, steps_done=len(steps))
