"""From a table to typed ratings. Columns such as `test_scale` describe the test, as in Earmark's export."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from earmark.errors import BadInput, TooLarge
from earmark.formats.metadata import Metadata
from earmark.formats.names import default_reference, in_order
from earmark.formats.ratings.vocabulary import QUESTION_NAME, ROUND
from earmark.formats.tables.table import Row, Table, parse_number, some_of
from earmark.methods.analysing.findings import Procedure, Rating
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.offline.ratings.options import Options
from earmark.report.ingest.ratings import MAX_SYSTEMS, Intake
from earmark.report.ingest.rounds import by_round
from earmark.stats.looks import LOOKS
from earmark.stats.pairwise.choosing import Goal

Scale = tuple[float, float]
_SCALE = re.compile(r"from (\S+) to (\S+)(?: in steps of (\S+))?")
_NO, _YES = {"0", "false", "no"}, {"1", "true", "yes"}


@dataclass(frozen=True, kw_only=True)
class TableIntake(Intake):
    table: Table


def take_in(
    method: Method[Any], table: Table, options: Options, scale: Scale | None, metadata: Metadata, name: str
) -> list[TableIntake]:
    """`table` answers one question. `options` and `scale` override what it says of the test."""

    def from_rows(rows: Sequence[Row]) -> TableIntake:
        return replace(_take_in(method, replace(table, rows=[*rows]), options, scale, metadata), name=name)

    return by_round(method, table.rows, _round, from_rows)


def _round(row: Row) -> int:
    """Exports had no rounds at first."""
    if row.is_missing(ROUND):
        return 1
    if (number := parse_number(row.text(ROUND))) is None or number < 1 or number % 1:
        raise row.error(f"the round {row.text(ROUND)!r} is not a whole number from 1; or give --ignore round")
    return int(number)


def _take_in(
    method: Method[Any], table: Table, options: Options, scale: Scale | None, metadata: Metadata
) -> TableIntake:
    table = method.prepare(table)
    table.require("rating")
    scale, step = _scale_and_step(table) if method.graded and not scale else (scale, None)
    scale, systems = method.choose_scale(table, scale), _systems(table)
    reference = _reference(method, table, systems, options.reference or None)
    if anchor := options.anchor or _stated_anchor(table):
        _require_system(table, systems, anchor, "anchor")
    procedure = Procedure(
        scale,
        reference,
        options.drop_narrow_range or any(row.flag("test_drop_narrow_range") for row in table.rows[:1]),
        anchor,
        positive=options.positive or None,
        exported=_cell(table, "test_method") == method.name,
        question=_cell(table, QUESTION_NAME),
        question_text=options.question or _cell(table, "test_question"),
        labels=options.labels or _cell(table, "test_labels"),
        step=step,
        **_course(table),
    )
    method.check(table, procedure)
    answered = table.keeping(
        [row for row in table.rows if not row.is_missing("rating")], "for having no rating"
    )
    is_check = group_by(answered.rows, lambda row: not row.is_missing("expected_rating"))
    if checks := is_check.get(True, []):
        answered = answered.noting(f"Attention checks, which enter no figure: {len(checks)}.")
    of_means, faults = "listener" not in table.columns, _screened_out(table)
    rule = _cell(table, "test_screening") or ("passed quality control" if faults else None)
    if not (of_means or options.no_screening):
        for name, fault in _failed_checks(checks).items():
            faults[name] = f"{fault}; {faults[name]}" if name in faults else fault
    return TableIntake.of(
        method,
        procedure,
        (_in_round(method.read(row, procedure), _round(row)) for row in is_check.get(False, [])),
        metadata=metadata,
        of_means=of_means,
        names_utterances="utterance" in table.columns,
        notes=answered.notes,
        unfinished=_flagged(table, "finished", usually=True),
        simulated=_flagged(table, "simulated", usually=False),
        screening=not options.no_screening,
        quality_rule=rule,
        has_attention_checks=bool(checks),
        faults=faults,
        n_stopped=int(parse_number(_cell(table, "test_stopped") or "") or 0),
        table=table,
    )


def _in_round(rating: Rating, number: int) -> Rating:
    return rating if rating.round == number else replace(rating, round=number)


def _cell(table: Table, column: str) -> str | None:
    """Of a column that is the same in every row, with single spaces."""
    cells = table.values(column) if column in table.columns else ()
    return " ".join(min(cells).split()) if cells else None


def _course(table: Table) -> dict[str, Any]:
    """How the pairs were chosen, and by which rule the test stopped."""
    goals = {goal.lower() for goal in table.values("test_goal")}
    if unknown := goals - {*get_args(Goal)}:
        raise BadInput(
            f"{table.source}: test_goal is {min(unknown)!r}, and must be {some_of(get_args(Goal))}"
        )
    names = ("test_budget", "test_looks")
    budgets, looks = ({*map(parse_number, table.values(name))} for name in names)
    budget = budgets.pop() if len(budgets) == 1 else None
    budget = int(budget) if budget and budget >= 1 else None
    if looks and (looks != {LOOKS} or budget is None):
        found = (f"{name} is {some_of(in_order(table.values(name))) or 'empty'}" for name in names)
        raise BadInput(
            f"{table.source}: a test that could stop early needs test_looks of {LOOKS} and one test_budget, "
            f"since its verdicts depend on where it stopped. Here {'; '.join(found)}"
        )
    return {"goal": max(goals, default="balanced"), "budget": budget, "looks": LOOKS if looks else None}


def _scale_and_step(table: Table) -> tuple[Scale | None, float | None]:
    if not (cells := table.values("test_scale")):
        return None, None
    found = _SCALE.fullmatch(cells[0].lower())
    low, high, step = map(parse_number, found.groups("1")) if found else (None, None, None)
    if len(cells) > 1 or low is None or high is None or low >= high:
        raise BadInput(
            f"{table.source}: test_scale is {some_of(cells)}, and must be one scale for each question, "
            "such as “from 1 to 7”; or give --scale"
        )
    return (low, high), step


def _systems(table: Table) -> set[str]:
    systems = {name for column in ("system", "system_a", "system_b") for name in table.values(column)}
    if "listener" in table.columns and len(systems) > MAX_SYSTEMS:
        raise TooLarge(
            f"{table.source}: {len(systems):,} systems are more than the limit of {MAX_SYSTEMS}. "
            f"If these are files ({some_of(in_order(systems), 3)}), --pattern takes their names apart"
        )
    return systems


def _reference(method: Method[Any], table: Table, systems: set[str], named: str | None) -> str | None:
    exported = table.values("reference_system")
    if named is None:
        return min(exported, default=None) or default_reference(systems)
    # Where listeners hear the reference without rating it, the table need not name it.
    if method.rates_reference and systems and named not in exported:
        _require_system(table, systems, named, "reference")
    return named


def _stated_anchor(table: Table) -> str | None:
    """None for batches that had different anchors, or one of which had none."""
    cells = {row.text("test_anchor") for row in table.rows}
    return (cells.pop() or None) if len(cells) == 1 else None


def _require_system(table: Table, systems: set[str], name: str, role: str) -> None:
    if name not in systems:
        raise BadInput(f"{table.source}: the {role} {name!r} is not among {some_of(in_order(systems), 70)}")


def _screened_out(table: Table) -> dict[str, str]:
    """The reason, by listener."""
    rows = table.rows if "screened_out" in table.columns else ()
    return {
        row.text("listener"): "marked as screened out" if cell.lower() in _YES else cell
        for row in rows
        if not row.is_missing("screened_out") and (cell := row.text("screened_out")).lower() not in _NO
    }


def _failed_checks(checks: Sequence[Row]) -> dict[str, str]:
    return {
        name: f"failed {failed} of {len(taken)} attention checks"
        for name, taken in group_by(checks, lambda row: row.name("listener")).items()
        if (failed := sum(not _passes(check) for check in taken))
    }


def _passes(check: Row) -> bool:
    if parse_number(check.text("expected_rating")) is None:
        return check.text("rating").lower() == check.text("expected_rating").lower()
    tolerance = 0 if check.is_missing("tolerance") else check.number("tolerance")
    return abs(check.number("rating") - check.number("expected_rating")) <= tolerance


def _flagged(table: Table, column: str, *, usually: bool) -> set[str]:
    """The listeners with a row whose flag is not the usual one."""
    rows = table.rows if {column, "listener"} <= {*table.columns} else ()
    return {row.text("listener") for row in rows if row.flag(column, default=usually) != usually}
