"""The database in which DBOS keeps its jobs."""

import sqlite3
from contextlib import closing
from typing import Any

from earmark.storage.database import Database, make_safe


def queue_database(db: Database) -> tuple[str, dict[str, Any]]:
    """Its URL, and options for `create_engine`.

    On SQLite it is a file of its own, so that polling for jobs never makes a rating wait. That file has
    a rollback journal: DBOS does not take the lock that makes a write-ahead log safe (see `Database`).
    """
    if not db.is_sqlite:
        return db.url.render_as_string(hide_password=False), {}
    path = f"{db.url.database}.jobs"
    # WAL mode is stored in the file. Leaving it fails if two processes try at once, hence the lock.
    with db.turn_to_write(), closing(sqlite3.connect(path, timeout=30)) as connection:
        connection.execute("PRAGMA journal_mode=DELETE")
    options = {"pool_events": [(lambda connection, _: make_safe(connection), "connect")]}
    return db.url.set(database=path).render_as_string(), options
