"""EMA as a table: a column of times, and one for each channel."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput
from earmark.formats.corpus.stimuli import MAX_NAME_LENGTH
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import UNNAMED, Table, column_name, find_table

_UNIT = re.compile(r"(.+?)[_./]*[_./(\[](s|secs?|seconds|ms|msec|milliseconds|mm|cm)[)\]]?")
_SCALES = {"ms": 0.001, "msec": 0.001, "milliseconds": 0.001, "cm": 10}
_TIMES = {"time", "times", "t", "timestamp", "seconds", "sec", "secs"}
_COUNTERS = {UNNAMED, "frame", "index", "sample"}
_COORDINATE = re.compile(r"(.+(?=[_.])|[ul][il]|bn|t[tbdrm1-4]|jaw|v)[_.]?([xyz])")


def read_columns(data: bytes, name: str) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    """The times in seconds, and each channel in mm.

    The channels are the columns named like tt_x or, if there are none, all that hold numbers.
    """
    table = _find(File(name, data))
    columns: dict[str, tuple[str, float]] = {}
    for column in table.columns:
        label, scale = _label_and_scale(column)
        if (twin := columns.setdefault(label, (column, scale))[0]) != column:
            raise BadInput(f"{name}: {table.heading(twin)} and {table.heading(column)} both give {label}")
    if "time" not in columns:
        raise BadInput(f"{name}: no column named time; it has {table.listed(table.columns)}")
    times = _numbers(table, *columns.pop("time"), may_lack=False)
    channels = [label for label in columns if _COORDINATE.fullmatch(label)] or [
        label
        for label, (column, _) in columns.items()
        if label not in _COUNTERS and table.holds_numbers(column)
    ]
    return times, {label: _numbers(table, *columns[label], may_lack=True) for label in channels}


def _numbers(table: Table, column: str, scale: float, *, may_lack: bool) -> NDArray[np.float64]:
    table.check_decimal_marks(column)
    return np.array(
        [np.nan if may_lack and row.is_missing(column) else scale * row.number(column) for row in table.rows]
    )


def _find(file: File) -> Table:
    """A delimited table, or one with white space between its cells, as numpy.savetxt writes."""
    if table := find_table(file, _rank):
        return table
    if file.name.lower().endswith((".txt", ".tsv", ".csv")):
        tabbed = "\n".join("\t".join(line.removeprefix("#").split()) for line in file.lines())
        if table := find_table(File(file.name, tabbed.encode()), _rank):
            return table
    raise BadInput(f"{file.name}: not a table of EMA: found no header row such as time,tt_x,tt_y")


def _rank(cells: Sequence[str]) -> tuple[int] | None:
    labels = [_label_and_scale(column_name(cell))[0] for cell in cells if cell.strip()]
    return (len(labels),) if len(labels) > 1 and "time" in labels else None


def _label_and_scale(column: str) -> tuple[str, float]:
    """`TT x (cm)` and `TTx_cm` are both tt_x, times 10."""
    found = len(column) <= MAX_NAME_LENGTH and _UNIT.fullmatch(column)  # the pattern is slow on long text
    label, unit = found.groups() if found else (column, "")
    if coordinate := _COORDINATE.fullmatch(label):
        label = "_".join(coordinate.groups())
    return "time" if label in _TIMES else label, _SCALES.get(unit, 1)
