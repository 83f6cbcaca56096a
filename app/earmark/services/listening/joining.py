"""A new listener: draws their trials from the pool."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

import sqlalchemy as sa

from earmark.errors import Closed, Conflict, EarmarkError, or_refusal
from earmark.methods.grouping import group_by
from earmark.methods.running.steps import Step
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, find_by_code, pack_clips
from earmark.services.listening import participants, pool
from earmark.services.listening.crowd import Arrival, arrival
from earmark.services.listening.live import live_rules, require_open
from earmark.services.listening.stock import Stock, stock_of
from earmark.storage.database import insert_many
from earmark.storage.schema import listeners, now, trials

FULL = "this listening test has all the listeners that it needs"
FULL_FOR_NOW = "this listening test is full for now; a place may become free later"
THEIRS = listeners.c.token_hash.in_(sa.bindparam("hashes", expanding=True))
_KNOWN = sa.select(listeners.c.id).where(listeners.c.token_hash == sa.bindparam("hash"))
_LAST_NUMBER = sa.select(sa.func.max(listeners.c.number)).where(
    listeners.c.experiment_id == sa.bindparam("id")
)
_ADD_LISTENERS = listeners.insert().returning(listeners.c.number, listeners.c.id)


class Link(NamedTuple):
    code: str
    query: Mapping[str, str]
    key: str | None = None  # the same one again gives the same listener


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def find_test(context: Context, code: str) -> Experiment:
    with context.db.read() as connection:
        return live_rules(connection, *find_by_code(connection, code)).experiment


def join(context: Context, code: str, *, simulated_by: Random | None = None) -> str:
    (token,) = join_all(context, [Link(code, {})], simulated_by=simulated_by)
    if isinstance(token, EarmarkError):
        raise token
    return token


def join_all(
    context: Context, links: Sequence[Link], *, simulated_by: Random | None = None
) -> list[str | EarmarkError]:
    """Each one's token, or why they were refused. Those for one test share a transaction."""
    tokens: dict[int, str | EarmarkError] = {}
    for code, places in group_by(range(len(links)), lambda at: links[at].code).items():
        try:
            admitted = _admit_all(context, code, [links[at] for at in places], simulated_by)
            tokens |= zip(places, admitted, strict=True)
        except EarmarkError as refusal:
            tokens |= dict.fromkeys(places, refusal)
    return [tokens[at] for at in range(len(links))]


def require_room(connection: sa.Connection, experiment: Experiment, *, arriving: int = 0) -> None:
    """Raises if there is no place for one more. Those under way hold theirs until they drop out."""
    if not (target := experiment.design.target_listeners):
        return
    count = sa.select(sa.func.count()).where(listeners.c.experiment_id == experiment.id)
    finished = count.where(listeners.c.state == "finished").scalar_subquery()
    under_way = count.where(listeners.c.state == "active", ~pool.idle(experiment)).scalar_subquery()
    n_finished, n_under_way = connection.execute(sa.select(finished, under_way)).one()
    if n_finished + n_under_way + arriving >= target:
        raise Closed(FULL if n_finished >= target else FULL_FOR_NOW)


def _admit_all(
    context: Context, code: str, links: Sequence[Link], simulated_by: Random | None
) -> list[str | EarmarkError]:
    while True:
        with context.db.read() as connection:  # it may be slow, so it comes before the lock
            stock = stock_of(connection, *find_by_code(connection, code))
        with stock.in_use:
            with context.db.write() as connection:
                if find_by_code(connection, code, lock=True)[1] != stock.revision:
                    continue
                door = _Door(connection, stock, simulated_by)
                tokens = [or_refusal(door.admit, link) for link in links]
                change = door.store()
            if change:
                stock.committed(change)
            return tokens


class _Door:
    def __init__(self, connection: sa.Connection, stock: Stock, simulated_by: Random | None) -> None:
        self._connection, self._stock, self._experiment = connection, stock, stock.test.experiment
        self._simulated, self._rng = bool(simulated_by), simulated_by or Random()
        self._admitted: dict[str, tuple[Arrival, list[Step]]] = {}  # by token
        self._tokens: dict[str | None, str] = {}  # of the participants among them, by key
        if simulated_by and not self._experiment.demo:
            raise Conflict("simulated listeners take part in demos only")

    def admit(self, link: Link) -> str:
        """One who has joined before goes on where they were, even if the test takes nobody new."""
        arrived = arrival(self._experiment.design, link.query)
        if arrived.participant:
            if stored := participants.stored_id(self._connection, self._experiment.id, arrived.participant):
                return self._resume(stored)
            key = participants.key_of(arrived.participant)
            token = self._tokens.setdefault(key, self._token_for(arrived.participant))
        elif link.key:
            token = self._token_for(f"\0{link.key}")  # no participant id has that character
            if self._connection.scalar(_KNOWN, {"hash": hash_token(token)}):
                return token
        else:
            token = secrets.token_hex(16)
        if token not in self._admitted:
            self._admitted[token] = (arrived, self._draw())
        return token

    def store(self) -> int | None:
        """The number of this change of the pool's totals, if it is one."""
        if not self._admitted:
            return None
        last = self._connection.scalar(_LAST_NUMBER, {"id": self._experiment.id}) or 0
        rows = [
            _listener_row(token, *admitted)
            | {"experiment_id": self._experiment.id, "number": number, "simulated": self._simulated}
            for number, (token, admitted) in enumerate(self._admitted.items(), last + 1)
        ]
        ids = [listener_id for _, listener_id in sorted(self._connection.execute(_ADD_LISTENERS, rows).all())]
        plans = zip(ids, (plan for _, plan in self._admitted.values()), strict=True)
        insert_many(
            self._connection,
            trials,
            [_trial_row(self._stock, id, step) for id, plan in plans for step in plan],
        )
        return pool.count_in(self._connection, self._experiment.id, ids, pool.ALL)

    def _token_for(self, name: str) -> str:
        """The same on every device, so that opening the link on a second does not cut off the first."""
        return hmac.new(self._experiment.code.encode(), name.encode(), "sha256").hexdigest()[:32]

    def _resume(self, participant: str) -> str:
        """The token is set anew, as an imported experiment has another code."""
        token = self._token_for(participant)
        known = (listeners.c.experiment_id == self._experiment.id, listeners.c.participant == participant)
        self._connection.execute(listeners.update().where(*known).values(token_hash=hash_token(token)))
        return token

    def _draw(self) -> list[Step]:
        require_open(self._experiment)
        require_room(self._connection, self._experiment, arriving=len(self._admitted))
        if not self._admitted:
            pool.release_dropouts(self._connection, self._experiment)
            self._stock.catch_up(self._connection)
        return self._stock.draw(self._rng)


def _listener_row(token: str, arrived: Arrival, plan: list[Step]) -> dict[str, Any]:
    return {
        "token_hash": hash_token(token),
        "state": "active",
        "remaining": sum(step.page is not None for step in plan),
        "reached": 0,
        "participant": arrived.participant,
        "participant_key": participants.key_of(arrived.participant),
        "parameters": arrived.parameters,
        "receipt": "EM"
        + secrets.token_hex(4).upper(),  # with letters, or a spreadsheet takes it for a number
        "started_at": now(),
        "seen_at": now(),
    }


def _trial_row(stock: Stock, listener_id: int, step: Step) -> dict[str, Any]:
    return {
        "listener_id": listener_id,
        "kind": step.kind,
        "position": step.position,
        "part": step.part,
        "page": step.page,
        "item_id": stock.item_ids[step.item] if step.item and step.kind == "scored" else None,
        "utterance": step.utterance,
        "side": step.side,
        "clips": pack_clips(step.clips),
        "audio_seconds": stock.test.audio_seconds(step.clips, step.utterance),
        "expected": step.expected,
        "rating": step.rating,
    }
