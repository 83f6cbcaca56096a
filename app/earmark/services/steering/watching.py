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
from earmark.services.listening.live import live_rules
from earmark.services.listening.standing import standings
from earmark.services.results.processes import MOST_SECONDS, Lane
from earmark.services.steering import queries
from earmark.services.steering.deciding import steer

_IDLE_SECONDS, _BUSY_SECONDS = 1.0, 0.5  # between polls
_SECONDS_AFTER_FAILURE = 10

log = logging.getLogger("earmark")


def steering(context: Context) -> AbstractContextManager[None]:
    return in_background(partial(_watch, context))


def _watch(context: Context, stop: threading.Event) -> None:
    resting: dict[str, float] = {}  # until when, by experiment: one that fails must not hold up the others
    wait = _IDLE_SECONDS
    with closing(Lane("choosing pairs or taking a look", MOST_SECONDS)) as lane:
        while not stop.wait(wait):
            try:
                with context.db.read() as connection:
                    revisions = queries.steered(connection)
            except (sa.exc.SQLAlchemyError, OSError):  # listeners' calls report an outage
                continue
            wait = _IDLE_SECONDS
            resting = {id: until for id, until in resting.items() if until > time.monotonic()}
            for id in revisions.keys() - resting.keys():
                try:
                    if _renew(context, lane, id, revisions[id]):
                        wait = _BUSY_SECONDS
                except NotFound:  # deleted since it was listed
                    continue
                except Exception as error:  # the thread must outlive any fault of one analysis
                    log.warning(
                        "Cannot steer experiment %s, and will try again: %s", id, storage_cause(error)
                    )
                    resting[id] = time.monotonic() + _SECONDS_AFTER_FAILURE
            if not revisions:
                lane.close()  # its process holds memory


def _renew(context: Context, lane: Lane, experiment_id: str, revision: int) -> bool:
    """Returns whether a listener is under way."""
    with context.db.read() as connection:
        found = standings(connection, live_rules(connection, experiment_id, revision).experiment)
    if not all(one.is_current for one in found):
        lane.wait_for(context, steer, experiment_id)
    return not all(one.settled for one in found)
