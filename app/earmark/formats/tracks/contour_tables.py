"""F0 as columns of text: time and F0, or one value a line, with or without a header."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput
from earmark.formats.numbers import decimal, is_decimal
from earmark.formats.tables.limits import MAX_NUMBER

Points = NDArray[np.float64]

_UNVOICED = {"", "nan", "na", "n/a", "#n/a", "none", "null", "-", "?", "--undefined--", "-inf"}
_COMMENT = re.compile(r"```|\s*#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's error, such as #VALUE!
_TIME = re.compile(r"(times?|t|seconds?|secs?|ms|s)(?![a-z0-9])")
_F0 = re.compile(r"(f0|pitch|freq|frequency|hz)(?![a-z0-9])")


def read_points(raw_lines: Sequence[str], name: str) -> tuple[Points | None, Points]:
    """The times in seconds, if there are any, and the values."""
    lines = {
        number: re.sub(r'"([^"]*)"', lambda quoted: quoted[1].replace(",", "."), line).lower()
        for number, line in enumerate((unicodedata.normalize("NFKC", raw) for raw in raw_lines), 1)
        if line.strip(" \t,;|") and not _COMMENT.match(line)
    }
    start = _first_row(lines)
    if start is None or start > max(lines):
        raise BadInput(f"{name}: not an F0 contour: found no rows of time and F0, nor one value a line")
    data = {number: line for number, line in lines.items() if number >= start}
    titles = [line for number, line in lines.items() if number < start]
    separator = _separator(list(data.values()), titles[-1] if titles else "", name)
    rows = {number: [cell.strip() for cell in line.split(separator)] for number, line in data.items()}
    header = [cell.strip() for cell in titles[-1].split(separator)] if titles else []
    time_column, f0_column = _columns(header, list(rows.values()), name)
    f0 = np.array([_number(row, f0_column, n, name, may_lack=True) for n, row in rows.items()])
    if time_column is None:
        _check_no_holes(list(data), name)
        return None, f0
    times = np.array([_number(row, time_column, n, name, may_lack=False) for n, row in rows.items()])
    if re.search(r"(?<![a-z])(ms|msec|milliseconds)(?![a-z])", "".join(header[time_column:][:1])):
        return times / 1000, f0
    if len(times) > 5 and np.median(np.diff(times)) >= 1:
        raise BadInput(
            f"{name}: the times look like milliseconds or frames; give seconds, or head them time_ms"
        )
    return times, f0


def _check_no_holes(numbers: list[int], name: str) -> None:
    """Without times, skipping a line that stands for an unvoiced frame would shift all that follows."""
    steps = np.diff(numbers)
    if len(steps) and (steps > 1).any() and not (len(steps) > 1 and (steps == 2).all()):
        raise BadInput(
            f"{name}, row {numbers[np.argmax(steps > 1)] + 1}: an empty line; write 0 where unvoiced"
        )


def _first_row(lines: dict[int, str]) -> int | None:
    """The line after the header or, without a header, the first that starts with a number."""
    under_header = None
    for number, line in lines.items():
        cells = re.split(r"[\s,;|]+", line.strip(" \t,;|"))
        names = [cell for cell in cells if not re.fullmatch(r"[(\[].*[)\]]", cell)]  # units aside
        if any(map(_F0.match, names)) and (len(names) == 1 or any(map(_TIME.match, names))):
            under_header = number + 1
        elif is_decimal(cells[0]) or cells[0] in _UNVOICED:
            return under_header or number
    return under_header


def _separator(lines: list[str], header: str, name: str) -> str | None:
    """None stands for runs of white space. A CSV sniffer would read 100,5 as two cells."""
    for mark in ";|\t":
        if any(mark in line.strip() for line in lines):
            has_spaces = any(" " in line.strip() for line in lines)
            return None if mark == "\t" and has_spaces and "\t" not in header else mark
    if any(re.search(r"[^,\s]\s+[^,\s]", line) for line in lines) or not any("," in line for line in lines):
        return None
    pairs = [
        re.fullmatch(r"\s*(-?\d{1,15})(,\d+)?\s*", line) for line in lines if line.strip() not in _UNVOICED
    ]
    if "," in header or not all(pairs):
        return ","
    wholes = [int(pair[1]) for pair in pairs if pair]
    if all(pair and pair[2] for pair in pairs) and (np.diff(wholes) > 0).all():
        raise BadInput(f"{name}: {lines[0].strip()} may be one value or two; add a header such as time_ms,f0")
    return None


def _columns(header: list[str], rows: list[list[str]], name: str) -> tuple[int | None, int]:
    times = [at for at, cell in enumerate(header) if _TIME.match(cell)]
    pitches = [at for at, cell in enumerate(header) if _F0.match(cell)]
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell})
    if len(used) == 1 and used != times:
        return None, used[0]
    if len(used) == 2 and pitches == [1] and header[0] in {"", "frame", "index"}:
        return None, 1
    if len(times) == len(pitches) == 1 and len(header) > max(used, default=0):
        return times[0], pitches[0]
    if len(used) != 2:
        found = "no column of F0" if len(used) < 2 else f"{len(used)} columns"
        raise BadInput(f"{name}: has {found}; head the right ones time and f0")
    return used[0], used[1]


def _number(row: list[str], column: int, line: int, name: str, *, may_lack: bool) -> float:
    cell = row[column] if column < len(row) else ""
    if may_lack and cell in _UNVOICED:
        return 0.0
    if not is_decimal(cell) or abs(value := decimal(cell)) > MAX_NUMBER:
        raise BadInput(f"{name}, row {line}: {cell!r} is not a number")
    return value
