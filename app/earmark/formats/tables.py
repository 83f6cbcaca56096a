"""Delimited tables as people save them. Cells stay text until a reader asks for a number."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import chardet
import clevercsv

from earmark.errors import BadInput, TooLarge
from earmark.formats.names import clean_name

MAX_TABLE_BYTES = 200 * 2**20
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
# A spreadsheet runs a cell that starts like this; an apostrophe in front keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_USUAL_NAMES = {
    "listener": {"listener_id", "subject", "rater", "participant"},
    "system": {"system_id", "condition"},
    "utterance": {"utterance_id", "sentence", "item"},
    "rating": {"score", "mos"},
}


@dataclass(frozen=True, slots=True)
class Row:
    source: str
    line: int
    cells: Mapping[str, str]

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.source}, row {self.line}: {cause}")

    def text(self, column: str) -> str:
        """The cell, or "" if the table has no such column."""
        return self.cells.get(column, "")

    def name(self, column: str) -> str:
        if not self.text(column):
            raise self.error(f"the {column} is empty")
        return self.cells[column]

    def is_missing(self, column: str) -> bool:
        return self.text(column).lower() in _MISSING

    def number(self, column: str) -> float:
        cell = self.text(column).replace("−", "-")
        if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
            raise self.error(f"the {column} {cell!r} is not a number")
        return value

    def flag(self, column: str, *, default: bool = False) -> bool:
        cell = self.text(column).lower()
        if cell in _MISSING:
            return default
        if not re.fullmatch(r"true|false|yes|no|[01]([.,]0+)?", cell):
            raise self.error(f"{column} must be 0 or 1, not {cell!r}")
        return cell[0] in "ty1"


@dataclass(frozen=True)
class Table:
    source: str
    columns: Sequence[str]
    rows: Sequence[Row]

    @classmethod
    def of(cls, source: str, columns: Sequence[str], records: Iterable[Mapping[str, object]]) -> "Table":
        """What `read_table` would give for these records once written."""
        cells = ({column: _as_text(record.get(column)) for column in columns} for record in records)
        return cls(source, columns, [Row(source, line, row) for line, row in enumerate(cells, 2)])

    def require(self, *columns: str) -> None:
        if absent := [column for column in columns if column not in self.columns]:
            raise BadInput(
                f"{self.source}: no column named {' or '.join(absent)}; it has {', '.join(self.columns)}"
            )

    def holds_words(self, column: str) -> bool:
        """True if it has text, and not one number."""
        cells = [row.text(column) for row in self.rows if not row.is_missing(column)]
        return bool(cells) and not any(_NUMBER.fullmatch(cell.replace("−", "-")) for cell in cells)

    def check_decimal_marks(self, column: str) -> None:
        """Beside 2.5, the comma of 1,234 may group thousands."""
        if any("." in row.text(column) for row in self.rows):
            for row in self.rows:
                if "," in row.text(column):
                    raise row.error(f"{column} mixes decimal points and commas ({row.text(column)}); use one")


def read_table(path: Path, *, key_columns: Sequence[str]) -> Table:
    """The header is the first row with two of `key_columns`; anything above it is a title."""
    lines = io.StringIO(_read_text(path), newline=None).readlines()
    start = _find_header(lines, key_columns)
    if start is None:
        raise BadInput(f"{path}: found no header row with the columns {', '.join(key_columns)}")
    if damaged := [number for number, line in enumerate(lines, 1) if "\0" in line]:
        raise BadInput(f"{path}, row {damaged[0]}: a NUL character; the file is damaged")
    sample = "".join(lines[start : start + 50])
    marks = [mark for mark in _DELIMITERS if mark in lines[start]]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=marks)
    delimiter = dialect.delimiter if dialect and dialect.delimiter else marks[0]
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        header = _column_names(next(reader))
        if twice := [name for name in header if name and header.count(name) > 1]:
            raise BadInput(f"{path}: two columns are named {twice[0]}")
        rows = []
        for raw in reader:
            cells = [_unescape(clean_name(cell)) for cell in raw]
            if not any(cells) or _column_names(cells) == header:
                continue
            row = Row(str(path), start + reader.line_num, dict(zip(header, cells, strict=False)))
            if any(cells[len(header) :]):
                raise row.error(
                    f"{len(cells)} cells under {len(header)} columns; quote cells with {delimiter!r}"
                )
            rows.append(row)
    except csv.Error as error:
        raise BadInput(f"{path}, row {start + reader.line_num}: broken quoting ({error})") from error
    return Table(str(path), [name for name in header if name], rows)


def write_csv(columns: Sequence[str], records: Iterable[Mapping[str, object]]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_escape, columns))
    writer.writerows([_escape(record.get(column)) for column in columns] for record in records)
    return buffer.getvalue()


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise TooLarge(f"{path}: larger than the limit of {MAX_TABLE_BYTES // 2**20} MB a table")
        data = path.read_bytes()
        encoding = chardet.detect(data, max_bytes=MAX_TABLE_BYTES)["encoding"]
        if encoding is None:
            raise BadInput(f"{path}: not a text table; save it as CSV")
        return data.decode(encoding)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise BadInput(f"{path}: the text is damaged; save it as UTF-8 CSV") from error


def _find_header(lines: Sequence[str], key_columns: Sequence[str]) -> int | None:
    """The line that names the most key columns: a title may mention some."""
    named = [
        len(set(_column_names(re.split(f"[{_DELIMITERS}]", line.replace('"', "")))) & set(key_columns))
        for line in lines[:_HEADER_WITHIN_LINES]
    ]
    return named.index(max(named)) if named and max(named) >= 2 else None


def _column_names(cells: Sequence[str]) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", clean_name(cell).lower()) for cell in cells]
    for column, usual in _USUAL_NAMES.items():
        stand_ins = [at for at, name in enumerate(names) if name in usual]
        if column not in names and len(stand_ins) == 1:
            names[stand_ins[0]] = column
    return names


def _as_text(value: object) -> str:
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def _escape(value: object) -> str:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else _as_text(value)


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
