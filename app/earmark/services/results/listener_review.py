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
from earmark.services.core.queries import load_experiment, load_home, load_whole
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
    left_out: bool  # of the analysis, by quality control; in a study, of any of its tests
    round: int  # in which they joined
    order: str | None  # in which they get a study's tests
    parameters: dict[str, str]
    answers: dict[str, Any]  # to the questions before and after


def name_of(listener: sa.Row[Any]) -> str:
    return f"{'simulated-' if listener.simulated else 'L'}{listener.number:03}"


def members(context: Context, experiment_id: str) -> list[Member]:
    """One for each person. A part has its study's."""
    with context.db.read() as connection:
        experiment = load_home(connection, experiment_id)
        faults, answers = _faults(connection, experiment), _survey_answers(connection, experiment)
        rejectable, orders = _rejectable(connection, experiment), _orders(connection, experiment)
        rows = queries.latest_listeners(connection, experiment)[::-1]
    return [
        _member(
            experiment,
            row,
            faults[row.number],
            row.number in rejectable,
            orders.get(row.number),
            answers[row.id],
        )
        for row in rows
    ]


def listeners_csv(context: Context, experiment_id: str) -> str:
    found = members(context, experiment_id)
    unlisted = {"parameters", "answers"} | (set() if any(member.order for member in found) else {"order"})
    columns = [field.name for field in fields(Member) if field.name not in unlisted]
    rows = [
        {name: getattr(member, name) for name in columns}
        | {f"link_{name}": value for name, value in member.parameters.items()}
        | {f"{name}_answer" if name in columns else name: value for name, value in member.answers.items()}
        for member in found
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
        experiment = load_whole(connection, experiment_id, "erase a listener", lock=True)
        found = _only_match(connection, experiment.id, name, participant)
        for test in experiment.tests:
            for row in queries.listener_numbered(connection, test.id, found.number):
                pool.move(connection, row.id, row.state, "erased")
                queries.blank_listener(connection, test, row)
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


def _faults(connection: sa.Connection, experiment: Experiment) -> dict[int, list[str]]:
    """By the listener's number. In a study, a fault names its test, unless all of them found it."""
    tests_by_fault: dict[tuple[int, str], list[str]] = defaultdict(list)
    for test in experiment.tests:
        if found := screening.faults(connection, test):
            for row in queries.all_listeners(connection, test.id):
                for fault in found.get(row.id, ()):
                    tests_by_fault[row.number, fault].append(test.test_name)
    faults: dict[int, list[str]] = defaultdict(list)
    for (number, fault), names in tests_by_fault.items():
        faults[number].append(
            fault if len(names) == len(experiment.tests) else f"{', '.join(names)}: {fault}"
        )
    return faults


def _rejectable(connection: sa.Connection, experiment: Experiment) -> set[int]:
    """By number. Only a trap says what to answer, so only that is an attention check for Prolific."""
    in_all: Counter[int] = Counter()
    past_allowance: set[int] = set()
    for test in experiment.tests:
        failed = Counter(trap.number for trap, passed in _checks(connection, test, [Kind.TRAP]) if not passed)
        past_allowance |= {number for number in failed if failed[number] > test.design.failures_allowed}
        in_all += failed
    return {number for number in past_allowance if in_all[number] >= _FAILURES_TO_REJECT}


def _orders(connection: sa.Connection, experiment: Experiment) -> dict[int, str]:
    """By the listener's number. Empty without parts."""
    begins: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for test in experiment.tests if experiment.parts else ():
        for number, page in queries.first_pages(connection, test.id).items():
            begins[number].append((page, test.test_name))
    return {number: ", ".join(name for _, name in sorted(tests)) for number, tests in begins.items()}


def _member(
    experiment: Experiment,
    row: sa.Row[Any],
    faults: list[str],
    may_reject: bool,
    order: str | None,
    answers: dict[str, Any],
) -> Member:
    over, early = row.standing in {"finished", "screened out"}, row.unanswered > 0
    unfinished = [] if over else ["still at it" if row.standing == "active" else "on a break, or left"]
    has_checks = any(quality.rule(test.design) for test in experiment.tests)
    passed = "finished, and passed the checks" if has_checks else "finished"
    arrived = Arrival(row.participant, row.parameters)
    advice = Advice.MAY_REJECT if may_reject else Advice.APPROVE
    if early:
        advice = Advice.SCREEN_OUT if over else Advice.UNFINISHED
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
        row.round,
        order,
        row.parameters,
        answers,
    )


def _survey_answers(connection: sa.Connection, experiment: Experiment) -> dict[int, dict[str, Any]]:
    asked = {Kind.BEFORE: experiment.design.before, Kind.AFTER: experiment.design.after}
    answers: dict[int, dict[str, Any]] = defaultdict(dict)
    for row in queries.trials_of_kinds(connection, experiment.id, [*asked]):
        answers[row.listener_id][asked[row.kind][row.position - 1].name] = row.rating
    return answers
