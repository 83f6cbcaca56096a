"""Connections to SQLite or PostgreSQL."""

import math
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite

from earmark.errors import BadInput, storage_cause
from earmark.settings import Settings
from earmark.storage import revisions
from earmark.storage.file_lock import FileLock

AnyRow = sa.Row[*tuple[Any, ...]]

_WAIT_SECONDS = 60
_TRUSTED_SECONDS = 0.2  # PostgreSQL takes longer than this to restart


def database_url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.data / "earmark.sqlite"))
    try:
        url = sa.make_url(settings.database_url)
    except (sa.exc.ArgumentError, ValueError) as error:
        raise BadInput("EARMARK_DATABASE_URL is not a URL such as postgresql://user@host/name") from error
    if url.get_backend_name() in {"postgres", "postgresql"}:
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return url.set(database=str(Path(url.database).resolve()))
    raise BadInput("EARMARK_DATABASE_URL must name a PostgreSQL database or an SQLite file")


class Database:
    """On SQLite, every write and checkpoint happens within `turn_to_write`.

    SQLite 3.7.0 to 3.51.2 can lose a commit that restarts the log just as another connection begins a
    checkpoint (https://sqlite.org/wal.html#walresetbug). Its own write lock does not prevent that: the
    automatic checkpoint after a commit runs without it.
    """

    def __init__(self, url: sa.URL) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            # A plain BEGIN that later needs SQLite's write lock fails at once, whatever the busy timeout.
            self._writer = _sqlite_engine(url, "BEGIN IMMEDIATE", connections=1)
            self._reader = _sqlite_engine(url, "BEGIN", "query_only=ON", connections=8)
            file = Path(str(url.database)).resolve()
            self._lock = FileLock(Path(f"{file}.lock"), wait_seconds=_WAIT_SECONDS)
        else:
            self._writer = _engine(url, connections=10)
            _check_rested_connections(self._writer)
            sa.event.listen(self._writer, "connect", _prefer_indexes)
            self._reader = self._writer.execution_options(isolation_level="REPEATABLE READ")

    def read(self) -> AbstractContextManager[sa.Connection]:
        """One consistent snapshot."""
        # It ends with a commit, because a rollback makes psycopg forget its prepared statements.
        return self._reader.begin()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction that is on disk when the block ends."""
        with self.turn_to_write(), self._writer.begin() as connection:
            yield connection

    @contextmanager
    def write_step(self) -> Iterator[sa.Connection]:
        """One of many in a row. It then rests as long as it took, so that those who wait get a turn."""
        with self.write() as connection:
            began = time.monotonic()
            yield connection
        time.sleep(time.monotonic() - began)

    def turn_to_write(self) -> AbstractContextManager[None]:
        """Keeps every other thread and process from writing to an SQLite file. PostgreSQL needs no turns."""
        return self._lock.held() if self.is_sqlite else nullcontext()

    def migrate(self, revision: str = "head") -> None:
        """Any number of processes may call it at once: they take turns, and all but one find it done."""
        # SQLite alters a table by dropping it, which with foreign keys on would delete all that refers to it.
        engine = (
            _sqlite_engine(self.url, "BEGIN IMMEDIATE", "foreign_keys=OFF", connections=1)
            if self.is_sqlite
            else _engine(self.url, connections=1)
        )
        try:
            with self.turn_to_write(), engine.begin() as connection:
                take_turn(connection, "migration")
                revisions.upgrade(connection, revision)
        except sa.exc.DatabaseError as error:
            raise BadInput(f"cannot open the database {self}: {storage_cause(error)}") from error
        except OSError as error:
            raise BadInput(f"cannot open the database {self}: {error.filename}: {error.strerror}") from error
        except CommandError as error:
            raise BadInput(f"the database {self} was written by a newer Earmark ({error})") from error
        finally:
            engine.dispose()

    def require_current(self) -> None:
        """For commands that only read, which must not upgrade a database under a running service."""
        revision = None
        if not self.is_sqlite or Path(str(self.url.database)).exists():
            with self.read() as connection:
                revision = revisions.current(connection)
        if revision is None:
            raise BadInput(
                f"there is no Earmark database at {self}; check EARMARK_DATA and EARMARK_DATABASE_URL"
            )
        if revision != revisions.known()[0]:
            raise BadInput(f"the database {self} belongs to another release of Earmark; use that release")

    def __str__(self) -> str:
        """Without a password, which can also be in the query, or partly in the host if it has an @."""
        host = self.url.host and self.url.host.rpartition("@")[2]
        return self.url.set(host=host, query={}).render_as_string(hide_password=True)

    def close(self) -> None:
        self._writer.dispose()
        self._reader.dispose()
        if self.is_sqlite:
            self._lock.close()


def take_turn(connection: sa.Connection, name: str) -> None:
    """Waits for every other write transaction that took `name`. SQLite has one writer anyway."""
    if connection.dialect.name != "sqlite":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(f"earmark {name}"))))


def upsert(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)
    others = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
    connection.execute(
        insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=others), rows
    )


def make_safe(connection: sqlite3.Connection) -> None:
    """Commits are durable, and deleted rows overwritten. On macOS only `fullfsync` reaches the disk."""
    for pragma in ("synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _engine(url: sa.URL, *, connections: int, **options: Any) -> sa.Engine:
    return sa.create_engine(
        url,
        pool_size=connections,
        max_overflow=0,
        pool_use_lifo=True,  # the connection used last has its statements prepared, and its pages cached
        pool_timeout=_WAIT_SECONDS,
        hide_parameters=True,
        **options,
    )


def _check_rested_connections(engine: sa.Engine) -> None:
    """As `pool_pre_ping`, but a busy connection is spared most of the round trips."""

    @sa.event.listens_for(engine, "checkout")
    def check(connection: Any, record: Any, _: object) -> None:
        if time.monotonic() - record.info.get("checked_at", -math.inf) > _TRUSTED_SECONDS:
            try:
                engine.dialect.do_ping(connection)
            except engine.dialect.loaded_dbapi.Error as error:
                raise sa.exc.InvalidatePoolError from error
            record.info["checked_at"] = time.monotonic()


def _prefer_indexes(connection: Any, _: object) -> None:
    """A launch multiplies the tables' sizes in seconds, and PostgreSQL's statistics follow a minute later.

    Until then it would read whole tables for every call. It would also compile each query that has to read
    a whole table, since it now takes those for very slow.
    """
    connection.execute("SET enable_seqscan = off; SET jit = off")
    connection.commit()


def _sqlite_engine(url: sa.URL, begin: str, *pragmas: str, connections: int) -> sa.Engine:
    engine = _engine(url, connections=connections, connect_args={"timeout": _WAIT_SECONDS})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        _switch_to_wal(connection)
        make_safe(connection)
        for pragma in ("foreign_keys=ON", *pragmas):
            connection.execute(f"PRAGMA {pragma}")

    def do_begin(dbapi_connection: Any) -> None:
        dbapi_connection.execute(begin)

    # Not a "begin" event: an engine that has one is slower at every statement.
    engine.dialect.do_begin = do_begin  # type: ignore[method-assign]
    return engine


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """When two switch a new file at once, SQLite fails one of them without waiting."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
