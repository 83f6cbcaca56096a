"""From a table of ratings and one of scores to a report. The service and `analyze` both come this way."""

from collections.abc import Sequence
from typing import Any

from earmark.errors import BadInput
from earmark.formats.names import default_reference, in_order, natural_key
from earmark.formats.tables import Row, Table
from earmark.methods.base import Method
from earmark.methods.findings import Findings, Rating, Screened, Study
from earmark.methods.grouping import group_by
from earmark.report.correlations import ScoreTable, correlate
from earmark.report.model import ListenerSummary, Report, Screening


def build_report(
    method: Method[Any],
    table: Table,
    score_table: Table | None,
    *,
    scale: tuple[float, float] | None = None,
    reference: str | None = None,
    screening: bool = True,
    drop_narrow_range: bool = False,
) -> Report:
    table.require("listener", "rating")
    scale = method.choose_scale(table, scale)
    rows = [row for row in table.rows if not row.is_missing("rating")]
    study = Study(scale, _reference(method, table, reference), drop_narrow_range)
    # In one order, so that shuffling the rows changes no figure.
    ratings = sorted(
        (method.read(row, study) for row in rows), key=lambda r: (r.listener, r.systems, r.utterance, r.value)
    )
    listeners = _screen(method, ratings, rows, study, screening)
    kept = {listener.listener for listener in listeners if listener.included}
    findings = method.analyse([rating for rating in ratings if rating.listener in kept], study)
    changed = (
        _changed_verdicts(findings, method.analyse(ratings, study)) if len(kept) < len(listeners) else []
    )
    scores = ScoreTable.read(score_table) if score_table and score_table.rows else ScoreTable([], {})
    notes = [*findings.notes, *_join_notes(findings, scores)]
    if unrated := len(table.rows) - len(rows):
        notes.append(f"Rows left out for having no rating: {unrated}.")
    if "utterance" not in table.columns:
        notes.append("The table names no utterances: intervals cover other listeners, not other sentences.")
    return Report(
        method=method.name,
        scale=scale,
        reference=study.reference,
        n_ratings=len(ratings),
        listeners=listeners,
        screening=Screening(screening, len(listeners) - len(kept), changed),
        findings=findings,
        scores=scores,
        correlations=correlate(findings, scores),
        warnings=_warnings(listeners),
        notes=notes,
    )


def _reference(method: Method[Any], table: Table, named: str | None) -> str | None:
    systems = {row.text(column) for row in table.rows for column in ("system", "system_a", "system_b")} - {""}
    exported = {row.text("reference_system") for row in table.rows} - {""}
    if named is None:
        return min(exported, default=None) or default_reference(systems)
    # Where listeners hear the reference without rating it, the table need not name it.
    if method.rates_reference and systems and named not in systems | exported:
        raise BadInput(f"{table.source}: the reference {named!r} is not among {', '.join(in_order(systems))}")
    return named


def _screen(
    method: Method[Any], ratings: Sequence[Rating], rows: Sequence[Row], study: Study, screening: bool
) -> list[ListenerSummary]:
    unfinished = {row.text("listener") for row in rows if not row.flag("finished", default=True)}
    simulated = {row.text("listener") for row in rows if row.flag("simulated")}
    own = group_by(ratings, lambda rating: rating.listener)
    verdicts = {name: method.screen(own[name], study) if screening else Screened() for name in in_order(own)}
    return [
        ListenerSummary(name, v.included, v.reason, len(own[name]), name not in unfinished, name in simulated)
        for name, v in verdicts.items()
    ]


def _changed_verdicts(screened: Findings, everyone: Findings) -> list[list[str]]:
    before, after = screened.verdicts(), everyone.verdicts()
    changed = (in_order(pair) for pair in before.keys() | after.keys() if before.get(pair) != after.get(pair))
    return sorted(changed, key=lambda pair: [*map(natural_key, pair)])


def _warnings(listeners: Sequence[ListenerSummary]) -> list[str]:
    warnings = []
    excluded = sum(not listener.included for listener in listeners)
    if excluded > len(listeners) / 2:
        warnings.append(f"Screening removed more than half of the listeners: {excluded} of {len(listeners)}.")
    if simulated := sum(listener.simulated for listener in listeners):
        warnings.append(
            f"{simulated} of the {len(listeners)} listeners are simulated. These figures show what a report "
            "looks like; they are not findings."
        )
    if not listeners:
        warnings.append("There are no ratings yet.")
    return warnings


def _join_notes(findings: Findings, scores: ScoreTable) -> list[str]:
    rated = {
        (system, one.utterance)
        for one in findings.judged
        if one.utterance and not one.control
        for system in one.systems
    }
    unscored = sorted(rated - {key for key, values in scores.values.items() if values})
    if not scores.metrics or not unscored:
        return []
    return [
        f"{len(unscored)} of the {len(rated)} rated stimuli have no score, and are left out of the "
        f"stimulus-level correlations (the first is {'/'.join(unscored[0])})."
    ]
