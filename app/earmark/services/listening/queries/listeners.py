"""The SQL of listeners: joining, finding a participant's run, and screening."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from earmark.methods.running.trials import Kind
from earmark.services.core.queries import NOT_HIDDEN, present_listeners
from earmark.services.core.records import Experiment
from earmark.services.listening.queries.pool import take_pool_turn
from earmark.storage.copying import insert_undecoded
from earmark.storage.database import AnyRow, take_turn
from earmark.storage.schema import experiments, listeners, trials

TRIAL_COLUMNS = (
    *("listener_id", "kind", "position", "part", "page"),
    *("item_id", "utterance", "side", "clips", "audio_seconds", "expected", "rating"),
)

# Built once: making a statement costs more than running it.
_LOCK_FOR_JOINING = (
    sa.select(experiments.c.revision)
    .where(experiments.c.id == sa.bindparam("id"))
    .with_for_update(key_share=True)  # FOR NO KEY UPDATE
)
_LAST_NUMBER = sa.select(sa.func.max(listeners.c.number)).where(
    listeners.c.experiment_id == sa.bindparam("id")
)
_INSERT = listeners.insert().returning(listeners.c.number, listeners.c.id)
_ANSWER = trials.c["kind", "rating", "expected", "seconds", "audio_seconds", "part"]


def lock_for_joining(connection: sa.Connection, experiment: Experiment) -> int | None:
    """Returns the revision. On PostgreSQL, changes and other joins wait for this lock, but answers do not."""
    revision: int | None = connection.scalar(_LOCK_FOR_JOINING, {"id": experiment.id})
    if experiment.parts:
        take_turn(connection, "pools")  # as a batch of answers does, before it changes several
    for test in experiment.tests:
        take_pool_turn(connection, test.id)
    return revision


def same_person(rows: Any, experiment_id: Any, column: str = "id") -> sa.ScalarSelect[Any]:
    """A column of the row that each of these listeners has in another test of their study.

    Not a join: early in a launch, PostgreSQL would read all that test's listeners for each person.
    """
    other = listeners.alias()
    found = sa.select(other.c[column]).where(
        other.c.experiment_id == experiment_id, other.c.number == rows.c.number
    )
    return found.correlate_except(other).scalar_subquery()


def in_any_test(
    experiment: Experiment, condition: Callable[[Any], sa.ColumnElement[bool]]
) -> sa.ColumnElement[bool]:
    """For a query of its listeners: whether `condition` holds for the columns of one of the person's rows."""
    if not experiment.parts:
        return condition(listeners.c)
    rows = listeners.alias().c
    of_person = (rows.experiment_id.in_([t.id for t in experiment.tests]), rows.number == listeners.c.number)
    return sa.exists().where(*of_person, condition(rows)).correlate(listeners)


def passed_all(experiment: Experiment) -> sa.ColumnElement[bool]:
    return ~in_any_test(experiment, lambda row: row.state != "finished")


def count_places(
    connection: sa.Connection, experiment: Experiment, idle: sa.ColumnElement[bool]
) -> tuple[int, int]:
    """How many of this round have finished, and how many are under way."""
    count = sa.select(sa.func.count()).where(
        listeners.c.experiment_id == experiment.id, listeners.c.round == experiment.round
    )
    finished = count.where(passed_all(experiment))
    under_way = count.where(in_any_test(experiment, lambda row: row.state == "active"), ~idle)
    row = connection.execute(sa.select(finished.scalar_subquery(), under_way.scalar_subquery())).one()
    return row[0], row[1]


def token_exists(connection: sa.Connection, token_hash: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(listeners.c.token_hash == token_hash))))


def set_token(connection: sa.Connection, experiment_id: str, participant: str, token_hash: str) -> None:
    """A row that has this token already is not locked: its listener may be saving an answer."""
    update = listeners.update().where(
        listeners.c.experiment_id == experiment_id,
        listeners.c.participant == participant,
        listeners.c.token_hash != token_hash,
    )
    connection.execute(update.values(token_hash=token_hash))


def last_number(connection: sa.Connection, experiment_id: str) -> int:
    return connection.scalar(_LAST_NUMBER, {"id": experiment_id}) or 0


def insert_listeners(
    connection: sa.Connection, experiment_id: str, rows: Sequence[Mapping[str, Any]], first_number: int
) -> list[int]:
    """Returns their ids, in the order of `rows`."""
    numbered = [
        {**row, "experiment_id": experiment_id, "number": n} for n, row in enumerate(rows, first_number)
    ]
    return [listener_id for _, listener_id in sorted(connection.execute(_INSERT, numbered).all())]


def insert_trials(connection: sa.Connection, rows: Sequence[Sequence[object]]) -> None:
    """Each row has the `TRIAL_COLUMNS`, with JSON as text."""
    insert_undecoded(connection, trials, TRIAL_COLUMNS, rows)


def participant_key(participant: str | None) -> str | None:
    """The same for ids that differ only in letter case."""
    return participant and participant.casefold()


def matching_ids(connection: sa.Connection, experiment_id: str, participant: str) -> list[str]:
    """The stored id that is exactly `participant`, or else all that differ from it only in letter case."""
    if not participant.isprintable():  # such an id never joins, and PostgreSQL refuses to look for a NUL
        return []
    ids = sa.select(listeners.c.participant).where(listeners.c.experiment_id == experiment_id)
    exact = ids.where(listeners.c.participant == participant)
    any_case = ids.where(listeners.c.participant_key == participant_key(participant))
    found = sorted(connection.scalars(sa.union(exact, any_case)))
    return [participant] if participant in found else found


def answers(
    connection: sa.Connection, experiment_id: str, ids: Sequence[int] | None = None
) -> Iterable[AnyRow]:
    """Of these listeners or of all, ordered by listener."""
    query = sa.select(trials.c.listener_id, *_ANSWER).join(listeners)
    whose = listeners.c.experiment_id == experiment_id if ids is None else listeners.c.id.in_(ids)
    return connection.execute(
        query.where(whose, trials.c.answered_at.is_not(None)).order_by(trials.c.listener_id)
    )


def headphone_answers(
    connection: sa.Connection, part: Experiment, ids: Sequence[int] | None = None
) -> Sequence[AnyRow]:
    """As `answers`: those that a part's listeners gave at the start of its study."""
    whose = listeners.c.experiment_id == part.id if ids is None else listeners.c.id.in_(ids)
    return connection.execute(
        sa.select(listeners.c.id.label("listener_id"), *_ANSWER)
        .select_from(listeners.join(trials, trials.c.listener_id == same_person(listeners, part.study_id)))
        .where(whose, trials.c.kind == Kind.HEADPHONES, trials.c.answered_at.is_not(None))
        .order_by(listeners.c.id)
    ).all()


def make_reviews_due(connection: sa.Connection, experiment_id: str) -> None:
    """Call it in the transaction that changes the rules, and `screening.review_due` after it."""
    ended = (listeners.c.state.in_(["finished", "screened"]), listeners.c.remaining == 0)
    update = listeners.update().where(listeners.c.experiment_id == experiment_id, *ended)
    connection.execute(update.values(review_due=True))


def reviews_due(connection: sa.Connection) -> Sequence[AnyRow]:
    return connection.execute(
        sa.select(listeners.c.experiment_id, listeners.c.id).where(listeners.c.review_due)
    ).all()


def mark_reviewed(connection: sa.Connection, ids: Sequence[int]) -> Sequence[AnyRow]:
    """Returns the id and the state of those whose review was still due."""
    update = listeners.update().where(listeners.c.id.in_(ids), listeners.c.review_due)
    return connection.execute(update.values(review_due=False).returning(*listeners.c["id", "state"])).all()


def open_and_unjoined(connection: sa.Connection) -> Sequence[AnyRow]:
    """The id and the revision of each open experiment that nobody has joined."""
    joined = sa.exists().where(present_listeners(experiments.c.id))
    query = sa.select(experiments.c.id, experiments.c.revision)
    return connection.execute(query.where(experiments.c.state == "open", NOT_HIDDEN, ~joined)).all()
