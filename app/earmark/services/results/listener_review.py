"""An experiment's listeners: whom to approve and why, what they said about themselves, and erasing one."""

from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from earmark.errors import Conflict, NotFound
from earmark.formats.tables.table import write_csv
from earmark.methods.running import quality
from earmark.methods.running.trials import Kind
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment
from earmark.services.core.records import Experiment, unpack_clips
from earmark.services.listening import pool, screening
from earmark.services.listening.crowd import Arrival, ending
from earmark.services.listening.queries.listeners import matching_ids
from earmark.services.results import queries
from earmark.storage.schema import timestamp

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
# Prolific accepts one failure in a study under five minutes, but Earmark does not know the listed length.
_FAILURES_TO_REJECT = 2


class Advice(StrEnum):
    """Whom to pay, by Prolific's rules for a rejection. They are far narrower than quality control."""

    APPROVE = "approve"
    MAY_REJECT = "may reject"
    SCREEN_OUT = "screen out"  # paid for their time or asked to return the study, never rejected
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Member:
    listener: str
    participant: str | None
    state: str  # finished, screened out, active or dropped out
    approve: bool | None  # False only where the platform allows a rejection
    reason: str
    completion_code: str | None
    answered: int
    total: int
    started_at: str
    seen_at: str
    pay_advice: Advice
    left_out: bool  # of the analysis, by quality control
    parameters: dict[str, str]
    answers: dict[str, Any]  # to the questions before and after


def name_of(listener: sa.Row[Any]) -> str:
    return f"{'simulated-' if listener.simulated else 'L'}{listener.number:03}"


def members(context: Context, experiment_id: str) -> list[Member]:
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        faults, answers = screening.faults(connection, experiment), _survey_answers(connection, experiment)
        traps = _checks(connection, experiment, [Kind.TRAP])
        rows = queries.latest_listeners(connection, experiment)[::-1]
    failed = Counter(trap.listener_id for trap, passed in traps if not passed)
    return [_member(experiment, row, faults.get(row.id, []), failed[row.id], answers[row.id]) for row in rows]


def listeners_csv(context: Context, experiment_id: str) -> str:
    columns = [field.name for field in fields(Member) if field.name not in {"parameters", "answers"}]
    rows = [
        vars(member)
        | {f"link_{name}": value for name, value in member.parameters.items()}
        | {f"{name}_answer" if name in columns else name: value for name, value in member.answers.items()}
        for member in members(context, experiment_id)
    ]
    others = (column for row in rows for column, cell in row.items() if not isinstance(cell, dict))
    return write_csv(list(dict.fromkeys([*columns, *others])), rows)


def checks_csv(context: Context, experiment_id: str) -> str:
    """Kept out of ratings.csv, where someone could take them into a mean by mistake."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        checks = _checks(connection, experiment, [Kind.HEADPHONES, Kind.GOLD, Kind.TRAP])
    cells = (
        (
            name_of(row),
            row.kind,
            "; ".join(f"{clip.system} {clip.effect}".strip() for clip in unpack_clips(row.clips)),
            row.utterance,
            *row.expected[:2],
            row.rating,
            passed,
            row.comment,
        )
        for row, passed in checks
    )
    return write_csv(_CHECK_COLUMNS, (dict(zip(_CHECK_COLUMNS, line, strict=True)) for line in cells))


def erase(
    context: Context, experiment_id: str, *, name: str | None = None, participant: str | None = None
) -> str:
    """Erases the one person with this name or this id. Returns their name, which nobody else will get."""
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        found = _only_match(connection, experiment.id, name, participant)
        pool.move(connection, found.id, found.state, "erased")
        queries.blank_listener(connection, experiment, found)
        erasure.begin(connection)
    erasure.finish(context)
    return name_of(found)


def _only_match(
    connection: sa.Connection, experiment_id: str, name: str | None, participant: str | None
) -> sa.Row[Any]:
    """An erased listener's name still counts, or repeating the call would erase its other match."""
    rows = queries.all_listeners(connection, experiment_id)
    named = next((row for row in rows if name_of(row) == name), None)
    ids = matching_ids(connection, experiment_id, participant) if participant else []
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
            f"{name!r} is one listener's name, and the participant id of {name_of(with_id)}; "
            f"nobody was erased: give ?name={name} or ?participant={participant}"
        )
    if (found := named or with_id) is None or found.state == "erased":
        if name == participant:
            raise NotFound(f"this experiment has no listener or participant {name!r}")
        wanted = f"participant {participant!r}" if name is None else f"listener named {name!r}"
        raise NotFound(f"this experiment has no {wanted}")
    return found


def _checks(
    connection: sa.Connection, experiment: Experiment, kinds: list[Kind]
) -> list[tuple[sa.Row[Any], bool]]:
    """The answers to trials with a right answer, and whether each passed."""
    return [
        (row, quality.passes(experiment.method, screening.answered(row)))
        for row in queries.trials_of_kinds(connection, experiment.id, kinds)
        if row.expected and row.answered_at
    ]


def _member(
    experiment: Experiment, row: sa.Row[Any], faults: list[str], failed_traps: int, answers: dict[str, Any]
) -> Member:
    over, early = row.state in {"finished", "screened"}, row.remaining > 0
    unfinished = [] if over else ["still at it" if row.standing == "active" else "on a break, or left"]
    passed = "finished, and passed the checks" if quality.rule(experiment.design) else "finished"
    arrived = Arrival(row.participant, row.parameters)
    # Only a trap says what to answer, so only a trap is an attention check by Prolific's rules.
    may_reject = failed_traps >= _FAILURES_TO_REJECT and failed_traps > experiment.design.failures_allowed
    advice = Advice.MAY_REJECT if may_reject else Advice.APPROVE
    if early:
        advice = Advice.SCREEN_OUT if row.state == "screened" else Advice.UNFINISHED
    return Member(
        name_of(row),
        row.participant,
        row.standing,
        None if early else not may_reject,
        "; ".join(unfinished + faults) or passed,
        ending(experiment.design, arrived, row.receipt, screened_out=early).code if over else None,
        row.answered,
        row.total,
        timestamp(row.started_at),
        timestamp(row.seen_at),
        advice,
        bool(faults),
        row.parameters,
        answers,
    )


def _survey_answers(connection: sa.Connection, experiment: Experiment) -> dict[int, dict[str, Any]]:
    asked = {Kind.BEFORE: experiment.design.before, Kind.AFTER: experiment.design.after}
    answers: dict[int, dict[str, Any]] = defaultdict(dict)
    for row in queries.trials_of_kinds(connection, experiment.id, [*asked]):
        answers[row.listener_id][asked[row.kind][row.position - 1].name] = row.rating
    return answers
