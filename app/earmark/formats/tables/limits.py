"""How large a table may be."""

from earmark.errors import TooLarge
from earmark.formats.text import check_size

MAX_TABLE_BYTES = 200 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_CELLS = 30_000_000  # empty ones too
MAX_LINE_LENGTH = 1_000_000
MAX_CELL_LENGTH = 100_000
MAX_NUMBER = 1e30  # the statistics raise numbers to powers, which must not overflow or vanish


def check_table_size(size: int, name: str) -> None:
    check_size(size, name, most_bytes=MAX_TABLE_BYTES, kind="table")


def check_shape(name: str, *, rows: int = 1, columns: int = 1) -> None:
    for count, most, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > most:
            raise TooLarge(f"{name}: more than the limit of {most:,} {unit}")


def check_cell(cell: str, name: str) -> None:
    if len(cell) > MAX_CELL_LENGTH:
        raise TooLarge(
            f"{name}: the cell {cell[:30]!r}... is past the limit of {MAX_CELL_LENGTH:,} characters"
        )
