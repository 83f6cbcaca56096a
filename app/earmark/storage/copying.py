"""Rows from one database to another, of either kind, in bounded memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

import sqlalchemy as sa

from earmark.storage.schema import annotations

Row = dict[str, Any]

_MOST_ROWS = 2000
_ROWS_A_STATEMENT = 200


def batches(
    source: sa.Connection, table: sa.Table, *conditions: sa.ColumnElement[bool], most: int = _MOST_ROWS
) -> Iterator[list[Row]]:
    """In the order of the primary key."""
    names = table.c.keys()
    for rows in _streamed(source, table, sa.select(table).where(*conditions), most):
        yield [dict(zip(names, row, strict=True)) for row in rows]


def insert_all(target: sa.Connection, table: sa.Table, rows: Iterable[Sequence[Mapping[str, Any]]]) -> None:
    for batch in filter(None, rows):
        target.execute(table.insert(), batch)


def replace_tables(source: sa.Connection, target: sa.Connection, tables: list[sa.Table]) -> None:
    """Rows keep their ids. `tables` has parents before children."""
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        for rows in _streamed(source, table, sa.select(*(_undecoded(source, column) for column in table.c))):
            insert_undecoded(target, table, table.c.keys(), rows)
        if target.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def lock_tables(connection: sa.Connection, tables: list[sa.Table]) -> None:
    """Others may read them, but not write, until the transaction ends. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        names = map(connection.dialect.identifier_preparer.format_table, tables)
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE")


def _streamed(
    source: sa.Connection, table: sa.Table, query: sa.Select[Any], most: int = _MOST_ROWS
) -> Iterator[Sequence[sa.Row[Any]]]:
    size = 20 if table is annotations else most  # one row there holds a whole track
    with source.execute(query.order_by(*table.primary_key).execution_options(yield_per=size)) as result:
        yield from result.partitions()


def _undecoded(source: sa.Connection, column: sa.Column[Any]) -> sa.ColumnElement[Any]:
    """JSON and times as the text that SQLite stores. Converting them would take most of the time."""
    if isinstance(column.type, sa.DateTime) and source.dialect.name == "postgresql":
        return sa.func.to_char(column, "YYYY-MM-DD HH24:MI:SS.US")
    if isinstance(column.type, sa.JSON | sa.DateTime):
        return sa.cast(column, sa.Text).label(None)
    return column


def insert_undecoded(
    target: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """The quickest way to insert. JSON and times must be text already."""
    quoting = target.dialect.identifier_preparer
    into = f"{quoting.format_table(table)} ({', '.join(map(quoting.quote, columns))})"
    if target.dialect.name == "sqlite":
        # Not `executemany`: it lets go of the GIL for each row, and is slow beside other threads.
        one_row = f"({', '.join('?' * len(columns))})"
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            statement = f"INSERT INTO {into} VALUES {', '.join([one_row] * len(some))}"
            target.exec_driver_sql(statement, tuple(chain.from_iterable(some)))
        return
    any_error = target.dialect.loaded_dbapi.Error
    try:
        with closing(target.connection.cursor()) as cursor, cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except any_error as error:  # as SQLAlchemy would raise it, if it knew COPY
        raise sa.exc.DBAPIError.instance(None, None, error, any_error) from error
