"""The SQLite file inside an archive."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from earmark.errors import BadInput
from earmark.storage import revisions
from earmark.storage.database import Database
from earmark.storage.row_checks import readable_rows

_MOST_VALUE_BYTES = 256 * 2**20
_TABLES = """SELECT name FROM main.sqlite_master
    WHERE type = 'table' AND name != 'alembic_version' AND name NOT LIKE 'sqlite%'"""


@contextmanager
def new_snapshot(path: Path, revision: str = "head") -> Iterator[Database]:
    """Once the block ends, the one file holds everything."""
    with closing(Database(sa.URL.create("sqlite", database=str(path)))) as snapshot:
        snapshot.migrate(revision)
        yield snapshot


@contextmanager
def opened_snapshot(foreign: Path, revision: str) -> Iterator[Database]:
    """The rows of a file from anywhere, in today's schema. The file is used up.

    Its own schema is never used, as views and triggers are code. The rows go into tables that the
    migrations make for its revision, and the later migrations follow.
    """
    if revision not in revisions.known():
        raise BadInput("written by a newer Earmark; upgrade to open it")
    path = foreign.with_suffix(".checked")
    with new_snapshot(path, revision) as snapshot:
        try:
            with closing(sqlite3.connect(path)) as connection:
                _take_rows(connection, foreign)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            raise BadInput(f"its database {'does not fit' if full else 'is damaged'} ({error})") from error
        foreign.unlink()
        with readable_rows():
            snapshot.migrate()
        yield snapshot


def _take_rows(connection: sqlite3.Connection, foreign: Path) -> None:
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_VALUE_BYTES)
    # A column's default can make a small file read as a huge one.
    (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
    most_pages = 1000 + 3 * foreign.stat().st_size // page_bytes
    for pragma in ("trusted_schema=OFF", "cell_size_check=ON", f"max_page_count={most_pages}"):
        connection.execute(f"PRAGMA {pragma}")
    connection.execute("ATTACH ? AS archived", [str(foreign)])
    with connection:
        for (table,) in connection.execute(_TABLES).fetchall():
            columns = _plain_columns(connection, "main", table)
            if not _plain_columns(connection, "archived", table) >= columns:
                raise sqlite3.DatabaseError(f"the table {table} is not as Earmark writes it")
            names = ", ".join(f'"{column}"' for column in columns)
            connection.execute(f'DELETE FROM main."{table}"')
            connection.execute(f'INSERT INTO main."{table}" ({names}) SELECT {names} FROM archived."{table}"')
        if orphan := connection.execute("PRAGMA main.foreign_key_check").fetchone():
            raise sqlite3.DatabaseError(f"a row of {orphan[0]} refers to none of {orphan[2]}")


def _plain_columns(connection: sqlite3.Connection, schema: str, table: str) -> set[str]:
    """Those that are stored, not computed; none for a view or a virtual table."""
    stored = f"SELECT 1 FROM {schema}.sqlite_master WHERE name = ? AND type = 'table' AND rootpage > 0"
    if not connection.execute(stored, [table]).fetchone():
        return set()
    columns = connection.execute(
        "SELECT name FROM pragma_table_xinfo(?, ?) WHERE hidden = 0", [table, schema]
    )
    return {name for (name,) in columns}
