"""Tables as people save them. Cells stay text until a reader asks for a number."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import chain

from earmark.errors import BadInput
from earmark.formats.names import clean_name
from earmark.formats.numbers import decimal, is_decimal
from earmark.formats.tables.limits import MAX_NUMBER, check_shape
from earmark.formats.tables.sheets import File, HeaderRank, Sheet, find_sheet

_MISSING = {"", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "none", "-", "–", "—"}
# A spreadsheet runs a cell that starts like this; an apostrophe in front keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_INVISIBLE = str.maketrans("\u00a0", " ", "\ufeff\u200b")  # left by joining files, and by pasting
UNNAMED = "(unnamed)"  # the first column, where pandas and R leave their row names


@lru_cache(maxsize=4096)
def parse_number(cell: str) -> float | None:
    cell = cell.replace("−", "-")
    if not is_decimal(cell) or abs(value := decimal(cell)) > MAX_NUMBER:
        return None
    return value if abs(value) >= 1 / MAX_NUMBER else 0.0


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def column_name(heading: str) -> str:
    """Headings match whatever their letter case and spacing."""
    return re.sub(r"[\s-]+", "_", _clean(heading).lower())


@lru_cache(maxsize=4096)
def words(heading: str) -> tuple[str, ...]:
    """`responseTimeMs` and `Response time (ms)` have the same three."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


@dataclass(frozen=True, slots=True)
class Row:
    source: str
    line: int
    cells: Mapping[str, str]
    heading: str = ""  # of the cell that it was made from, in a wide table

    def error(self, cause: str) -> BadInput:
        column = f", column {self.heading}" if self.heading else ""
        return BadInput(f"{self.source}, row {self.line}{column}: {cause}")

    def text(self, column: str) -> str:
        """The cell, or "" if the table has no such column."""
        return self.cells.get(column, "")

    def name(self, column: str) -> str:
        if not (cell := self.cells.get(column)):
            raise self.error(f"the {column} is empty")
        return cell

    def is_missing(self, column: str) -> bool:
        return is_missing(self.cells.get(column, ""))

    def number(self, column: str) -> float:
        if (value := parse_number(self.text(column))) is None:
            limit = f" within the limit of ±{MAX_NUMBER:g}" if is_decimal(self.text(column)) else ""
            raise self.error(f"the {column} {self.text(column)!r} is not a number{limit}")
        return value

    def flag(self, column: str, *, default: bool = False) -> bool:
        cell = self.text(column).lower()
        if cell in _MISSING:
            return default
        if not re.fullmatch(r"true|false|yes|no|[01]([.,]0+)?", cell):
            raise self.error(f"{column} must be 0 or 1, not {cell!r}")
        return cell[0] in "ty1"

    def with_cells(self, cells: Mapping[str, str]) -> "Row":
        return Row(self.source, self.line, {**self.cells, **cells}, self.heading)


@dataclass(frozen=True)
class Table:
    source: str
    columns: Sequence[str]
    rows: Sequence[Row]
    headings: Mapping[str, str] = field(default_factory=dict)  # the columns as they were typed
    notes: Sequence[str] = ()  # what was assumed in reading it
    typed: Sequence[str] = ()  # every heading in the file, including dropped columns
    origins: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the headings behind a made column
    batches: str = ""  # if it joins several files: how many, and what their listeners' ids mean

    def heading(self, column: str) -> str:
        return self.headings.get(column, column)

    def origin(self, column: str) -> Sequence[str]:
        """The headings that its cells come from; none if they were made up."""
        return self.origins.get(column, [self.heading(column)])

    def listed(self, columns: Iterable[str]) -> str:
        """The columns' headings, for a message."""
        return some_of([self.heading(column) for column in columns], 20)

    def require(self, *columns: str) -> None:
        if absent := [column for column in columns if column not in self.columns]:
            raise BadInput(
                f"{self.source}: no column named {' or '.join(absent)}; it has {self.listed(self.columns)}"
            )

    def values(self, column: str) -> list[str]:
        """The distinct cells that are not empty, in order of appearance."""
        return [cell for cell in dict.fromkeys(row.text(column) for row in self.rows) if cell]

    def holds_numbers(self, column: str) -> bool:
        """True if it has one number or more."""
        return any(parse_number(row.text(column)) is not None for row in self.rows)

    def check_decimal_marks(self, column: str) -> None:
        """Refuses a column that has both marks: next to 2.5, the comma of 1,234 may group thousands."""
        if any("." in row.text(column) and not row.is_missing(column) for row in self.rows):
            for row in self.rows:
                if "," in row.text(column):
                    raise row.error(f"{column} mixes decimal points and commas ({row.text(column)}); use one")

    def renamed(self, new_names: Mapping[str, str]) -> "Table":
        """An existing column that has one of the new names is dropped."""
        if all(old == new for old, new in new_names.items()):
            return self
        kept = {old: old for old in self.columns if old not in new_names.values()} | dict(new_names)
        rows = [
            Row(row.source, row.line, {new: row.text(old) for old, new in kept.items()}, row.heading)
            for row in self.rows
        ]
        headings = {new: self.heading(old) for old, new in kept.items()}
        origins = {new: self.origins[old] for old, new in kept.items() if old in self.origins}
        return replace(self, columns=list(kept.values()), rows=rows, headings=headings, origins=origins)

    def without(self, columns: Collection[str]) -> "Table":
        if not columns:
            return self
        kept = [column for column in self.columns if column not in columns]
        rows = [replace(row, cells={column: row.text(column) for column in kept}) for row in self.rows]
        return replace(self, columns=kept, rows=rows)

    def with_columns(self, cells: Mapping[str, Sequence[str]], *, origin: Sequence[str]) -> "Table":
        """Adds or replaces whole columns. `origin`: the headings that they are made from."""
        rows = [
            row.with_cells(dict(zip(cells, values, strict=True)))
            for row, *values in zip(self.rows, *cells.values(), strict=True)
        ]
        columns = list(dict.fromkeys([*self.columns, *cells]))
        return replace(
            self, columns=columns, rows=rows, origins={**self.origins, **dict.fromkeys(cells, origin)}
        )

    def keeping(self, rows: Sequence[Row], others: str) -> "Table":
        """`others` completes "Rows left out ...", for the note that counts them."""
        if len(rows) == len(self.rows):
            return self
        return replace(self, rows=rows).noting(f"Rows left out {others}: {len(self.rows) - len(rows)}.")

    def noting(self, note: str) -> "Table":
        return replace(self, notes=[*self.notes, note])


def stack(source: str, tables: Sequence[Table]) -> Table:
    """One table with the rows and columns of all `tables`."""
    check_shape(source, rows=sum(len(table.rows) for table in tables))
    columns = _union(table.columns for table in tables)
    return Table(
        source,
        columns,
        [row for table in tables for row in table.rows],
        {column: heading for table in reversed(tables) for column, heading in table.headings.items()},
        _union(table.notes for table in tables),
        _union(table.typed for table in tables),
        {c: _union(table.origin(c) for table in tables if c in table.columns) for c in columns},
    )


def _union(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))


def some_of(names: Sequence[str], most: int = 6) -> str:
    """A list for a sentence, cut short if it is long."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def find_table(file: File, rank: HeaderRank) -> Table | None:
    """None if no row passes for a header."""
    found = find_sheet(file, rank)
    return table_under(next(found.rows)[1], found, file) if found else None


def table_under(heading_row: Sequence[str], found: Sheet, file: File) -> Table:
    clean = cache(_clean)  # most cells repeat, and then share one string
    typed = [*map(clean, heading_row)]
    header = [column_name(typed[0]) or UNNAMED, *map(column_name, typed[1:])]
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise BadInput(f"{file.name}: two columns are named {twice[0]}")
    while not header[-1]:
        header.pop()
    check_shape(file.name, rows=found.most_rows, columns=len(header))
    rows = []
    for line, raw in found.rows:
        cells = [*map(clean, raw)]
        if not any(cells) or cells == typed or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
            continue
        cells += [""] * (len(header) - len(cells))
        rows.append(Row(file.name, line, dict(zip(header, cells, strict=False))))
        if any(cells[len(header) :]):
            raise rows[-1].error(
                f"{len(cells)} cells under {len(header)} columns; name them all, and quote cells with commas"
            )
    headings = {name: heading or name for name, heading in zip(header, typed, strict=False) if name}
    notes = [f"Read the sheet {found.chosen}."] if found.chosen else []
    return Table(file.name, list(headings), rows, headings, notes, list(headings.values()))


def write_csv(columns: Sequence[str], records: Iterable[Mapping[str, object]]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_escape, columns))
    writer.writerows([_escape(record.get(column)) for column in columns] for record in records)
    return buffer.getvalue()


def _escape(value: object) -> str:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def unescape(cell: str) -> str:
    """Removes the apostrophe that `write_csv` puts before what looks like a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _clean(cell: str) -> str:
    return unescape(clean_name(cell.translate(_INVISIBLE)))
