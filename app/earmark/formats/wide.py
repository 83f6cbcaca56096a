"""Wide tables: a row per listener, and a column per system or stimulus."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from earmark.errors import BadInput
from earmark.formats.columns import is_bookkeeping, no_column
from earmark.formats.ids import Pattern, likely_split, path_parts
from earmark.formats.table_limits import check_shape
from earmark.formats.tables import UNNAMED, Row, Table, parse_number, some_of

_KEYS = ("listener", "system", "utterance", "group")
_ROUNDING = 0.051
_UTTERANCE = r"(?:utterance|utt|sentence|sent|item|u)[ _]?\d+"
_PLAIN_STIMULI = (
    rf"(?i)^(?P<system>.+?)[ _.:-]+(?P<utterance>{_UTTERANCE})$",
    rf"(?i)^(?P<utterance>{_UTTERANCE})[ _.:-]+(?P<system>.+)$",
    "{system}/{utterance}",
)


def number_columns(table: Table) -> list[str]:
    """Those that may hold ratings."""
    others = (
        column for column in table.columns if column not in {*_KEYS, "file"} and not is_bookkeeping(column)
    )
    return [column for column in others if table.holds_numbers(column)]


def names_utterances(headings: Sequence[str]) -> bool:
    return all(re.fullmatch(_UTTERANCE, heading, re.IGNORECASE) for heading in headings)


def sums_up(table: Table, column: str, others: Sequence[str]) -> bool:
    """Whether a column, called `mean` or `MOS` perhaps, is each row's mean of several others."""

    def is_mean(row: Row) -> bool:
        own = parse_number(row.text(column))
        parts = [part for other in others if (part := parse_number(row.text(other))) is not None]
        return own is None or not parts or abs(fmean(parts) - own) <= _ROUNDING

    return len(others) > 1 and all(map(is_mean, table.rows))


def lengthen(table: Table, pattern: Pattern | None) -> Table:
    """A row for each cell that holds a rating."""
    table = _with_listeners(table)
    if not (stimuli := _stimuli(table, pattern)):
        raise no_column(table, "rating")
    check_shape(table.source, rows=len(stimuli) * len(table.rows))
    keys = [key for key in _KEYS if key in table.columns]
    rows = [
        Row(row.source, row.line, own | stimulus | {"rating": row.text(column)}, table.heading(column))
        for row in table.rows
        for own in [{key: row.text(key) for key in keys}]
        for column, stimulus in stimuli.items()
        if not row.is_missing(column)
    ]
    named = list(next(iter(stimuli.values())))
    long = replace(table, columns=list(dict.fromkeys([*keys, *named, "rating"])), rows=rows)
    long = long.noting(f"Read as a wide table, with ratings under {table.listed(stimuli)}.")
    used = {*keys, *stimuli, UNNAMED}
    if unused := [column for column in table.columns if column not in used]:
        unexplained = [column for column in unused if not is_bookkeeping(column)]
        if unexplained and len({tuple(map(row.text, keys)) for row in table.rows}) < len(table.rows):
            raise BadInput(
                f"{table.source}: a listener has several rows, and it is not plain what is in "
                f"{table.listed(unexplained)}; give --system, --utterance, --rating or --ignore"
            )
        long = long.noting(f"Columns not read as ratings: {table.listed(unused)}.")
    if "utterance" not in long.columns and (split := likely_split(long.values("system"))):
        return long.warning(
            f"Each column was taken for a system, but the headings suggest {len(split[1])} systems "
            f"({some_of(split[1])}) with several sentences. If so, give --pattern '{split[0].text}'."
        )
    return long


def _with_listeners(table: Table) -> Table:
    if "listener" in table.columns:
        return table
    first = table.columns[0]
    if first in {UNNAMED, "id"} or (not is_bookkeeping(first) and not table.holds_numbers(first)):
        return table.renamed({first: "listener"}).noting("The first column was taken for the listeners.")
    numbered = table.with_columns({"listener": [f"L{at}" for at, _ in enumerate(table.rows, 1)]})
    return numbered.noting("The file names no listeners, so each row was taken for one.")


def _stimuli(table: Table, pattern: Pattern | None) -> dict[str, dict[str, str]]:
    """What each column of ratings is about."""
    if pattern:
        if matching := _matching(table, pattern, [c for c in table.columns if c not in _KEYS]):
            return matching
        raise BadInput(
            f"{table.source}: the pattern {pattern.text!r} fits none of {table.listed(table.columns)}"
        )
    columns = number_columns(table)
    if "system" in table.columns:
        return {column: {"utterance": table.heading(column)} for column in columns}
    if "utterance" not in table.columns:
        for plain in _PLAIN_STIMULI:
            if len(matching := _matching(table, Pattern.parse(plain), columns)) > len(columns) / 2:
                return matching
    return {column: {"system": "/".join(path_parts(table.heading(column)))} for column in columns}


def _matching(table: Table, pattern: Pattern, columns: Sequence[str]) -> dict[str, dict[str, str]]:
    return {column: found for column in columns if (found := pattern.match(table.heading(column)))}
