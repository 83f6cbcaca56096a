"""The steps that take deleted rows out of a database's files.

A step returns False if it has to wait, for a reader or for a pause in the listeners' work. It never
waits long itself, as listeners would be waiting behind it.
"""

import errno
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa

from earmark.storage.database import Database, make_safe
from earmark.storage.experiment_rows import experiment_tables
from earmark.storage.schema import listeners, models, now, scores

Step = Callable[[Database], bool]

_LOCK_WAIT_MS = 50
_SMALL_BYTES = 32 * 2**20  # rewritten in a fraction of a second
_PAUSE = timedelta(minutes=2)
_TABLES = [*experiment_tables(), scores, models]
_LOCK_NOT_AVAILABLE = "55P03"
# A transaction or a replica that can still see the deleted rows, or a transaction that has held its locks for
# long. The xmin of a row of `erasures` is that of its last step.
_READERS = sa.text("""WITH newest AS (SELECT min(age(xmin)) AS age FROM erasures)
    SELECT EXISTS (SELECT FROM pg_replication_slots, newest WHERE age(xmin) >= newest.age)
    OR EXISTS (SELECT FROM pg_stat_activity, newest
        WHERE (datname = current_database() OR datname IS NULL) AND backend_xmin IS NOT NULL
        AND (age(backend_xmin) >= newest.age OR xact_start < now() - interval '1 second'))""")


def steps(db: Database) -> list[Step]:
    if db.is_sqlite:
        # Emptying the log removes nearly everything at once. The rewrite may have to wait for a pause.
        return [_empty_log, _rewrite_file, _empty_log]
    return [_rewrite_tables, _rewrite_statistics]


def _may_rewrite(db: Database, size: int) -> bool:
    if size <= _SMALL_BYTES:
        return True
    at_work = sa.exists().where(listeners.c.seen_at > now() - _PAUSE, listeners.c.state != "erased")
    with db.read() as connection:
        return not connection.scalar(sa.select(at_work))


@contextmanager
def _sqlite_turn(db: Database) -> Iterator[sqlite3.Connection]:
    path = str(db.url.database)
    with db.turn_to_write(), closing(sqlite3.connect(path, timeout=_LOCK_WAIT_MS / 1000)) as connection:
        make_safe(connection)
        yield connection


def _empty_log(db: Database) -> bool:
    """Writes the pages that `secure_delete` has cleared into the file, and drops their old versions."""
    with _sqlite_turn(db) as connection:
        busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy


def _rewrite_file(db: Database) -> bool:
    """`secure_delete` misses the copies that a row left behind when it moved to another page."""
    path = Path(str(db.url.database))
    size = path.stat().st_size
    # The copy passes through a temporary file and the log, and must not take the room that ratings need.
    if shutil.disk_usage(path.parent).free < 3 * size:
        raise OSError(errno.ENOSPC, "it needs free room for three copies of the database", str(path))
    if not _may_rewrite(db, size):
        return False
    with _sqlite_turn(db) as connection:
        connection.execute("VACUUM")
    return True


def _rewrite_tables(db: Database) -> bool:
    """A plain VACUUM would leave the bytes in the pages' free space."""
    names = [table.name for table in _TABLES]
    with db.read() as connection:
        size = sum(connection.scalar(sa.select(sa.func.pg_total_relation_size(name))) for name in names)
    # The planner's statistics hold sample values, and ANALYZE leaves those of a table that is now empty.
    # Giving a column its own type again drops them.
    forget_samples = [
        f'ALTER TABLE {table.name} ALTER "{column.name}" TYPE text'
        for table in _TABLES
        for column in table.c
        if isinstance(column.type, sa.Text) and not column.primary_key and not column.foreign_keys
    ]
    rewrite = f"VACUUM (FULL, ANALYZE) {', '.join(names)}"
    return _may_rewrite(db, size) and _run_without_readers(db, *forget_samples, rewrite)


def _rewrite_statistics(db: Database) -> bool:
    return _run_without_readers(db, "VACUUM FULL pg_statistic")


def _run_without_readers(db: Database, *statements: str) -> bool:
    """PostgreSQL's VACUUM would silently keep the rows that a reader can still see."""
    engine = sa.create_engine(db.url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as connection:
        if connection.scalar(_READERS):
            return False
        connection.exec_driver_sql(f"SET lock_timeout = {_LOCK_WAIT_MS}")
        try:
            for statement in statements:
                connection.exec_driver_sql(statement)
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                raise
            return False
    return True
