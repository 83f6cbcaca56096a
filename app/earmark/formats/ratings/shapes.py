"""Decides where a table has its ratings: in one column, or in many. If it could be either, it asks."""

from collections.abc import Sequence
from statistics import fmean

from earmark.errors import Unclear, Way
from earmark.formats.corpus.ids import Pattern
from earmark.formats.ratings import wide
from earmark.formats.ratings.columns import SOURCE_FILE, Layout, lacking, present, unexplained, varying
from earmark.formats.ratings.headers import has_header
from earmark.formats.ratings.splits import likely_splits
from earmark.formats.ratings.vocabulary import (
    name_listeners,
    name_utterances,
    names_a_question,
    names_no_metric,
    speaks_of_ratings,
)
from earmark.formats.ratings.ways import across, as_option, each_as, no_column
from earmark.formats.tables.table import UNNAMED, Row, Table, parse_number

_ROUNDING = 0.051
_USUAL_POINTS = {1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5}
_MOST_OFFERED = 3  # columns, as the one rating


def number_columns(table: Table) -> list[str]:
    """Those that may hold ratings."""
    return [c for c in unexplained(table) if c != SOURCE_FILE and _mostly_numbers(table, c)]


def _mostly_numbers(table: Table, column: str) -> bool:
    cells = [row.text(column) for row in table.rows if not row.is_missing(column)]
    return bool(cells) and sum(parse_number(cell) is not None for cell in cells) >= len(cells) / 2


def as_long(table: Table, layout: Layout) -> Table:
    """With a column `rating`, and a row for each."""
    if not table.rows:
        return table if "rating" in table.columns else table.with_columns({"rating": []}, origin=())
    has = set(table.columns)
    of_stimuli = bool(has & {"system", "file"})
    if "rating" in has:
        if "rating" in layout.columns or (of_stimuli and "listener" in has):
            return table
        others = table.without(["rating"])
        if not _sums_up(table, "rating", number_columns(others)):
            return table if "listener" in has else _as_means(table)
        table = others.noting(f"{table.heading('rating')} is each row's mean of the others.")
    numbers = number_columns(table)
    if layout.pattern and not of_stimuli and len(numbers) > 1 and _is_for_headings(layout.pattern, table):
        return wide.lengthen(_with_first_as_listener(table), wide.fitting(table, layout.pattern, numbers))
    if len(numbers) == 1 and _is_plainly_the_rating(table, numbers[0], layout):
        filled = [column for column in unexplained(table) if table.values(column)]
        only = filled == numbers and not speaks_of_ratings(table.heading(numbers[0]))
        if only and not layout.pattern and _are_plainly_systems(table, numbers):
            return wide.lengthen(table, wide.as_role(table, "system", numbers))
        return table.renamed({numbers[0]: "rating"})
    if len(numbers) < 2:
        raise no_column(table, "rating", each_as(table, "rating", numbers) + _as_transcripts(table))
    return _as_wide(table, numbers)


def _is_for_headings(pattern: Pattern, table: Table) -> bool:
    return "utterance" not in table.columns or "question" in pattern.fields


def _as_means(table: Table) -> Table:
    """The other numbers in a table of means count as metrics, so ask about any that may be questions."""
    if asked := [column for column in number_columns(table) if names_no_metric(table.heading(column))]:
        raise Unclear(
            f"{table.source}: {table.listed(asked)} may be means of further questions, or metrics",
            [
                across(table, "questions", ["rating", *asked]),
                Way({"rating": as_option(table, "rating")}, "they are metrics"),
            ],
        )
    return table


def _sums_up(table: Table, column: str, others: Sequence[str]) -> bool:
    """Whether a column, called `mean` or `MOS` perhaps, is each row's mean of several others."""

    def is_mean(row: Row) -> bool:
        mean = parse_number(row.text(column))
        parts = [part for other in others if (part := parse_number(row.text(other))) is not None]
        return mean is None or not parts or abs(fmean(parts) - mean) <= _ROUNDING

    return len(others) > 1 and table.holds_numbers(column) and all(map(is_mean, table.rows))


def _is_plainly_the_rating(table: Table, column: str, layout: Layout) -> bool:
    """Its heading says so; or it holds the points of a scale, and no other column could hold answers."""
    if speaks_of_ratings(table.heading(column)):
        return True
    if not has_header(table):
        return set(table.columns) == {"file", column}
    # An answer depends on both the listener and the stimulus.
    others = [other for other in unexplained(table) if other not in {column, SOURCE_FILE}]
    on_scale = layout.scale_known or _numbers(table, [column]) <= _USUAL_POINTS
    return on_scale and not varying(
        table, others, ["listener"], present(table, "system", "utterance", "file")
    )


def _as_transcripts(table: Table) -> list[Way]:
    texts = [
        column
        for column in table.columns
        if column not in {"listener", "system", "file"}
        and sum(" " in row.text(column) for row in table.rows) > len(table.rows) / 2
    ]
    # What was said repeats from listener to listener; what they typed varies.
    return [
        Way(
            {"transcript": as_option(table, typed), "expected_text": as_option(table, said)},
            f"listeners typed {table.heading(typed)}",
        )
        for typed in texts
        for said in texts
        if typed in unexplained(table) and len(table.values(said)) < len(table.values(typed))
    ]


def _numbers(table: Table, columns: Sequence[str]) -> set[float]:
    return {n for column in columns for n in map(parse_number, table.values(column)) if n is not None}


def are_single_ratings(table: Table, columns: Sequence[str]) -> bool:
    """False for means, which have other fractions than a half."""
    return all((2 * number).is_integer() for number in _numbers(table, columns))


def _as_wide(table: Table, numbers: Sequence[str]) -> Table:
    has, headings = set(table.columns), [*map(table.heading, numbers)]
    if not has_header(table):
        doubt = f"{table.source}: it has no header, and several columns of numbers"
        raise Unclear(doubt, _ways(table, numbers))
    if "listener" not in has and name_listeners(headings) and has & {"system", "utterance", "file"}:
        return wide.lengthen(table, wide.as_role(table, "listener", numbers))
    if present(table, *wide.KEYS) == ["listener", "system"] and name_utterances(headings):
        return wide.lengthen(table, wide.as_role(table, "utterance", numbers))
    if not has & {"system", "file"} and not any(map(names_a_question, headings)):
        wide.refuse_headings_with_questions(table, numbers)
    if not has & {"system", "utterance", "file"} and (stimuli := wide.plain_stimuli(table, numbers)):
        return wide.lengthen(_with_first_as_listener(table), stimuli)
    if not _are_plainly_systems(table, numbers):
        doubt = f"{table.source}: it is not plain what the columns {table.listed(numbers)} are"
        raise Unclear(doubt, _ways(table, numbers))
    wide.refuse_headings_with_sentences(table, numbers)
    return wide.lengthen(_with_first_as_listener(table), wide.as_role(table, "system", numbers))


def _are_plainly_systems(table: Table, numbers: Sequence[str]) -> bool:
    has, headings = set(table.columns), [*map(table.heading, numbers)]
    if has & {"system", "file"} or any(map(names_a_question, headings)) or name_listeners(headings):
        return False
    if "listener" in has:
        return not likely_splits(table.values("utterance"))
    labels = table.values(column) if (column := _row_labels(table)) else []
    are_listeners = name_listeners(labels) or all(map(str.isdigit, labels))
    return "utterance" not in has and are_listeners and are_single_ratings(table, numbers)


def _row_labels(table: Table) -> str | None:
    """The first column, if it may name the rows."""
    first = table.columns[0]
    return first if first in {UNNAMED, "id", *unexplained(table)} - {*number_columns(table)} else None


def _with_first_as_listener(table: Table) -> Table:
    first = None if "listener" in table.columns else _row_labels(table)
    return table.renamed({first: "listener"}) if first else table


def _ways(table: Table, numbers: Sequence[str]) -> list[Way]:
    """The likeliest first."""
    has, labels = set(table.columns), _row_labels(table)
    each = [
        Way({"rating": as_option(table, c)}, f"only {table.heading(c)} holds ratings")
        for c in sorted(numbers, key=lambda c: not speaks_of_ratings(table.heading(c)))[:_MOST_OFFERED]
    ]
    if not has_header(table):
        return [*each, Way({"listener": table.rows[0].text(table.columns[0])}, "the first row is its header")]
    roles = lacking(table, "system", "listener", "utterance")
    if not are_single_ratings(table, numbers) and "listener" in roles:
        roles.remove("listener")
    if has & {"file"} or ("system" not in has and "listener" in has):
        roles = [role for role in roles if role != "utterance"]
    offers = [across(table, role, numbers) for role in roles]
    if labels and not has & set(wide.KEYS):
        rows_are = {"system": "listener", "listener": "system"}
        offers = [
            Way({rows_are[role]: as_option(table, labels), **way.options}, way.meaning)
            for role, way in zip(roles, offers, strict=True)
            if role in rows_are
        ]
    asked = [column for column in numbers if names_a_question(table.heading(column))]
    questions = across(table, "questions", asked if asked[1:] else numbers)
    if asked or (labels and not are_single_ratings(table, numbers)):
        return [questions, *each, *offers]
    return [*offers, questions, *each]
