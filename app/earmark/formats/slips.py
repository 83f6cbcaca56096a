"""What goes wrong in tables that people keep by hand."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from earmark.errors import BadInput
from earmark.formats.columns import no_column
from earmark.formats.tables import Row, Table, parse_number, some_of

_SUMMARIES = {"mean", "means", "average", "avg", "total", "sum", "overall", "median", "sd", "std", "stdev"}
_QUESTIONS = (
    "question",
    "attribute",
    "aspect",
    "dimension",
    "criterion",
    "scale",
    "task",
    "measure",
    "metric",
)
_TRIAL = ("listener", "system", "system_a", "system_b", "utterance")


def without_summaries(table: Table) -> Table:
    """Spreadsheets end in rows of means and totals: such a word, found in no other row, and then numbers."""

    @cache
    def tally(column: str) -> Counter[str]:
        return Counter(row.text(column) for row in table.rows)

    def sums_up(row: Row) -> bool:
        (column, label), *rest = ((column, cell) for column, cell in row.cells.items() if cell)
        return (
            label.lower().rstrip(":") in _SUMMARIES
            and all(parse_number(cell) is not None for _, cell in rest)
            and tally(column)[label] == 1
        )

    rows = list(table.rows)
    while rows and any(rows[-1].cells.values()) and sums_up(rows[-1]):
        rows.pop()
    if len(rows) == len(table.rows):
        return table
    lines = some_of([str(row.line) for row in table.rows[len(rows) :]])
    return replace(table, rows=rows).noting(f"Rows left out as means or totals of the others: {lines}.")


def check_spelling(table: Table) -> Table:
    """Names stay as typed, but two that look alike may be one."""
    for what in ("system", "listener", "utterance", "group"):
        columns = (column for column in (what, f"{what}_a", f"{what}_b") if column in table.columns)
        first_spelling: dict[str, str] = {}
        for name in (name for column in columns for name in table.values(column)):
            plain = re.sub(r"\s+|\.$", "", unicodedata.normalize("NFKC", name).casefold())
            if (other := first_spelling.setdefault(plain, name)) != name:
                table = table.warning(
                    f"The {what}s “{other}” and “{name}” count as two. If they are one, spell them alike."
                )
                break
    return table


def check_repeats(table: Table) -> Table:
    """A second rating of a stimulus is fine, unless it shows that the table is not what it seems."""
    keys = [key for key in (*_TRIAL, "control") if key in table.columns]
    rated = [row for row in table.rows if not row.is_missing("rating")]

    def distinct(columns: Sequence[str]) -> int:
        return len(set(zip(*([row.text(column) for row in rated] for column in columns), strict=True)))

    once = distinct(keys)
    if once == len(rated):
        return table
    for column in _QUESTIONS:
        if column in table.columns and distinct([*keys, column]) > once:
            raise BadInput(
                f"{table.source}: it holds answers to several questions ({some_of(table.values(column))}); "
                f"choose one with --where {column}={table.values(column)[0]}"
            )
    if "listener" not in keys:
        raise no_column(table, "listener")
    if "utterance" not in keys:
        return table
    return table.noting(
        f"Ratings that repeat a listener's trial, and count like any other: {len(rated) - once}."
    )
