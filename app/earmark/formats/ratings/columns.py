"""Finds the column for each role: the one that the user names, else one with a usual heading."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from earmark.errors import BadInput, Unclear
from earmark.formats.corpus.ids import Pattern, is_clip
from earmark.formats.ratings.vocabulary import ABOUT_TEST, ROLES, TIERS, is_bookkeeping, squashed
from earmark.formats.ratings.ways import each_as, in_words
from earmark.formats.tables.table import Table, column_name


@dataclass(frozen=True)
class Layout:
    # The column for each role. A list of columns holds ratings, and their headings play that role.
    columns: Mapping[str, str] = field(default_factory=dict)
    pattern: Pattern | None = None
    where: Mapping[str, str] = field(default_factory=dict)  # only rows with these cells are read
    ignore: Sequence[str] = ()  # lists of columns
    sheet: str | None = None
    questions: str | None = None  # the column that names each row's question, or a list with one for each
    scale_known: bool = False

    def names(self) -> tuple[str, ...]:
        """The names of columns that the user gave."""
        return tuple(",".join([*self.columns.values(), self.questions or ""]).split(","))


SOURCE_FILE = "source_file"  # where several files are read together: the file that each row comes from
_BESIDE_A_RATING = {"system_a", "system_b", "control", "x"}  # in a wide table, these are systems


def find_column(table: Table, name: str) -> str:
    """The one that an option names."""
    if (column := _column_or_none(table, name)) is None:
        raise BadInput(f"{table.source}: no column named {name}; it has {table.listed(table.columns)}")
    return column


def find_columns(table: Table, names: str) -> list[str]:
    """Those that an option lists: `a,b,c`, or `a..c`."""
    if column := _column_or_none(table, names):
        return [column]
    found: list[str] = []
    for name in filter(str.strip, names.split(",")):
        if ".." in name and not _column_or_none(table, name):
            first, last = (table.columns.index(find_column(table, end)) for end in name.split("..", 1))
            found += table.columns[min(first, last) : max(first, last) + 1]
        else:
            found.append(find_column(table, name))
    return list(dict.fromkeys(found))


def lists_columns(table: Table, names: str) -> bool:
    return ("," in names or ".." in names) and not _column_or_none(table, names)


def _column_or_none(table: Table, name: str) -> str | None:
    wanted = column_name(name)
    by_heading = {column_name(table.heading(column)): column for column in table.columns}
    if (place := re.fullmatch(r"column([1-9]\d{0,5})", wanted)) and wanted not in by_heading:
        wanted = column_name("".join(table.typed[int(place[1]) - 1 : int(place[1])]))
    return by_heading.get(wanted) or (wanted if wanted in table.columns else None)


def unexplained(table: Table) -> list[str]:
    """The columns that have no role, and that no heading explains."""
    explained = {*ROLES, *ABOUT_TEST}
    if "rating" not in table.columns:
        explained -= _BESIDE_A_RATING
    return [c for c in table.columns if c not in explained and not is_bookkeeping(table.heading(c))]


def name_roles(
    table: Table, roles: Sequence[str], named: Mapping[str, str], *, surely: bool = False
) -> Table:
    """Renames the column that plays each role: the one `named` for it, else one with a usual name."""
    chosen = {find_column(table, heading): role for role, heading in named.items()}
    if len(chosen) < len(named):
        raise BadInput(f"{table.source}: one column is named for two purposes")
    for role in roles:
        if role not in named and (column := _usual_column(table, role, taken=list(chosen), surely=surely)):
            chosen[column] = role
    return table.renamed(chosen)


def _usual_column(table: Table, role: str, *, taken: Sequence[str], surely: bool) -> str | None:
    free = [column for column in table.columns if column not in taken]
    for tier in ({squashed(role)}, *TIERS[role][: 1 if surely else None]):
        found = [column for column in free if squashed(column) in tier]
        if len(found) > 1 and role != "file" and (role == "rating" or not _split_alike(table, found)):
            doubt = f"{table.source}: {table.listed(found)} could each be the {in_words(role)}"
            raise Unclear(f"{doubt}; call the right one {role}", each_as(table, role, found))
        if found:
            return max(found, key=lambda column: len(table.values(column))) if found[1:] else found[0]
    clips = [c for c in free if role == "file" and c not in ROLES and holds_clips(table, c)]
    return clips[0] if len(clips) == 1 else None


def holds_clips(table: Table, column: str) -> bool:
    return bool(table.rows) and all(is_clip(row.text(column)) for row in table.rows)


def _split_alike(table: Table, columns: Sequence[str]) -> bool:
    """Whether they all group the rows in the same way, as a sentence's id and its text do."""
    return all(count_distinct(table, [column]) == count_distinct(table, columns) for column in columns)


def count_distinct(table: Table, columns: Sequence[str]) -> int:
    """How many different rows there are, going by these columns."""
    return len({tuple(map(row.text, columns)) for row in table.rows})


def varying(table: Table, columns: Sequence[str], *within: Sequence[str]) -> list[str]:
    """Those that differ between rows which are equal in some keys, for each of these sets of keys."""
    for keys in within:
        n_keys = count_distinct(table, keys) if columns else 0
        columns = [column for column in columns if count_distinct(table, [*keys, column]) > n_keys]
    return list(columns)


def present(table: Table, *columns: str) -> list[str]:
    return [column for column in columns if column in table.columns]


def lacking(table: Table, *columns: str) -> list[str]:
    return [column for column in columns if column not in table.columns]
