"""A table as text, ready for HTML, LaTeX or a terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earmark.report.wording import MISSING

YES_NO = {True: "yes", False: "no", None: MISSING}
Cells = Mapping[str, str | None]  # by heading


@dataclass(frozen=True)
class Shown:
    title: str
    source: str  # the table of the report that has its figures in full
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]
    note: str | None  # one that holds for every row


def show(title: str, source: str, rows: Sequence[Cells], *, words: Sequence[str]) -> Shown:
    """A column without a single figure is left out. `words` are the columns that hold no numbers."""
    notes = {row.get("Note") for row in rows}
    note = notes.pop() if len(notes) == 1 else None
    headings = [
        heading
        for heading in (rows[0] if rows else ())
        if any(row[heading] not in {None, MISSING} for row in rows) and not (note and heading == "Note")
    ]
    cells = [[row[heading] or "" for heading in headings] for row in rows]
    return Shown(
        title, source, headings, cells, [heading not in {*words, "Note"} for heading in headings], note
    )
