"""Storing listeners' answers. Those that arrive together share a transaction, and its wait for the disk."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, EarmarkError, NotFound, or_refusal
from earmark.methods.grouping import group_by
from earmark.methods.running.scales import typed_text
from earmark.methods.running.trials import Kind
from earmark.services.core.context import Context
from earmark.services.listening import pool, screening
from earmark.services.listening.joining import hash_token
from earmark.services.listening.live import UNKNOWN_LISTENER, LiveRules, live_rules, require_open
from earmark.services.listening.queries import trials as queries
from earmark.storage.schema import now

TOO_LATE = "this answer can no longer be changed: the test has gone on to a later page, or has ended"
OVERTAKEN = "a later answer to this question is already stored"

Row = dict[str, Any]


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
        refusals = [or_refusal(batch.take, answer) for answer in answers]
        batch.store()
    return refusals


def seal_runs(context: Context, tokens: Sequence[str]) -> list[None]:
    """Seals those that have ended, after which no answer of theirs can change."""
    with context.db.write() as connection:
        queries.seal_ended_runs(connection, [*map(hash_token, tokens)])
    return [None] * len(tokens)


class _Batch:
    def __init__(self, connection: sa.Connection, answers: Sequence[Given]) -> None:
        self._connection = connection
        revisions, listeners = queries.lock_for_answers(connection, [hash_token(a.token) for a in answers])
        rules = {id: live_rules(connection, id, revision) for id, revision in revisions}
        self._tests = {test.experiment.id: test for one in rules.values() for test in one.tests}
        listeners = [row for row in listeners if row.experiment_id in rules]
        in_studies = [row.token_hash for row in listeners if rules[row.experiment_id].parts]
        rows = (row._asdict() for row in (*listeners, *queries.lock_in_parts(connection, in_studies)))
        # A person's row in each test, the experiment's own first.
        self._runs = group_by(rows, lambda row: row["token_hash"])
        trials = queries.answers(connection, [answer.trial_id for answer in answers])
        self._trials = {row.id: row._asdict() for row in trials}
        self._changed_trials: dict[int, Row] = {}
        self._changed_listeners: dict[int, Row] = {}
        self._to_review: dict[int, Row] = {}

    def take(self, answer: Given) -> None:
        """Changes nothing if it raises."""
        if (run := self._runs.get(hash_token(answer.token))) is None:
            raise NotFound(UNKNOWN_LISTENER)
        trial = self._trials.get(answer.trial_id)
        listener = trial and next((row for row in run if row["id"] == trial["listener_id"]), None)
        if not (trial and listener):
            raise NotFound(f"this listener has no trial {answer.trial_id}")
        test = self._tests[listener["experiment_id"]]
        # Before the value is looked at, or the reply would tell a right guess of the stored answer.
        if run[0]["sealed"] or _is_past(listener, trial):
            raise Conflict(TOO_LATE)
        # Told that it is closed, someone who has answered everything would be sent back without their code.
        if test.experiment.state == "closed" and not any(row["remaining"] for row in run):
            raise Conflict(TOO_LATE)
        require_open(test.experiment)
        rating, comment = _checked(test, trial, answer)
        if answer.sequence is not None and answer.sequence < (trial["sequence"] or 0):
            raise Conflict(OVERTAKEN)
        # A return to the stored answer is saved too: its sequence number keeps out a delayed, older answer.
        unchanged = (rating, comment) == (trial["rating"], trial["comment"])
        if unchanged and answer.sequence in (None, trial["sequence"]):
            return
        if rating != trial["rating"]:
            self._answer(listener, trial, rating, answer)
        trial.update(
            comment=comment, sequence=current_sequence() if answer.sequence is None else answer.sequence
        )
        self._changed_trials[trial["id"]] = trial

    def _answer(self, listener: Row, trial: Row, rating: object, answer: Given) -> None:
        moment, seconds = now(), answer.seconds
        if seconds is None:
            seconds = (trial["seconds"] or 0) + max(0, (moment - listener["seen_at"]).total_seconds())
        if trial["rating"] is None:
            listener["remaining"] -= 1
        for row in self._runs[
            listener["token_hash"]
        ]:  # who works on one test has not dropped out of the next
            if row["state"] == "away":
                self._move(row, "active")
            row.update(reached=max(row["reached"], trial["page"]), seen_at=moment)
            self._changed_listeners[row["id"]] = row
        trial.update(
            rating=rating, answered_at=moment, seconds=round(seconds, 3), plays=answer.plays or trial["plays"]
        )
        if not listener["remaining"] or trial["kind"] == Kind.HEADPHONES:
            self._to_review[listener["id"]] = listener

    def store(self) -> None:
        queries.store_answers(
            self._connection, self._changed_trials.values(), self._changed_listeners.values()
        )
        for id, listener in self._to_review.items():
            experiment = self._tests[listener["experiment_id"]].experiment
            state = screening.verdict(self._connection, experiment, id, listener["remaining"])
            # The headphone check, which alone is judged early, decides for all the tests that are to come.
            run = self._runs[listener["token_hash"]]
            for row in [row for row in run if row["remaining"]] if listener["remaining"] else [listener]:
                self._move(row, state)

    def _move(self, listener: Row, state: str) -> None:
        pool.move(self._connection, listener["id"], listener["state"], state)
        listener["state"] = state


def _is_past(listener: Row, trial: Row) -> bool:
    if trial["page"] is None:
        return False
    if listener["state"] == "screened" and trial["page"] > listener["reached"]:
        return True
    # A trial that a script has skipped stays open. Otherwise its run could never end.
    return trial["page"] < listener["reached"] and trial["rating"] is not None


def _checked(test: LiveRules, trial: Row, answer: Given) -> tuple[object, str | None]:
    if trial["page"] is None:
        raise BadInput(f"trial {trial['id']} is only to be heard, not rated")
    rating = test.asked(trial["kind"], trial["position"], trial["part"]).accept(answer.rating)
    if answer.plays is not None and len(answer.plays) != len(trial["clips"]):
        raise BadInput(f"plays needs one count for each of the trial's {len(trial['clips'])} clips")
    return rating, trial["comment"] if answer.comment is None else typed_text(
        answer.comment, "comment"
    ) or None
