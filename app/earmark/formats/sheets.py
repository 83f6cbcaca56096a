"""A user's file as rows of text cells: delimited text, or a workbook's sheets."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from earmark.errors import BadInput, TooLarge
from earmark.formats.text import check_size, decode_text, read_bytes

MAX_TABLE_BYTES = 200 * 2**20
MAX_ROWS = 1_000_000
HEADER_WITHIN_ROWS = 50
_DELIMITERS = ",;\t|"
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}

HeaderRank = Callable[[Sequence[str]], tuple[int, ...] | None]  # higher is likelier; None rules a row out


@dataclass(frozen=True)
class File:
    name: str  # as messages show it
    data: bytes

    @classmethod
    def read(cls, path: Path) -> "File":
        return cls(str(path), read_bytes(path, most_bytes=MAX_TABLE_BYTES, kind="table"))

    def lines(self) -> list[str]:
        check_row_count(self.data.count(b"\n") - 1, self.name)
        text = decode_text(self.data, self.name, advice="; save it as CSV or xlsx")
        lines = io.StringIO(text).readlines()
        if damaged := [number for number, line in enumerate(lines, 1) if "\0" in line]:
            raise BadInput(f"{self.name}, row {damaged[0]}: a NUL character; the file is damaged")
        return lines


@dataclass(frozen=True)
class Sheet:
    rows: Iterator[tuple[int, list[str]]]  # with their numbers, from the header on
    chosen: str | None = None  # its name, if the workbook has others


def check_table_size(size: int, name: str) -> None:
    check_size(size, name, most_bytes=MAX_TABLE_BYTES, kind="table")


def check_row_count(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise TooLarge(f"{name}: more than the limit of {MAX_ROWS:,} rows")


def find_sheet(file: File, rank: HeaderRank, *, named: str | None = None) -> Sheet | None:
    """From the row that ranks highest as a header; what stands above it is a title."""
    if PurePath(file.name).suffix.lower() in _WORKBOOKS:
        return _workbook_sheet(file, rank, named)
    lines = file.lines()
    rough = [re.split(f"[{_DELIMITERS}]", line.replace('"', "")) for line in lines[:HEADER_WITHIN_ROWS]]
    found = _best_header(rough, rank)
    return found and Sheet(_delimited_rows(file.name, lines, found[1]))


def _best_header(rows: Sequence[Sequence[str]], rank: HeaderRank) -> tuple[tuple[int, ...], int] | None:
    ranks = [(own, at) for at, row in enumerate(rows[:HEADER_WITHIN_ROWS]) if (own := rank(row))]
    return max(ranks, key=lambda ranked: ranked[0], default=None)


def _delimited_rows(name: str, lines: Sequence[str], start: int) -> Iterator[tuple[int, list[str]]]:
    marks = sorted((mark for mark in _DELIMITERS if mark in lines[start]), key=lines[start].count)
    delimiter = marks[-1] if marks else ","
    if len(marks) > 1:
        import clevercsv  # slow to import, and writing a table needs none of it

        dialect = clevercsv.Sniffer().sniff("".join(lines[start : start + 50]), delimiters=marks)
        delimiter = (dialect and dialect.delimiter) or delimiter
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield start + reader.line_num, cells
    except csv.Error as error:
        raise BadInput(f"{name}, row {start + reader.line_num}: broken quoting ({error})") from error


def _workbook_sheet(file: File, rank: HeaderRank, named: str | None) -> Sheet | None:
    sheets = _read_workbook(file, named)
    headers = {name: found for name, rows in sheets.items() if (found := _best_header(rows, rank))}
    if not headers:
        return None
    highest = max(own for own, _ in headers.values())
    name, *rivals = (name for name, (own, _) in headers.items() if own == highest)
    if rivals:
        raise BadInput(
            f"{file.name}: the sheets {', '.join([name, *rivals])} all hold such a table; "
            "put them on one sheet, or for ratings name one with --sheet"
        )
    start = headers[name][1]
    return Sheet(enumerate(sheets[name][start:], start + 1), name if len(sheets) > 1 else None)


def _read_workbook(file: File, named: str | None) -> dict[str, list[list[str]]]:
    try:
        if zipfile.is_zipfile(io.BytesIO(file.data)):
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(file.data)).infolist())
            check_table_size(unpacked, file.name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        if named is not None and named not in book.sheet_names:
            raise BadInput(f"{file.name}: no sheet named {named}; it has {', '.join(book.sheet_names)}")
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return {name: _cells(book.get_sheet_by_name(name)) for name in (shown if named is None else [named])}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BadInput(f"{file.name}: not a readable workbook ({error}); save it as xlsx or CSV") from error


def _cells(sheet: CalamineSheet) -> list[list[str]]:
    """A workbook stores the id 12 as 12.0, and a name merged down several rows only in the first."""
    rows = [
        [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
