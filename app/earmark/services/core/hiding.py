"""A large experiment comes and goes in many short transactions. It is hidden meanwhile, so none shows.

A hidden experiment has a time at which to delete it. An import keeps putting that off, and then clears it.
"""

from datetime import timedelta

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.core.records import set_experiment
from earmark.storage.schema import experiments, items, listeners, now, stimuli

SHOWN = experiments.c.delete_at.is_(None)
GRACE = timedelta(minutes=10)
_ROWS_A_STEP = {listeners: 25, items: 1000}  # a listener's trials go with them


def put_off_deletion(connection: sa.Connection, experiment_id: str) -> None:
    own = experiments.update().where(experiments.c.id == experiment_id, experiments.c.delete_at > now())
    if not connection.execute(own.values(delete_at=now() + GRACE)).rowcount:
        raise Conflict("the import stood still for too long, and was given up; try again")


def show(connection: sa.Connection, experiment_id: str) -> None:
    put_off_deletion(connection, experiment_id)  # raises if a part of it may be gone
    set_experiment(connection, experiment_id, delete_at=None)


def condemn(connection: sa.Connection, experiment_id: str) -> None:
    """From this transaction on it counts as deleted. Call `delete_due` after it."""
    set_experiment(connection, experiment_id, state="closed", delete_at=now())


def delete_due(context: Context) -> None:
    """Also what a crash has left half imported, or half deleted."""
    with context.db.read() as connection:
        due = connection.scalars(sa.select(experiments.c.id).where(experiments.c.delete_at <= now())).all()
    for experiment_id in due:
        while _delete_some(context, experiment_id):
            pass


def _delete_some(context: Context, experiment_id: str) -> bool:
    """Whether there is more."""
    own = (experiments.c.id == experiment_id, experiments.c.delete_at <= now())
    with context.db.write_step() as connection:
        if not connection.scalar(sa.select(experiments.c.id).where(*own).with_for_update()):
            return False
        for table, most in _ROWS_A_STEP.items():
            some = sa.select(table.c.id).where(table.c.experiment_id == experiment_id).limit(most)
            if connection.execute(table.delete().where(table.c.id.in_(some))).rowcount == most:
                return True
        audio = sa.select(stimuli.c.audio).where(stimuli.c.experiment_id == experiment_id)
        erasure.begin(connection, files=connection.scalars(audio).all())
        connection.execute(experiments.delete().where(experiments.c.id == experiment_id))
    return False
