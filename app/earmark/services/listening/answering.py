"""Storing listeners' answers. Those that arrive together share a transaction, and its wait for the disk."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, EarmarkError, NotFound, or_refusal
from earmark.methods.running.scales import typed_text
from earmark.services.core.context import Context
from earmark.services.listening import pool, screening
from earmark.services.listening.joining import THEIRS, hash_token
from earmark.services.listening.live import UNKNOWN_LISTENER, LiveRules, live_rules, require_open
from earmark.storage.schema import experiments, listeners, now, trials

TOO_LATE = "this answer can no longer be changed: the test has gone on to a later page, or has ended"
OVERTAKEN = "a later answer to this question is already stored"

Row = dict[str, Any]
FIRST_UNANSWERED = (  # a listener's page
    sa.select(sa.func.min(trials.c.page))
    .where(trials.c.listener_id == listeners.c.id, trials.c.answered_at.is_(None))
    .scalar_subquery()
)
_SEAL = (
    listeners.update()
    .where(THEIRS, (listeners.c.state == "screened") | FIRST_UNANSWERED.is_(None))
    .values(sealed=True)
)
# Keeps the experiments as they are until the transaction ends. Other answers need not wait for it.
_REVISIONS = (
    sa.select(experiments.c.id, experiments.c.revision)
    .where(experiments.c.id.in_(sa.select(listeners.c.experiment_id).where(THEIRS)))
    .with_for_update(read=True, key_share=True)
)
_LISTENERS = (
    sa.select(
        *listeners.c["id", "token_hash", "experiment_id", "state"],
        *listeners.c["remaining", "reached", "sealed", "seen_at"],
    )
    .where(THEIRS)
    .order_by(listeners.c.id)
    .with_for_update()
)
_TRIALS = sa.select(
    *trials.c["id", "listener_id", "kind", "page", "position", "part", "clips"],
    *trials.c["rating", "comment", "answered_at", "seconds", "plays", "sequence"],
).where(trials.c.id.in_(sa.bindparam("ids", expanding=True)))
_CHANGING = {
    trials: ("rating", "comment", "answered_at", "seconds", "plays", "sequence"),
    listeners: ("remaining", "reached", "seen_at"),
}
_UPDATES = {table: table.update().where(table.c.id == sa.bindparam("key")) for table in _CHANGING}


@dataclass(frozen=True)
class Given:
    token: str
    trial_id: int
    rating: object
    seconds: float | None = None
    plays: Sequence[int] | None = None
    comment: object = None  # None leaves it as it is
    sequence: int | None = None  # when it was given, as by `current_sequence`; None: as it arrives


def current_sequence() -> int:
    """The server's time in milliseconds, from which a page counts on."""
    return time.time_ns() // 1_000_000


def save_ratings(context: Context, answers: Sequence[Given]) -> list[EarmarkError | None]:
    """Returns once they are on disk, with the reason for each that was refused. A repeat changes nothing."""
    with context.db.write() as connection:
        batch = _Batch(connection, answers)
        refusals = [or_refusal(batch.take, given) for given in answers]
        batch.store()
    return refusals


def seal_runs(context: Context, tokens: Sequence[str]) -> list[None]:
    """Seals those that have ended, after which no answer of theirs can change."""
    hashes = {"hashes": [*map(hash_token, tokens)]}
    with context.db.write() as connection:
        # The locks that saving takes, and in its order, so that an answer comes wholly before or after.
        connection.execute(_REVISIONS, hashes)
        connection.execute(_LISTENERS, hashes)
        connection.execute(_SEAL, hashes)
    return [None] * len(tokens)


class _Batch:
    def __init__(self, connection: sa.Connection, answers: Sequence[Given]) -> None:
        self._connection = connection
        hashes = {"hashes": [hash_token(given.token) for given in answers]}
        revisions = connection.execute(_REVISIONS, hashes).all()
        self._tests = {id: live_rules(connection, id, revision) for id, revision in revisions}
        self._listeners = {
            row.token_hash: row._asdict() for row in connection.execute(_LISTENERS, hashes).all()
        }
        ids = {"ids": [given.trial_id for given in answers]}
        self._trials = {row.id: row._asdict() for row in connection.execute(_TRIALS, ids).all()}
        self._changed: dict[sa.Table, dict[int, Row]] = {trials: {}, listeners: {}}
        self._to_review: dict[int, Row] = {}

    def take(self, given: Given) -> None:
        """Changes nothing if it raises."""
        listener = self._listeners.get(hash_token(given.token))
        if listener is None or listener["experiment_id"] not in self._tests:
            raise NotFound(UNKNOWN_LISTENER)
        trial, test = self._trials.get(given.trial_id), self._tests[listener["experiment_id"]]
        if trial is None or trial["listener_id"] != listener["id"]:
            raise NotFound(f"this listener has no trial {given.trial_id}")
        # Before the value is looked at, or the reply would tell a right guess of the stored answer.
        if _is_past(listener, trial):
            raise Conflict(TOO_LATE)
        require_open(test.experiment)
        rating, comment = _checked(test, trial, given)
        if given.sequence is not None and given.sequence < (trial["sequence"] or 0):
            raise Conflict(OVERTAKEN)
        # One that returns to the stored answer still has to shut out what was given in between.
        unchanged = (rating, comment) == (trial["rating"], trial["comment"])
        if unchanged and given.sequence in (None, trial["sequence"]):
            return
        if rating != trial["rating"]:
            self._answer(listener, trial, rating, given)
        trial.update(
            comment=comment, sequence=current_sequence() if given.sequence is None else given.sequence
        )
        self._changed[trials][trial["id"]] = trial

    def _answer(self, listener: Row, trial: Row, rating: object, given: Given) -> None:
        if listener["state"] == "away":
            pool.move(self._connection, listener["id"], "away", "active")
            listener["state"] = "active"
        moment, seconds = now(), given.seconds
        if seconds is None:
            seconds = (trial["seconds"] or 0) + max(0, (moment - listener["seen_at"]).total_seconds())
        listener.update(
            remaining=listener["remaining"] - (trial["rating"] is None),
            reached=max(listener["reached"], trial["page"]),
            seen_at=moment,
        )
        trial.update(
            rating=rating, answered_at=moment, seconds=round(seconds, 3), plays=given.plays or trial["plays"]
        )
        self._changed[listeners][listener["id"]] = listener
        if not listener["remaining"] or trial["kind"] == "headphones":
            self._to_review[listener["id"]] = listener

    def store(self) -> None:
        for table, rows in self._changed.items():
            if values := [{"key": id} | {c: row[c] for c in _CHANGING[table]} for id, row in rows.items()]:
                self._connection.execute(_UPDATES[table], values)
        for id, listener in self._to_review.items():
            experiment = self._tests[listener["experiment_id"]].experiment
            screening.review(self._connection, experiment, id, listener["state"], listener["remaining"])


def _is_past(listener: Row, trial: Row) -> bool:
    if listener["sealed"]:
        return True
    if trial["page"] is None:
        return False
    if listener["state"] == "screened" and trial["page"] > listener["reached"]:
        return True
    # One that a script has skipped stays open, or its run could never end.
    return trial["page"] < listener["reached"] and trial["rating"] is not None


def _checked(test: LiveRules, trial: Row, given: Given) -> tuple[object, str | None]:
    if trial["page"] is None:
        raise BadInput(f"trial {trial['id']} is only to be heard, not rated")
    rating = test.asked(trial["kind"], trial["position"], trial["part"]).accept(given.rating)
    if given.plays is not None and len(given.plays) != len(trial["clips"]):
        raise BadInput(f"plays needs one count for each of the trial's {len(trial['clips'])} clips")
    return rating, trial["comment"] if given.comment is None else typed_text(given.comment, "comment") or None
