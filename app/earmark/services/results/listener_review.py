"""An experiment's listeners: whom to approve and why, what they told about themselves, and erasing one."""

import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from earmark.errors import Conflict, NotFound
from earmark.formats.tables.table import write_csv
from earmark.methods.running import quality
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, load_experiment, unpack_clips
from earmark.services.listening import participants, pool, screening
from earmark.services.listening.crowd import Arrival, ending
from earmark.services.results import payment
from earmark.storage.schema import listeners, timestamp, trials

_COLUMNS = [
    "listener",
    "participant",
    "state",
    "approve",
    "reason",
    "completion_code",
    "answered",
    "total",
    "started_at",
    "seen_at",
    "pay_advice",
    "left_out",
]
_CHECK_COLUMNS = [
    "listener",
    "check",
    "systems",
    "utterance",
    "expected",
    "tolerance",
    "answer",
    "passed",
    "comment",
]


@dataclass(frozen=True)
class Member:
    listener: str
    participant: str | None
    state: str  # finished, screened out, active or dropped out
    approve: bool | None  # False only where the platform allows a rejection
    pay_advice: payment.Advice
    left_out: bool  # of the analysis, by quality control
    reason: str
    completion_code: str | None
    answered: int
    total: int
    started_at: str
    seen_at: str
    parameters: dict[str, str]
    answers: dict[str, Any]  # to the questions before and after


def listener_name(number: int, *, simulated: bool) -> str:
    return f"{'simulated-' if simulated else 'L'}{number:03}"


def standing(experiment: Experiment) -> sa.Label[str]:
    return sa.case(
        (listeners.c.state == "finished", "finished"),
        (listeners.c.state == "screened", "screened out"),
        (pool.idle(experiment), "dropped out"),
        else_="active",
    ).label("standing")


def present(experiment_id: str) -> sa.ColumnElement[bool]:
    return sa.and_(listeners.c.experiment_id == experiment_id, listeners.c.state != "erased")


def answer_counts() -> list[sa.Label[int]]:
    own = (trials.c.listener_id == listeners.c.id, trials.c.kind == "scored")
    return [
        sa.select(sa.func.count(column)).where(*own).scalar_subquery().label(name)
        for name, column in (("answered", trials.c.answered_at), ("total", trials.c.id))
    ]


def members(context: Context, experiment_id: str) -> list[Member]:
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        faults, answers = screening.faults(connection, experiment), _survey_answers(connection, experiment)
        traps = _failed_traps(connection, experiment)
        query = sa.select(listeners, standing(experiment), *answer_counts()).where(present(experiment.id))
        rows = connection.execute(query.order_by(listeners.c.number)).all()
    return [_member(experiment, row, faults.get(row.id, []), traps[row.id], answers[row.id]) for row in rows]


def listeners_csv(context: Context, experiment_id: str) -> str:
    rows = [
        vars(member)
        | {f"link_{name}": value for name, value in member.parameters.items()}
        | {f"{name}_answer" if name in _COLUMNS else name: value for name, value in member.answers.items()}
        for member in members(context, experiment_id)
    ]
    others = (column for row in rows for column, cell in row.items() if not isinstance(cell, dict))
    return write_csv(list(dict.fromkeys([*_COLUMNS, *others])), rows)


def checks_csv(context: Context, experiment_id: str) -> str:
    """Kept out of ratings.csv, where they would slip into someone's own means."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        query = (
            sa.select(trials, listeners.c.number, listeners.c.simulated)
            .select_from(trials.join(listeners))
            .where(present(experiment.id), trials.c.expected.is_not(None), trials.c.answered_at.is_not(None))
        )
        rows = connection.execute(query.order_by(trials.c.id)).all()
    cells = (
        (
            _name_of(row),
            row.kind,
            "; ".join(f"{clip.system} {clip.effect}".strip() for clip in unpack_clips(row.clips)),
            row.utterance,
            *row.expected[:2],
            row.rating,
            quality.passes(experiment.method, screening.answered(row)),
            row.comment,
        )
        for row in rows
    )
    return write_csv(_CHECK_COLUMNS, (dict(zip(_CHECK_COLUMNS, own, strict=True)) for own in cells))


def erase(
    context: Context, experiment_id: str, *, name: str | None = None, participant: str | None = None
) -> str:
    """Erases the one person with this name or this id. Returns their name, which nobody else will get."""
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        found = _only_match(connection, experiment.id, name, participant)
        pool.move(connection, found.id, found.state, "erased")
        _match_only_exactly(connection, experiment.id, found.participant_key)
        connection.execute(trials.delete().where(trials.c.listener_id == found.id))
        blank: dict[str, object] = {
            "participant": None,
            "participant_key": None,
            "parameters": {},
            "receipt": "",
            "remaining": 0,
            "reached": 0,
            "sealed": False,
            "token_hash": secrets.token_hex(32),
        }
        times = dict.fromkeys(("started_at", "seen_at"), experiment.created_at)
        connection.execute(listeners.update().where(listeners.c.id == found.id).values(blank | times))
        erasure.begin(connection)
    erasure.finish(context)
    return _name_of(found)


def _only_match(
    connection: sa.Connection, experiment_id: str, name: str | None, participant: str | None
) -> sa.Row[Any]:
    """An erased listener's name still counts, or repeating the call would erase its other match."""
    rows = connection.execute(sa.select(listeners).where(listeners.c.experiment_id == experiment_id)).all()
    named = next((row for row in rows if _name_of(row) == name), None)
    ids = participants.matching_ids(connection, experiment_id, participant) if participant else []
    if named and participant not in ids:
        ids = []  # an exact match wins
    if len(ids) > 1:
        raise Conflict(
            f"{participant!r} differs only in letter case from the ids {', '.join(map(repr, ids))}; "
            "nobody was erased: give one of them exactly"
        )
    with_id = next((row for row in rows if row.participant in ids), None)
    if named and with_id and named is not with_id:
        raise Conflict(
            f"{name!r} is one listener's name, and the participant id of {_name_of(with_id)}; "
            f"nobody was erased: give ?name={name} or ?participant={participant}"
        )
    if (found := named or with_id) is None or found.state == "erased":
        if name == participant:
            raise NotFound(f"this experiment has no listener or participant {name!r}")
        wanted = f"participant {participant!r}" if name is None else f"listener named {name!r}"
        raise NotFound(f"this experiment has no {wanted}")
    return found


def _match_only_exactly(connection: sa.Connection, experiment_id: str, key: str | None) -> None:
    """Or the id that is erased would from now on mean another run, whose id differs in letter case."""
    if key:
        alike = (listeners.c.experiment_id == experiment_id, listeners.c.participant_key == key)
        connection.execute(listeners.update().where(*alike).values(participant_key=None))


def _name_of(row: sa.Row[Any]) -> str:
    return listener_name(row.number, simulated=row.simulated)


def _failed_traps(connection: sa.Connection, experiment: Experiment) -> Counter[int]:
    query = sa.select(trials.c.listener_id, *screening.ANSWER_COLUMNS).select_from(trials.join(listeners))
    query = query.where(present(experiment.id), trials.c.kind == "trap", trials.c.answered_at.is_not(None))
    return Counter(
        row.listener_id
        for row in connection.execute(query)
        if not quality.passes(experiment.method, screening.answered(row))
    )


def _member(
    experiment: Experiment, row: sa.Row[Any], faults: list[str], failed_traps: int, answers: dict[str, Any]
) -> Member:
    over, early = row.state in {"finished", "screened"}, row.remaining > 0
    unfinished = [] if over else ["still at it" if row.standing == "active" else "on a break, or left"]
    passed = "finished, and passed the checks" if quality.rule(experiment.design) else "finished"
    arrived = Arrival(row.participant, row.parameters)
    advice = payment.advise(
        experiment.design, answered_all=not early, screened=row.state == "screened", failed_traps=failed_traps
    )
    return Member(
        _name_of(row),
        row.participant,
        row.standing,
        advice.approves,
        advice,
        bool(faults),
        "; ".join(unfinished + faults) or passed,
        ending(experiment.design, arrived, row.receipt, screened_out=early).code if over else None,
        row.answered,
        row.total,
        timestamp(row.started_at),
        timestamp(row.seen_at),
        row.parameters,
        answers,
    )


def _survey_answers(connection: sa.Connection, experiment: Experiment) -> dict[int, dict[str, Any]]:
    asked = {"before": experiment.design.before, "after": experiment.design.after}
    query = sa.select(*trials.c["listener_id", "kind", "position", "rating"]).select_from(
        trials.join(listeners)
    )
    query = query.where(present(experiment.id), trials.c.kind.in_(asked)).order_by(trials.c.id)
    answers: dict[int, dict[str, Any]] = defaultdict(dict)
    for listener_id, kind, position, answer in connection.execute(query):
        answers[listener_id][asked[kind][position - 1].name] = answer
    return answers
