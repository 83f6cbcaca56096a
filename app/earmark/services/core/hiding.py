"""Hides an experiment while it is imported or deleted, which takes many short transactions.

A hidden experiment has a time at which it is deleted. An import keeps putting that time off, and clears it
at the end. So whatever a crash leaves half done is deleted later.
"""

from datetime import timedelta

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.services.core import erasure, queries
from earmark.services.core.context import Context
from earmark.storage.schema import items, listeners, now

GRACE = timedelta(minutes=10)
_ROWS_A_STEP = {listeners: 25, items: 1000}  # a listener's trials go with them


def put_off_deletion(connection: sa.Connection, experiment_id: str) -> None:
    if not queries.put_off_deletion(connection, experiment_id, now() + GRACE):
        raise Conflict("the import stood still for too long, and was given up; try again")


def show(connection: sa.Connection, experiment_id: str) -> None:
    put_off_deletion(connection, experiment_id)  # raises if some of it may be gone
    queries.set_with_parts(connection, experiment_id, delete_at=None)


def condemn(connection: sa.Connection, experiment_id: str) -> None:
    """From this transaction on it counts as deleted. Call `delete_due` after it."""
    queries.set_with_parts(connection, experiment_id, state="closed", delete_at=now())


def delete_due(context: Context) -> None:
    """Also what a crash has left half imported, or half deleted."""
    with context.db.read() as connection:
        due = queries.due_for_deletion(connection)
    for experiment_id in due:
        while _delete_some(context, experiment_id):
            pass


def _delete_some(context: Context, experiment_id: str) -> bool:
    """Returns whether there is more to delete."""
    with context.db.write_step() as connection:
        if not queries.due_for_deletion(connection, lock=experiment_id):
            return False
        for table, most in _ROWS_A_STEP.items():
            if queries.delete_rows(connection, table, experiment_id, most) == most:
                return True
        erasure.begin(connection, files=queries.delete_experiment(connection, experiment_id))
    return False
