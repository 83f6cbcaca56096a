"""The ways to read an unclear table, as options that the user can add."""

import re
from collections.abc import Iterable, Sequence

from earmark.errors import Unclear, Way
from earmark.formats.tables.table import Table, some_of

_MOST_LISTED = 8  # more columns than this, side by side, are written FIRST..LAST


def by_place(place: int) -> str:
    """The name of a column without a heading. Options accept it for any column."""
    return f"column{place + 1}"


def option_name(heading: str, typed: Sequence[str]) -> str:
    """A heading that cannot be written in a list, for a comma in it, is named by its place."""
    return by_place(typed.index(heading)) if re.search(r"[,\n]|\.\.", heading) else heading


def as_option(table: Table, column: str) -> str:
    return option_name(table.heading(column), table.typed)


def as_list(table: Table, columns: Sequence[str]) -> str:
    """The reverse of `find_columns`, in a form that `lists_columns` knows even for one column."""
    names = [as_option(table, column) for column in columns]
    headings = [*map(table.heading, columns)]
    start = table.typed.index(headings[0]) if headings[0] in table.typed else 0
    if len(columns) > _MOST_LISTED and headings == list(table.typed[start : start + len(columns)]):
        return f"{names[0]}..{names[-1]}"
    return ",".join(names) if names[1:] else f"{names[0]},"


def each_as(table: Table, roles: str | Iterable[str], columns: Sequence[str]) -> list[Way]:
    """A way for each role and each column."""
    return [
        Way({role: as_option(table, column)}, f"{table.heading(column)} is the {in_words(role)}")
        for role in ([roles] if isinstance(roles, str) else roles)
        for column in columns
    ]


def passing_over(table: Table, columns: Sequence[str], meaning: str) -> Way:
    return Way({"ignore": as_list(table, columns).removesuffix(",")}, meaning)


def in_words(role: str) -> str:
    if role.startswith("question"):
        return "question"
    return role.replace("utterance", "sentence").replace("_", " ")


def no_column(table: Table, role: str, ways: Sequence[Way] = ()) -> Unclear:
    doubt = f"{table.source}: no column is plainly the {in_words(role)}, of {some_of(table.typed, 20)}"
    return Unclear(doubt if ways else f"{doubt}; name it with --{role.replace('_', '-')}", ways)


def across(table: Table, role: str, columns: Sequence[str]) -> Way:
    return Way({role: as_list(table, columns)}, f"each of these columns is a {in_words(role)}")
