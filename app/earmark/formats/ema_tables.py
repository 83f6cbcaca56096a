"""EMA as a table: a column of times, and one for each channel."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput
from earmark.formats.sheets import File
from earmark.formats.tables import UNNAMED, Table, column_name, find_table

_UNIT = re.compile(r"(.+?)[_./]*[_./(\[](s|secs?|seconds|ms|msec|milliseconds|mm|cm)[)\]]?")
_SCALES = {"ms": 0.001, "msec": 0.001, "milliseconds": 0.001, "cm": 10}
_TIMES = {"time", "times", "t", "timestamp", "seconds", "sec", "secs"}
_COUNTERS = {UNNAMED, "frame", "index", "sample"}


def read_columns(data: bytes, name: str) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    """The times in seconds, and each channel in mm. A column of words, such as phones, is no channel."""
    table = _find(File(name, data))
    times = None
    channels: dict[str, NDArray[np.float64]] = {}
    for column in table.columns:
        label, scale = _label_and_scale(column)
        if label in channels or (label in _TIMES and times is not None):
            raise BadInput(f"{name}: two columns give {label}")
        if label in _TIMES:
            table.check_decimal_marks(column)
            times = scale * np.array([row.number(column) for row in table.rows])
        elif label not in _COUNTERS and table.holds_numbers(column):
            table.check_decimal_marks(column)
            cells = [np.nan if row.is_missing(column) else row.number(column) for row in table.rows]
            channels[label] = scale * np.array(cells)
    if times is None:
        raise BadInput(f"{name}: no column named time; it has {table.listed(table.columns)}")
    return times, channels


def _find(file: File) -> Table:
    if table := find_table(file, _rank):
        return table
    if file.name.lower().endswith((".txt", ".tsv", ".csv")):
        tabbed = "\n".join("\t".join(line.removeprefix("#").split()) for line in file.lines())
        if table := find_table(File(file.name, tabbed.encode()), _rank):
            return table
    raise BadInput(f"{file.name}: not a table of EMA: found no header row such as time,tt_x,tt_y")


def _rank(cells: Sequence[str]) -> tuple[int] | None:
    labels = [_label_and_scale(column_name(cell))[0] for cell in cells if cell.strip()]
    return (len(labels),) if len(labels) > 1 and _TIMES.intersection(labels) else None


def _label_and_scale(column: str) -> tuple[str, float]:
    """`TT x (cm)` and `TTx_cm` are both tt_x, times 10."""
    label, unit = found.groups() if (found := _UNIT.fullmatch(column)) else (column, "")
    return re.sub(r"^(.+?)[_.]?([xyz])$", r"\1_\2", label) if label != "index" else label, _SCALES.get(
        unit, 1
    )
