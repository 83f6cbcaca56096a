"""From tables of scores to typed ones: which columns are metrics, and which stimulus each row is about."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

from earmark.errors import BadInput
from earmark.formats.metadata import NEVER_METRICS, Metadata, cells_of, lost_its_list
from earmark.formats.names import look_alikes
from earmark.formats.ratings.columns import SOURCE_FILE, varying
from earmark.formats.ratings.scores import KEYS, holds_scores, is_blank, without_per_cent
from earmark.formats.ratings.vocabulary import ABOUT_TEST, ROLES, is_bookkeeping
from earmark.formats.tables.table import Table, column_name, parse_number
from earmark.metrics import all_metrics
from earmark.metrics.reference.ee_evidence import EVIDENCE
from earmark.metrics.registry import SETS
from earmark.metrics.table import IS_REFERENCE, NOT_SCORED_YET, reserved_columns, signatures_in
from earmark.offline.ratings.intake import TableIntake
from earmark.offline.ratings.matching import Matcher
from earmark.report.ingest.metric_facts import is_known
from earmark.report.ingest.scores import SWEEP, ScoredRow, ScoreSet, Subject


def scores_in(table: Table, system: str | None, matcher: Matcher, metadata: Metadata) -> ScoreSet:
    """`system`: the one that all the rows are about, if the user says so."""
    table = table if system else _without_false_system(table, matcher)
    columns = _metric_columns(table, metadata)
    for column in columns:
        table = without_per_cent(table, column)
        table.check_decimal_marks(column)
    names = {c: c if _is_ours(table, c) or SWEEP.fullmatch(c) else table.heading(c) for c in columns}
    reserved = {*all_metrics(), *reserved_columns(), "group"} if "signature" in table.columns else ()
    used = {table.heading(column) for column in table.columns if column in {*KEYS, *columns, *reserved}}
    return ScoreSet(
        table.source,
        {name: table.heading(column) for column, name in names.items()},
        _rows(table, names, system, matcher),
        [heading for heading in table.typed if heading not in used],
        table.notes,
    )


def scores_alone(
    tables: Sequence[tuple[Table, str | None]], matcher: Matcher, metadata: Metadata
) -> list[ScoreSet]:
    """Without ratings, nothing else shows which names are systems, so every row must say."""
    score_sets = [scores_in(table, system, matcher, metadata) for table, system in tables]
    for one in score_sets:
        if row := next((row for row in one.rows if not row.subject), None):
            raise BadInput(
                f"{one.source}, row {row.line}: it is not plain which system made {row.name}. Add a column "
                "`system`, or give --scores SYSTEM=FILE, or a --pattern such as '{system}/{utterance}'"
            )
    for at, what in enumerate(("systems", "utterances")):
        sources = {row.subject[at] or "": one.source for one in score_sets for row in one.rows if row.subject}
        if alike := look_alikes(sources):
            raise BadInput(
                f"{sources[alike[1]]}: the {what} “{alike[0]}” and “{alike[1]}” look like one. "
                "Spell them alike, or more differently"
            )
    return score_sets


def _rows(table: Table, names: Mapping[str, str], system: str | None, matcher: Matcher) -> list[ScoredRow]:
    """`names`: of the metrics, by column."""
    named_after = None if "system" in table.columns else matcher.system_in(table.source)
    rows, signatures = [], cache(signatures_in)
    first: dict[tuple[Subject, str], float] = {}
    weighted = (m for m in all_metrics().values() if m.weight in table.columns and m.name in names)
    pooled = {names[metric.name]: metric.weight for metric in weighted}
    for row in table.rows:
        subject = matcher.subject(row, system) or matcher.subject(row, named_after)
        values = {names[c]: row.number(c) for c in names if subject and not is_blank(row, c)}
        for metric, value in values.items():
            if subject and first.setdefault((subject, metric), value) != value:
                raise row.error(
                    f"{'/'.join(filter(None, subject))} already has another {table.heading(metric)}; "
                    "give each stimulus one row, and each metric a column of its own"
                )
        rows.append(
            ScoredRow(
                subject,
                "/".join(filter(None, map(row.text, KEYS))),
                row.line,
                values,
                signatures(row.text("signature")),
                waiting=_noted(row.text("note"), NOT_SCORED_YET),
                is_reference=bool(_noted(row.text("note"), IS_REFERENCE)),
                evidence=row.text(EVIDENCE),
                weights={m: row.number(column) for m, column in pooled.items() if not row.is_missing(column)},
                transcript=row.text("transcript")
                if "transcript" in table.columns and not row.is_missing("wer")
                else None,
            )
        )
    return rows


def _noted(note: str, reason: str) -> Collection[str]:
    """The metrics that have no score for this reason. The note is "mcd, lsd: REASON" or "REASON"."""
    for part in note.split("; "):
        if part.endswith(reason):
            listed = part.removesuffix(reason).removesuffix(": ")
            return listed.split(", ") if listed else all_metrics()
    return ()


def _without_false_system(table: Table, matcher: Matcher) -> Table:
    """Drops a column such as `model` that names the scoring model, if the paths name the rated systems."""
    if column_name(table.heading("system")) == "system" or matcher.systems & {*table.values("system")}:
        return table
    others, system = table.without(["system"]), matcher.system_in(table.source)
    named = (row for row in others.rows if row.text("utterance") or row.text("file"))
    return others if any(matcher.subject(row, system) for row in named) else table


def _is_ours(table: Table, column: str) -> bool:
    """Without signatures, only a plain comparison such as MCD. Another tool's WER keeps its heading."""
    if (metric := all_metrics().get(column)) is None:
        return False
    return "signature" in table.columns or (metric.is_default and SETS["paired"](metric))


def _metric_columns(table: Table, metadata: Metadata) -> list[str]:
    reserved = {*KEYS, *NEVER_METRICS, *(c for c in reserved_columns() if not SWEEP.fullmatch(c))}

    def is_metric(column: str) -> bool:
        bookkeeping = is_bookkeeping(table.heading(column))
        # `duration` is a metric in Earmark's tables, which have signatures, and bookkeeping in others.
        if _is_ours(table, column) and ("signature" in table.columns or not bookkeeping):
            return all_metrics()[column].judges_test
        if bookkeeping or column in reserved:
            return False
        shared = lost_its_list(table) and varying(table, ["system"], ["utterance"])
        if shared and not varying(table, [column], ["utterance"]):
            return False  # it is the same for all systems, so it describes the utterance
        return holds_scores(table, column) and not _repeats_metadata(table, column, metadata)

    return [*filter(is_metric, table.columns)]


def _repeats_metadata(table: Table, column: str, metadata: Metadata) -> bool:
    """Whether it is a column of the table of utterances: it has that column's name and numbers."""
    known = {name: cells_of(utterance).get(column) for name, utterance in metadata.utterances.items()}
    same = [
        parse_number(cell) == parse_number(row.text(column))
        for row in table.rows
        if (cell := known.get(row.text("utterance"))) and not row.is_missing(column)
    ]
    return bool(same) and all(same)


def scores_within(intake: TableIntake, matcher: Matcher) -> list[ScoreSet]:
    """In a table of means, any other numbers are scores. Beside single ratings, only known metrics are."""
    table = intake.table
    keys = [column for column in ("system", "utterance") if column in table.columns]
    others = [
        c
        for c in table.columns
        if c not in {*ROLES, *ABOUT_TEST, SOURCE_FILE} and (intake.of_means or is_known(c))
    ]
    if "system" not in keys or not others:
        return []
    table = replace(table, rows=[row for row in table.rows if not row.flag("control")], notes=())
    if not (metrics := [c for c in others if holds_scores(table, c) and _is_of_stimuli(table, keys, c)]):
        return []
    found = scores_in(replace(table, columns=[*keys, *metrics]), None, matcher, intake.metadata)
    return [replace(found, ignored=(), within_ratings=True)] if found.metrics else []


def _is_of_stimuli(table: Table, keys: Sequence[str], column: str) -> bool:
    """A `similarity` that differs from listener to listener is a second answer, not a metric."""
    scored = {tuple(map(row.text, [*keys, column])) for row in table.rows if not row.is_missing(column)}
    return len({cells[:-1] for cells in scored}) == len(scored)
