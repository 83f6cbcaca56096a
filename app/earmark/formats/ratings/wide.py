"""Wide tables: each of several columns holds ratings, and its heading says whose or of what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from earmark.errors import BadInput, Unclear, Way
from earmark.formats.corpus.ids import Pattern, path_parts
from earmark.formats.names import in_order
from earmark.formats.ratings.columns import count_distinct, lacking, present, unexplained, varying
from earmark.formats.ratings.splits import likely_splits, plain_patterns
from earmark.formats.ratings.vocabulary import ABOUT_TEST, QUALITIES, ROLES
from earmark.formats.ratings.ways import across, each_as, passing_over
from earmark.formats.tables.limits import check_shape
from earmark.formats.tables.table import Row, Table, some_of

KEYS = ("listener", "system", "utterance", "file")
_QUALITY = re.compile(rf"(?<![^\W_])({QUALITIES})(?![^\W_])", re.IGNORECASE)
Headings = Mapping[str, Mapping[str, str]]  # for each column of ratings, the roles that its heading fills


def as_role(table: Table, role: str, columns: Sequence[str]) -> Headings:
    return {column: {role: "/".join(path_parts(table.heading(column)))} for column in columns}


def fitting(table: Table, pattern: Pattern, columns: Sequence[str]) -> Headings:
    """Those whose headings fit the user's pattern, as ids that are still to be taken apart."""
    if found := {column: {"file": table.heading(column)} for column in _matches(table, pattern, columns)}:
        return found
    raise BadInput(f"{table.source}: the pattern {pattern.text!r} fits none of {table.listed(table.columns)}")


def plain_stimuli(table: Table, columns: Sequence[str]) -> Headings:
    """Headings such as vits/hello and vits_utt1, if most are such."""
    found = (
        _matches(table, pattern, columns) for pattern in (Pattern("{system}/{utterance}"), *plain_patterns())
    )
    return next((matching for matching in found if len(matching) > len(columns) / 2), {})


def _matches(table: Table, pattern: Pattern, columns: Sequence[str]) -> Headings:
    return {column: found for column in columns if (found := pattern.match(table.heading(column)))}


def refuse_headings_with_questions(table: Table, columns: Sequence[str]) -> None:
    """Such as `Quality [vits]` beside `Similarity [vits]`."""
    headings = [*map(table.heading, columns)]
    found = [quality for heading in headings if (quality := _QUALITY.search(heading))]
    if len(names := in_order(quality[0].lower() for quality in found)) > 1:
        around = (found[0].string[: found[0].start()], found[0].string[found[0].end() :])
        template = "{question}".join(re.sub(r"[^\W_](.*[^\W_])?", "{system}", part) for part in around)
        raise Unclear(
            f"{table.source}: the headings ({some_of(headings, 2)}) may hold several questions "
            f"({some_of(names)})",
            [Way({"pattern": template}), across(table, "system", columns)],
        )


def refuse_headings_with_sentences(table: Table, columns: Sequence[str]) -> None:
    headings = [*map(table.heading, columns)]
    if "utterance" not in table.columns and (splits := likely_splits(headings)):
        raise Unclear(
            f"{table.source}: the headings ({some_of(headings, 2)}) may hold sentences as well as systems",
            [*(Way({"pattern": split.pattern}) for split in splits), across(table, "system", columns)],
        )


def lengthen(table: Table, headings: Headings) -> Table:
    """A row for each cell that holds a rating."""
    filled = list(next(iter(headings.values())))
    if both := present(table, *filled):
        raise BadInput(f"{table.source}: the {both[0]} is in the headings, and also in {table.listed(both)}")
    if "listener" not in {*table.columns, *filled}:
        table = _with_rows_as_listeners(table)
    _refuse_unexplained_rows(table, headings)
    check_shape(table.source, rows=len(headings) * len(table.rows))
    with_role = {*ROLES, *ABOUT_TEST} - {"rating", *headings}
    kept = [column for column in table.columns if column in with_role]
    rows = [
        Row(row.source, row.line, {**cells, **roles, "rating": row.text(column)}, table.heading(column))
        for row in table.rows
        for cells in [{key: row.text(key) for key in kept}]
        for column, roles in headings.items()
        if not row.is_missing(column)
    ]
    origins = dict.fromkeys([*filled, "rating"], tuple(map(table.heading, headings)))
    return replace(table, columns=[*kept, *filled, "rating"], rows=rows, origins={**table.origins, **origins})


def _with_rows_as_listeners(table: Table) -> Table:
    """Takes each row for a listener. If each row is another stimulus, it is a table of means instead."""
    keys = present(table, *KEYS)
    if keys and count_distinct(table, keys) == len(table.rows):
        return table
    if keys:
        ways = each_as(table, "listener", _words(table))
        raise Unclear(f"{table.source}: no column is plainly the listener", ways)
    numbered = table.with_columns({"listener": [f"L{at}" for at, _ in enumerate(table.rows, 1)]}, origin=())
    return numbered.noting("The file names no listeners, so each row was taken for one.")


def _refuse_unexplained_rows(table: Table, headings: Headings) -> None:
    if telling := varying(table, [c for c in _words(table) if c not in headings], present(table, *KEYS)):
        ways = each_as(table, lacking(table, "utterance", "questions"), telling)
        raise Unclear(
            f"{table.source}: a listener has several rows, which differ in {table.listed(telling)}",
            [*ways, passing_over(table, telling, "the rows are repeats")],
        )


def _words(table: Table) -> list[str]:
    return [column for column in unexplained(table) if not table.holds_numbers(column)]
