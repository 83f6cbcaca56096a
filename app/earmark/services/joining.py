"""A new listener: draws their trials from the pool."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping
from random import Random
from typing import Any

import sqlalchemy as sa

from earmark.errors import Closed, Conflict
from earmark.methods.planning import Step
from earmark.services import pool
from earmark.services.context import Context
from earmark.services.crowd import Arrival, arrival
from earmark.services.live import LiveTest, live_test, require_open
from earmark.services.records import Experiment, find_by_code, pack_clips
from earmark.storage.schema import listeners, now, trials

FULL = "this listening test has all the listeners that it needs"


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def find_test(context: Context, code: str) -> Experiment:
    with context.db.read() as connection:
        return live_test(connection, *find_by_code(connection, code)).experiment


def join(
    context: Context, code: str, query: Mapping[str, str] | None = None, *, simulated_by: Random | None = None
) -> str:
    """The listener's token. `query` is their link's: a returning participant goes on where they were."""
    with context.db.write() as connection:
        test = live_test(connection, *find_by_code(connection, code, lock=True))
        experiment, token = test.experiment, secrets.token_hex(16)
        arrived = arrival(experiment.design, query or {})
        if arrived.participant:
            # The same on every device, so that opening the link on a second does not cut off the first.
            token = hmac.new(code.encode(), arrived.participant.encode(), "sha256").hexdigest()[:32]
            known = listeners.update().where(
                listeners.c.experiment_id == experiment.id, listeners.c.participant == arrived.participant
            )
            if connection.execute(known.values(token_hash=hash_token(token))).rowcount:
                return token
        require_open(experiment)
        _require_room(connection, experiment)
        if simulated_by and not experiment.demo:
            raise Conflict("simulated listeners take part in demos only")
        pool.release_dropouts(connection, experiment)
        plan = test.plan(
            connection, pool.tallies(connection, experiment.id, test.items), simulated_by or Random()
        )
        listener_id = _insert_listener(
            connection, experiment, token, arrived, plan, simulated=bool(simulated_by)
        )
        connection.execute(trials.insert(), [_trial_row(test, listener_id, step) for step in plan])
        pool.count_in(connection, [listener_id], pool.ALL)
    return token


def _require_room(connection: sa.Connection, experiment: Experiment) -> None:
    """Only the finished count: one who has given up must not keep their replacement out."""
    if target := experiment.design.target_listeners:
        finished = (listeners.c.experiment_id == experiment.id, listeners.c.state == "finished")
        if connection.execute(sa.select(sa.func.count()).where(*finished)).scalar_one() >= target:
            raise Closed(FULL)


def _insert_listener(
    connection: sa.Connection,
    experiment: Experiment,
    token: str,
    arrived: Arrival,
    plan: list[Step],
    *,
    simulated: bool,
) -> int:
    last = sa.select(sa.func.max(listeners.c.number)).where(listeners.c.experiment_id == experiment.id)
    row = {
        "experiment_id": experiment.id,
        "number": (connection.execute(last).scalar() or 0) + 1,
        "token_hash": hash_token(token),
        "state": "active",
        "remaining": sum(step.page is not None for step in plan),
        "reached": 0,
        "participant": arrived.participant,
        "parameters": arrived.parameters,
        "receipt": "EM"
        + secrets.token_hex(4).upper(),  # with letters, or a spreadsheet takes it for a number
        "simulated": simulated,
        "started_at": now(),
        "seen_at": now(),
    }
    return int(connection.execute(listeners.insert().returning(listeners.c.id), row).scalar_one())


def _trial_row(test: LiveTest, listener_id: int, step: Step) -> dict[str, Any]:
    return {
        "listener_id": listener_id,
        "kind": step.kind,
        "position": step.position,
        "part": step.part,
        "page": step.page,
        "item_id": test.item_ids[step.item] if step.item and step.kind == "scored" else None,
        "utterance": step.utterance,
        "side": step.side,
        "clips": pack_clips(step.clips),
        "audio_seconds": test.audio_seconds(step.clips, step.utterance),
        "expected": step.expected,
        "rating": step.rating,
    }
