"""Rows from one database to another, of either kind, in bounded memory."""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from earmark.storage.schema import annotations

Row = dict[str, Any]


def batches(
    source: sa.Connection, table: sa.Table, *conditions: sa.ColumnElement[bool]
) -> Iterator[list[Row]]:
    """In the order of the primary key."""
    size = 20 if table is annotations else 2000  # one row there holds a whole track
    query = sa.select(table).where(*conditions).order_by(*table.primary_key)
    with source.execute(query.execution_options(yield_per=size)) as result:
        names = [str(name) for name in result.keys()]  # noqa: SIM118
        for rows in result.partitions():
            yield [dict(zip(names, row, strict=True)) for row in rows]


def insert_all(target: sa.Connection, table: sa.Table, rows: Iterable[list[Row]]) -> None:
    for batch in filter(None, rows):
        target.execute(table.insert(), batch)


def replace_tables(source: sa.Connection, target: sa.Connection, tables: list[sa.Table]) -> None:
    """Rows keep their ids. `tables` has parents before children."""
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        insert_all(target, table, batches(source, table))
        if target.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def lock_tables(connection: sa.Connection, tables: list[sa.Table]) -> None:
    """Others may read them, but not write, until the transaction ends. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        names = map(connection.dialect.identifier_preparer.format_table, tables)
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE")
