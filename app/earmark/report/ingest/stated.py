"""What a table of ratings says about its own test, as the service's export does."""

import re

from earmark.errors import BadInput
from earmark.formats.tables.table import Table, parse_number, some_of

_SCALE = re.compile(r"from (\S+) to (\S+)(?: in steps of (\S+))?")
_NO, _YES = {"0", "false", "no"}, {"1", "true", "yes"}


def scale_in_words(low: float, high: float, step: float) -> str:
    return f"from {low} to {high}" + f" in steps of {step:g}" * (step != 1)


def stated_scale(table: Table) -> tuple[tuple[float, float] | None, float | None]:
    """Its ends and its step."""
    if not (cells := table.values("test_scale")):
        return None, None
    found = _SCALE.fullmatch(cells[0].lower())
    low, high, step = map(parse_number, found.groups("1")) if found else (None, None, None)
    if len(cells) > 1 or low is None or high is None or low >= high:
        raise BadInput(
            f"{table.source}: test_scale is {some_of(cells)}, and must be one scale for each question, "
            "such as “from 1 to 7”; or give --scale"
        )
    return (low, high), step


def stated(table: Table, column: str) -> str | None:
    """With plain spaces, as it would come back from a file."""
    cells = table.values(column) if column in table.columns else ()
    return " ".join(min(cells).split()) if cells else None


def screened_out(table: Table) -> dict[str, str]:
    """The reason, by listener."""
    rows = table.rows if "screened_out" in table.columns else ()
    return {
        row.text("listener"): "marked as screened out" if cell.lower() in _YES else cell
        for row in rows
        if not row.is_missing("screened_out") and (cell := row.text("screened_out")).lower() not in _NO
    }


def n_stopped(table: Table) -> int:
    """Listeners whom quality control stopped before their first rating, and who therefore have no row."""
    return int(parse_number(stated(table, "test_stopped") or "") or 0)
