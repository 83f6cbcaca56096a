"""The SQL of tests with a goal or a budget: what is spent, and the stored course of each."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from earmark.methods.analysing.stopping import Ending
from earmark.methods.running.pool import Shares
from earmark.services.core.queries import with_parts
from earmark.services.core.records import Experiment
from earmark.storage.database import upsert
from earmark.storage.schema import experiments, listeners, steering


@dataclass(frozen=True)
class Course:
    """A row of `steering`."""

    stamp: str = ""
    shares: Shares = field(default_factory=dict)
    look: int = 0
    ending: Ending | None = None


class Spending(NamedTuple):
    """Of one test's listeners."""

    spent: int  # scored trials of this round, from those who finished and passed
    promised: int  # those of this round's listeners who are under way
    each: int  # the most that a listener of this round got; 0 before the first
    unsettled: int  # listeners of any round whose ratings may be about to change
    passed: str  # changes when those who finished and passed do, or their answers
    everyone: str  # changes with anybody's answer


_L = listeners.c
_OWN = _L.experiment_id == sa.bindparam("id")
_PASSED, _THIS_ROUND = _L.state == "finished", _L.round == sa.bindparam("round")
_UNDER_WAY = (_L.state == "active") & (_L.seen_at >= sa.bindparam("idle_since"))
_ON_LAST_PAGE = (_L.remaining == 0) & ~_L.sealed & (_L.seen_at >= sa.bindparam("last_page_since"))
# Built once: making a statement costs more than running it.
_SPENDING = sa.select(
    sa.func.sum(_L.scored).filter(_THIS_ROUND, _PASSED),
    sa.func.sum(_L.scored).filter(_THIS_ROUND, _UNDER_WAY),
    sa.func.max(_L.scored).filter(_THIS_ROUND),
    sa.func.count().filter(_UNDER_WAY | _ON_LAST_PAGE | _L.review_due),
    sa.func.count().filter(_PASSED),
    sa.func.sum(_L.number).filter(_PASSED),
    sa.func.max(_L.seen_at).filter(_PASSED),
    sa.func.count(),
    sa.func.max(_L.seen_at),
).where(_OWN, _L.state != "erased")
_COURSE = sa.select(steering, sa.exists().where(_OWN, _PASSED).label("has_listeners")).where(
    steering.c.experiment_id == sa.bindparam("id")
)


def count_spending(
    connection: sa.Connection, test: Experiment, idle_since: datetime, last_page_since: datetime
) -> Spending:
    times = {"idle_since": idle_since, "last_page_since": last_page_since}
    row = connection.execute(_SPENDING, {"id": test.id, "round": test.round, **times}).one()
    spent, promised, each, unsettled = (count or 0 for count in row[:4])
    return Spending(spent, promised, each, unsettled, str(row[4:7]), str(row[7:]))


def load_course(connection: sa.Connection, test: Experiment) -> Course:
    """A row from an earlier round has no force, and nor has one whose listeners are gone."""
    if (row := connection.execute(_COURSE, {"id": test.id}).first()) is None:
        return Course()
    if row.round != test.round or not row.has_listeners:
        return Course(row.stamp)
    shares: Shares = {(first, second): share for first, second, share in row.shares}
    return Course(row.stamp, shares, row.look, row.ending and Ending(row.ending))


def store_course(connection: sa.Connection, test: Experiment, course: Course) -> None:
    shares = [[*pair, share] for pair, share in course.shares.items()]
    row = vars(course) | {"experiment_id": test.id, "round": test.round, "shares": shares}
    upsert(connection, steering, [row])


def clear_endings(connection: sa.Connection, experiment_id: str) -> None:
    """Of all its tests. The looks that were taken stay so."""
    tests = sa.select(experiments.c.id).where(with_parts(experiment_id))
    connection.execute(
        steering.update().where(steering.c.experiment_id.in_(tests)).values(ending=None, stamp="")
    )
