"""A user's file as rows of text cells: delimited text, or a workbook's sheets."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePath

from earmark.errors import BadInput, TooLarge, Unclear, Way
from earmark.formats.tables.frames import DataFrame, frame_as_csv
from earmark.formats.tables.limits import (
    MAX_CELL_LENGTH,
    MAX_LINE_LENGTH,
    MAX_TABLE_BYTES,
    check_cell,
    check_shape,
)
from earmark.formats.tables.limits import check_table_size as check_table_size
from earmark.formats.tables.workbooks import read_workbook
from earmark.formats.text import check_line_lengths, decode_text, read_bytes

HEADER_WITHIN_ROWS = 50
_DELIMITERS = "\t|;,"  # the comma last: it loses a tie, as it is also a decimal mark
_QUOTED = re.compile(rf'(?<![^{_DELIMITERS} "\n])"[^"]*"')  # a quote inside a cell, as in 5", opens nothing
_SAMPLE_LINES = 50
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
TABLES = {".csv", ".tsv", *WORKBOOKS}

TableSource = str | PathLike[str] | DataFrame
HeaderRank = Callable[[Sequence[str]], tuple[int, ...] | None]  # higher is likelier; None rules a row out


@dataclass(frozen=True)
class File:
    name: str  # as messages show it
    data: bytes
    delimiter: str | None = None  # if it is known

    @classmethod
    def read(cls, source: TableSource, *, frame_name: str = "DataFrame") -> "File":
        """A path's bytes, or a DataFrame as CSV. Messages call a DataFrame `frame_name`."""
        if isinstance(source, DataFrame):
            return cls(frame_name, frame_as_csv(source, frame_name), ",")
        if not isinstance(source, str | PathLike):
            raise BadInput(f"a table must be a path or a pandas DataFrame, not {type(source).__name__}")
        return cls(str(Path(source)), read_bytes(Path(source), most_bytes=MAX_TABLE_BYTES, kind="table"))

    def lines(self) -> list[str]:
        check_shape(self.name, rows=max(map(self.data.count, b"\n\r")) - 1)
        text = decode_text(self.data, self.name, advice="; save it as CSV or xlsx")
        lines = io.StringIO(text).readlines()
        check_line_lengths(lines, self.name, longest=MAX_LINE_LENGTH)
        if damaged := [number for number, line in enumerate(lines, 1) if "\0" in line]:
            raise BadInput(f"{self.name}, row {damaged[0]}: a NUL character; the file is damaged")
        return lines


@dataclass(frozen=True)
class Sheet:
    rows: Iterator[tuple[int, list[str]]]  # with their numbers, from the header on
    most_rows: int  # under the header
    chosen: str | None = None  # its name, if the workbook has others


def find_sheet(file: File, rank: HeaderRank, *, named: str | None = None) -> Sheet | None:
    """The rows from the likeliest header on. Rows above it are taken for a title."""
    if PurePath(file.name).suffix.lower() in WORKBOOKS:
        return _workbook_sheet(file, rank, named)
    lines = file.lines()
    rough = [re.split(f"[{_DELIMITERS}]", line.replace('"', "")) for line in lines[:HEADER_WITHIN_ROWS]]
    for cells in rough:
        check_shape(file.name, columns=len(cells))
        check_cell(max(cells, key=len), file.name)
    found = _best_header(rough, rank)
    return found and Sheet(_delimited_rows(file, lines, found[1]), len(lines) - found[1] - 1)


def _best_header(rows: Sequence[Sequence[str]], rank: HeaderRank) -> tuple[tuple[int, ...], int] | None:
    """The rank and the index of the likeliest header row."""
    ranks = [(row_rank, at) for at, row in enumerate(rows[:HEADER_WITHIN_ROWS]) if (row_rank := rank(row))]
    return max(ranks, key=lambda ranked: ranked[0], default=None)


def _delimiter(lines: Sequence[str]) -> str:
    """The delimiter that splits the header, and gives most rows the same number of cells.

    The sniffers of csv and clevercsv fail on tables with sentences or decimal commas.
    """

    def fit(delimiter: str) -> tuple[int, int]:
        counts = [line.count(delimiter) for line in unquoted]
        return counts.count(counts[0]), counts[0]

    unquoted = _QUOTED.sub("", "".join(lines)).split("\n")
    return max((mark for mark in _DELIMITERS if mark in unquoted[0]), key=fit, default=",")


def _delimited_rows(file: File, lines: Sequence[str], start: int) -> Iterator[tuple[int, list[str]]]:
    delimiter = file.delimiter or _delimiter(lines[start : start + _SAMPLE_LINES])
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    row_end = start
    try:
        for cells in reader:
            check_cell(max(cells, key=len, default=""), file.name)
            row_end = start + reader.line_num
            yield row_end, cells
    except csv.Error as error:
        failed_at = start + reader.line_num
        if sum(map(len, lines[row_end:failed_at])) > MAX_CELL_LENGTH:
            raise TooLarge(
                f"{file.name}, row {failed_at}: a quote is not closed, "
                f"or a cell is past the limit of {MAX_CELL_LENGTH:,} characters"
            ) from error
        raise BadInput(f"{file.name}, row {failed_at}: broken quoting ({error})") from error


def _workbook_sheet(file: File, rank: HeaderRank, named: str | None) -> Sheet | None:
    sheets = read_workbook(file.data, file.name, named=named)
    headers = {name: found for name, rows in sheets.items() if (found := _best_header(rows, rank))}
    if not headers:
        return None
    highest = max(header_rank for header_rank, _ in headers.values())
    name, *rivals = (name for name, (header_rank, _) in headers.items() if header_rank == highest)
    if rivals:
        raise Unclear(
            f"{file.name}: the sheets {', '.join([name, *rivals])} all hold such a table; "
            "put them on one sheet, or for ratings choose one",
            (Way({"sheet": sheet}) for sheet in (name, *rivals)),
        )
    start = headers[name][1]
    rows = sheets[name][start:]
    return Sheet(enumerate(rows, start + 1), len(rows) - 1, name if len(sheets) > 1 else None)
