"""Notices when an open experiment's stored course is out of date, and has a side process renew it.

It keeps nothing of its own, so every web process runs it, and a crash or restart loses nothing.
"""

import logging
import threading
import time
from contextlib import AbstractContextManager, closing
from functools import partial

import sqlalchemy as sa

from earmark.errors import NotFound, storage_cause
from earmark.services.core.background import in_background
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment
from earmark.services.listening.standing import standings
from earmark.services.results.processes import MOST_SECONDS, Lane
from earmark.services.steering import queries
from earmark.services.steering.deciding import steer

_POLL_SECONDS = 0.5
_SECONDS_AFTER_FAILURE = 10

log = logging.getLogger("earmark")


def steering(context: Context) -> AbstractContextManager[None]:
    return in_background(partial(_watch, context))


def _watch(context: Context, stop: threading.Event) -> None:
    resting: dict[str, float] = {}  # until when, by experiment: one that fails must not hold up the others
    with closing(Lane("choosing pairs or taking a look", MOST_SECONDS)) as lane:
        while not stop.wait(_POLL_SECONDS):
            try:
                with context.db.read() as connection:
                    ids = queries.steered(connection)
            except (sa.exc.SQLAlchemyError, OSError):  # listeners' calls report an outage
                continue
            resting = {id: until for id, until in resting.items() if until > time.monotonic()}
            for id in ids:
                if id not in resting and not _renew(context, lane, id):
                    resting[id] = time.monotonic() + _SECONDS_AFTER_FAILURE
            if not ids:
                lane.close()  # its process holds memory


def _renew(context: Context, lane: Lane, experiment_id: str) -> bool:
    """False if it failed."""
    try:
        with context.db.read() as connection:
            found = standings(connection, load_experiment(connection, experiment_id))
        if not all(one.is_current for one in found):
            lane.wait_for(context, steer, experiment_id)
    except NotFound:  # deleted since it was listed
        pass
    except Exception as error:  # the thread must outlive any fault of one analysis
        log.warning("Cannot steer experiment %s, and will try again: %s", experiment_id, storage_cause(error))
        return False
    return True
