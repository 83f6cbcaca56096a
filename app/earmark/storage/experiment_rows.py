"""The rows that make up an experiment, found by the schema's foreign keys, and their move to new ids."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager

import sqlalchemy as sa

from earmark.storage.copying import Row, batches
from earmark.storage.schema import experiments, metadata, users

ROWS_A_STEP = 500


def experiment_tables() -> list[sa.Table]:
    """The tables that hold an experiment, found by their foreign keys, parents first. Not its shares."""
    found = [experiments]
    for table in metadata.sorted_tables:
        parents = {key.referred_table for key in table.foreign_key_constraints}
        if parents.intersection(found) and users not in parents:
            found.append(table)
    return found


def belongs_to(table: sa.Table, experiment_ids: Collection[str]) -> sa.ColumnElement[bool]:
    if table is experiments:
        return table.c.id.in_(experiment_ids)
    if "experiment_id" in table.c:
        return table.c.experiment_id.in_(experiment_ids)
    key = next(key for column in table.c if not column.nullable for key in column.foreign_keys)
    return key.parent.in_(sa.select(key.column).where(belongs_to(key.column.table, experiment_ids)))


def copy_renumbered(
    source: sa.Connection,
    step: Callable[[], AbstractContextManager[sa.Connection]],
    experiment_ids: Mapping[str, str],
    adapt: Callable[[sa.Table, Row], Row],
) -> None:
    """Adds the experiments in `source`, under the new `experiment_ids`. The rows are numbered anew.

    `step` opens a transaction of the target, which takes a few hundred rows.
    """
    tables = experiment_tables()
    referred = {key.column for table in tables for key in table.foreign_keys}
    new_ids: dict[sa.ColumnElement[int], dict[int, int]] = {}
    for table in tables:
        serial = table.autoincrement_column
        id_columns = ["id", "study_id"] if table is experiments else {"experiment_id"} & {*table.c.keys()}
        links = {key.parent.name: new_ids[key.column] for key in table.foreign_keys if key.column in new_ids}
        if serial is not None and serial in referred:
            new_ids[serial] = {}
        for batch in batches(source, table, most=ROWS_A_STEP):
            old = [row.pop(serial.name) for row in batch] if serial is not None else []
            rows = [
                adapt(table, row)
                | {name: experiment_ids[row[name]] for name in id_columns if row[name] is not None}
                | {name: ids[row[name]] for name, ids in links.items() if row[name] is not None}
                for row in batch
            ]
            with step() as target:
                if serial is not None and serial in referred:
                    insert = table.insert().returning(serial, sort_by_parameter_order=True)
                    new_ids[serial].update(zip(old, target.scalars(insert, rows), strict=True))
                else:
                    target.execute(table.insert(), rows)
