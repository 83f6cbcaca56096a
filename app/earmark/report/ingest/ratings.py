"""From a table to ratings, and the listeners who count."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from earmark.errors import BadInput, TooLarge
from earmark.formats.names import default_reference, in_order
from earmark.formats.ratings.questions import NAME
from earmark.formats.tables.table import Row, Table, parse_number, some_of
from earmark.methods.analysing.findings import Rating, Screened, Study
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.report.ingest.stated import screened_out, stated, stated_scale

MAX_SYSTEMS = 500  # every pair of them is tested
_MID_ANCHOR = "anchor70"


@dataclass(frozen=True)
class ListenerSummary:
    listener: str
    included: bool
    reason: str | None
    n: int
    finished: bool
    simulated: bool


@dataclass(frozen=True)
class Intake:
    method: Method[Any]
    table: Table
    study: Study
    ratings: Sequence[Rating]  # excluded listeners' too
    listeners: Sequence[ListenerSummary]
    screening: bool
    rule: str | None  # completes "Listeners were kept who ..."
    systems: Collection[str]
    checks: Sequence[Row]  # of attention
    named_reference: str | None  # by the user or the table, and not found by its scores

    @property
    def of_means(self) -> bool:
        return "listener" not in self.table.columns

    def kept(self) -> list[Rating]:
        excluded = {listener.listener for listener in self.listeners if not listener.included}
        return [rating for rating in self.ratings if rating.listener not in excluded]

    def with_reference(self, system: str) -> "Intake":
        return replace(self, study=replace(self.study, reference=system, reference_is_rated=True)).screened()

    def screened(self) -> "Intake":
        stated_rule = stated(self.table, "test_screening")
        rules = [
            stated_rule or ("passed quality control" if screened_out(self.table) else None),
            self.method.screening_rule(self.study),
            "passed every attention check" if self.checks else None,
        ]
        listeners = [] if self.of_means else _screen(self)
        return replace(self, listeners=listeners, rule=" and ".join(filter(None, rules)) or None)


def take_in(
    method: Method[Any],
    table: Table,
    *,
    scale: tuple[float, float] | None = None,
    reference: str | None = None,
    anchor: str | None = None,
    screening: bool = True,
    drop_narrow_range: bool = False,
    positive: str | None = None,
    question: str | None = None,
    labels: str | None = None,
) -> Intake:
    """`table` answers one question. The options override what it states."""
    table = method.prepare(table)
    table.require("rating")
    own_scale, step = stated_scale(table) if method.graded and not scale else (None, None)
    scale = method.choose_scale(table, scale or own_scale)
    systems = {name for column in ("system", "system_a", "system_b") for name in table.values(column)}
    named = "listener" in table.columns
    if named and len(systems) > MAX_SYSTEMS:
        raise TooLarge(
            f"{table.source}: {len(systems):,} systems are more than the limit of {MAX_SYSTEMS}. "
            f"If these are files ({some_of(in_order(systems), 3)}), --pattern takes their names apart"
        )
    reference = _reference(method, table, systems, reference)
    study = Study(
        scale,
        reference,
        drop_narrow_range or any(row.flag("test_drop_narrow_range") for row in table.rows[:1]),
        _anchor(table, systems, anchor) if anchor or method.compares_means else None,
        reference_is_rated=reference in systems,
        positive=positive,
        exported=stated(table, "test_method") == method.name,
        question=stated(table, NAME),
        question_text=question or stated(table, "test_question"),
        labels=labels or stated(table, "test_labels"),
        step=step,
    )
    method.check(table, study)
    answered = [row for row in table.rows if not row.is_missing("rating")]
    table = replace(table, notes=table.keeping(answered, "for having no rating").notes)
    checks = [row for row in answered if not row.is_missing("expected_rating")]
    rows = [row for row in answered if row.is_missing("expected_rating")] if checks else answered
    if checks:
        table = table.noting(f"Attention checks, which enter no figure: {len(checks)}.")
    # In one order, so that shuffling the rows changes no figure.
    ratings = sorted(
        (method.read(row, study) for row in rows), key=lambda r: (r.listener, r.systems, r.utterance, r.value)
    )
    return Intake(method, table, study, ratings, [], screening, None, systems, checks, reference).screened()


def _reference(method: Method[Any], table: Table, systems: set[str], named: str | None) -> str | None:
    exported = table.values("reference_system")
    if named is None:
        return min(exported, default=None) or default_reference(systems)
    # Where listeners hear the reference without rating it, the table need not name it.
    if method.rates_reference and systems and named not in exported:
        _require_system(table, systems, named, "reference")
    return named


def _anchor(table: Table, systems: set[str], named: str | None) -> str | None:
    if named is None:
        return _MID_ANCHOR if _MID_ANCHOR in systems else None
    _require_system(table, systems, named, "anchor")
    return named


def _require_system(table: Table, systems: set[str], name: str, role: str) -> None:
    if name not in systems:
        raise BadInput(f"{table.source}: the {role} {name!r} is not among {some_of(in_order(systems), 70)}")


def _screen(intake: Intake) -> list[ListenerSummary]:
    table = intake.table
    own = group_by(intake.ratings, lambda rating: rating.listener)
    verdicts = dict.fromkeys(own, Screened())
    if intake.screening:
        verdicts = intake.method.screen(own, intake.study)
        faults = [*screened_out(table).items()]
        for name, taken in group_by(intake.checks, lambda row: row.name("listener")).items():
            if failed := sum(not _passes(check) for check in taken):
                faults.append((name, f"failed {failed} of {len(taken)} attention checks"))
        for name, fault in faults:
            if name in own:
                verdicts[name] = Screened(False, "; ".join(filter(None, [fault, verdicts[name].reason])))
    unfinished, simulated = (
        _flagged(table, "finished", usually=True),
        _flagged(table, "simulated", usually=False),
    )
    return [
        ListenerSummary(name, v.included, v.reason, len(own[name]), name not in unfinished, name in simulated)
        for name in in_order(own)
        for v in [verdicts[name]]
    ]


def _passes(check: Row) -> bool:
    if parse_number(check.text("expected_rating")) is None:
        return check.text("rating").lower() == check.text("expected_rating").lower()
    tolerance = 0 if check.is_missing("tolerance") else check.number("tolerance")
    return abs(check.number("rating") - check.number("expected_rating")) <= tolerance


def _flagged(table: Table, column: str, *, usually: bool) -> set[str]:
    rows = table.rows if column in table.columns else ()
    return {row.text("listener") for row in rows if row.flag(column, default=usually) != usually}
