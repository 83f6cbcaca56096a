"""A new listener: draws their trials from the pool."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, lru_cache
from random import Random
from typing import Any, NamedTuple

import sqlalchemy as sa

from earmark.errors import Closed, Conflict, EarmarkError, or_refusal
from earmark.methods.analysing.stopping import Ending
from earmark.methods.grouping import group_by
from earmark.methods.running.parts import joined, order_of_tests
from earmark.methods.running.trials import Clip, Kind, Step
from earmark.services.core.context import Context
from earmark.services.core.queries import find_by_code
from earmark.services.core.records import Experiment, pack_clips
from earmark.services.listening import pool
from earmark.services.listening.crowd import Arrival, arrival
from earmark.services.listening.live import live_rules, require_open
from earmark.services.listening.queries import listeners as queries
from earmark.services.listening.queries.pool import ALL, count_in
from earmark.services.listening.standing import budgeted
from earmark.services.listening.stock import Stock, stock_of
from earmark.storage.schema import now

FULL = "this listening test has all the listeners that it needs"
FULL_FOR_NOW = "this listening test is full for now; a place may become free later"
UNCLEAR_PARTICIPANT = "this link's participant id matches several people; open it from the site that sent you"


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
    (token,) = _admit_all(context, code, [Link(code, {})], simulated_by)
    if isinstance(token, EarmarkError):
        raise token
    return token


def join_all(context: Context, links: Sequence[Link]) -> list[str | EarmarkError]:
    """Each one's token, or why they were refused. Those for one test share a transaction."""
    tokens: dict[int, str | EarmarkError] = {}
    for code, indexes in group_by(range(len(links)), lambda at: links[at].code).items():
        try:
            tokens |= zip(indexes, _admit_all(context, code, [links[at] for at in indexes]), strict=True)
        except EarmarkError as refusal:
            tokens |= dict.fromkeys(indexes, refusal)
    return [tokens[at] for at in range(len(links))]


class Room:
    """What the target and the budgets leave. Those under way keep their share until they drop out."""

    def __init__(self, connection: sa.Connection, experiment: Experiment) -> None:
        self._target, self._finished, self._under_way = experiment.design.target_listeners, 0, 0
        if self._target:
            self._finished, self._under_way = queries.count_places(
                connection, experiment, pool.idle(experiment)
            )
        self._budgeted = budgeted(connection, experiment)
        # The ratings that each test still needs. Raising its budget undoes SPENT, so the count says that.
        self._needed = {
            one.test.id: one.budget - one.spending.spent - one.spending.promised
            for one in self._budgeted
            if one.course.ending in {None, Ending.SPENT}
        }

    def require_place(self) -> None:
        if self._target and self._finished + self._under_way >= self._target:
            raise Closed(FULL if self._finished >= self._target else FULL_FOR_NOW)
        if self._budgeted and not any(needed > 0 for needed in self._needed.values()):
            raise Closed(FULL if all(one.is_spent for one in self._budgeted) else FULL_FOR_NOW)

    def take_place(self, scored: Mapping[str, int]) -> None:
        """`scored`: the newcomer's trials in each test, by its id."""
        self._under_way += 1
        self._needed = {id: needed - scored[id] for id, needed in self._needed.items()}


def stored_id(connection: sa.Connection, experiment_id: str, participant: str) -> str | None:
    """None for a newcomer. Runs stored by 0.1.0 may differ only in letter case, and are never merged."""
    found = queries.matching_ids(connection, experiment_id, participant)
    if len(found) > 1:
        raise Conflict(UNCLEAR_PARTICIPANT)
    return next(iter(found), None)


def _admit_all(
    context: Context, code: str, links: Sequence[Link], simulated_by: Random | None = None
) -> list[str | EarmarkError]:
    while True:
        with context.db.read() as connection:  # it may be slow, so it comes before the lock
            experiment_id, revision = find_by_code(connection, code)
            stock = stock_of(connection, experiment_id, revision)
            experiment = stock.test.experiment
            stocks = [stock, *(stock_of(connection, part.id, part.revision) for part in experiment.parts)]
        with ExitStack() as held:
            for stock in stocks:
                held.enter_context(stock.in_use)
            with context.db.write() as connection:
                if queries.lock_for_joining(connection, experiment) != revision:
                    continue
                admission = _Admission(connection, stocks, simulated_by)
                tokens = [or_refusal(admission.admit, link) for link in links]
                changes = admission.store()
            for stock, change in zip(stocks, changes, strict=False):
                stock.committed(change)
            return tokens


class _Admission:
    """The listeners who join one experiment in one transaction. `stocks` has one for each of its tests."""

    def __init__(
        self, connection: sa.Connection, stocks: Sequence[Stock], simulated_by: Random | None
    ) -> None:
        self._connection, self._stocks, self._experiment = connection, stocks, stocks[0].test.experiment
        self._simulated, self._rng = bool(simulated_by), simulated_by or Random()
        self._admitted: dict[str, tuple[Arrival, list[list[Step]]]] = {}  # by token, with each test's plan
        self._tokens: dict[str | None, str] = {}  # of the participants among them, by key
        if simulated_by and not self._experiment.demo:
            raise Conflict("simulated listeners take part in demos only")

    def admit(self, link: Link) -> str:
        """One who has joined before goes on where they were, even if the test takes nobody new."""
        arrived = arrival(self._experiment.design, link.query)
        if arrived.participant:
            if stored := stored_id(self._connection, self._experiment.id, arrived.participant):
                token = self._token_for(stored)
                # An imported experiment has another code, and so other tokens.
                queries.set_token(self._connection, self._experiment.id, stored, hash_token(token))
                return token
            key = queries.participant_key(arrived.participant)
            token = self._tokens.setdefault(key, self._token_for(arrived.participant))
        elif link.key:
            token = self._token_for(f"\0{link.key}")  # no participant id has that character
            if queries.token_exists(self._connection, hash_token(token)):
                return token
        else:
            token = secrets.token_hex(16)
        if token not in self._admitted:
            self._admitted[token] = (arrived, self._draw())
        return token

    def store(self) -> list[int]:
        """Returns the number of this change of each pool's totals, or nothing if nobody is new."""
        if not self._admitted:
            return []
        connection, tests = self._connection, self._experiment.tests
        first = queries.last_number(connection, self._experiment.id) + 1
        people = [
            (token, arrived, joined(plans, order_of_tests(self._experiment.design, len(tests), number)))
            for number, (token, (arrived, plans)) in enumerate(self._admitted.items(), first)
        ]
        ids = [
            queries.insert_listeners(
                connection, test.id, [self._listener_row(index, *person) for person in people], first
            )
            for index, test in enumerate(tests)
        ]
        trials = [
            _trial_row(self._stocks[index], ids[index][at], step)
            for at, (_, _, steps) in enumerate(people)
            for index, step in steps
        ]
        queries.insert_trials(connection, trials)
        return [count_in(connection, test.id, own, ALL) for test, own in zip(tests, ids, strict=True)]

    def _token_for(self, name: str) -> str:
        """The same on every device, so that opening the link on a second does not cut off the first."""
        return hmac.new(self._experiment.code.encode(), name.encode(), "sha256").hexdigest()[:32]

    @cached_property
    def _room(self) -> Room:
        return Room(self._connection, self._experiment)

    def _draw(self) -> list[list[Step]]:
        require_open(self._experiment)
        self._room.require_place()
        if not self._admitted:
            for stock in self._stocks:
                pool.release_dropouts(self._connection, stock.test.experiment)
                stock.catch_up(self._connection)
        plans = {stock.test.experiment.id: stock.draw(self._rng) for stock in self._stocks}
        self._room.take_place({id: _count_scored(plan) for id, plan in plans.items()})
        return list(plans.values())

    def _listener_row(
        self, test: int, token: str, arrived: Arrival, steps: Sequence[tuple[int, Step]]
    ) -> dict[str, Any]:
        receipt = "EM" + secrets.token_hex(4).upper()  # with letters, or a spreadsheet takes it for a number
        if test:  # a part's row says nothing of the person, and nobody has its token
            token, arrived, receipt = secrets.token_hex(16), Arrival(None, {}), ""
        own = [step for index, step in steps if index == test]
        return {
            "token_hash": hash_token(token),
            "state": "active",
            "round": self._experiment.round,
            "scored": _count_scored(own),
            "remaining": sum(step.page is not None for step in own),
            "reached": 0,
            "participant": arrived.participant,
            "participant_key": queries.participant_key(arrived.participant),
            "parameters": arrived.parameters,
            "receipt": receipt,
            "simulated": self._simulated,
            "started_at": now(),
            "seen_at": now(),
        }


def _count_scored(steps: Sequence[Step]) -> int:
    """A trial counts once, however many questions it asks."""
    return sum(step.kind == Kind.SCORED and not step.part for step in steps)


def _trial_row(stock: Stock, listener_id: int, step: Step) -> tuple[object, ...]:
    item_id = stock.item_ids[step.item] if step.item and step.kind == Kind.SCORED else None
    seconds = stock.test.audio_seconds(step.clips, step.utterance)
    return (
        *(listener_id, step.kind.value, step.position, step.part, step.page),
        *(item_id, step.utterance, step.side, _clips_json(*step.clips), seconds),
        *(_json_or_null(step.expected), _json_or_null(step.rating)),
    )


@lru_cache(4096)
def _clips_json(*clips: Clip) -> str:
    return json.dumps(pack_clips(clips))


def _json_or_null(value: object) -> str | None:
    return None if value is None else json.dumps(value)
