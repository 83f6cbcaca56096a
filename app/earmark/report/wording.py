"""Figures, verdicts and tables as text."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

MISSING = "–"
YES_NO = {True: "yes", False: "no", None: MISSING}
Cells = Mapping[str, str | None]  # by heading


def printable(text: str) -> str:
    """A control character in a name would break an SVG file, or command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", text)


def number(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:z.{digits}f}"


def interval(low: float | None, high: float | None, digits: int = 2) -> str:
    return MISSING if low is None else f"{number(low, digits)} to {number(high, digits)}"


def split_interval(cell: str) -> tuple[str, str]:
    """A mean, and the interval that follows it.

    >>> split_interval("3.96 ± 0.12"), split_interval("1 to 2")
    (('3.96', '± 0.12'), ('1 to 2', ''))
    """
    mean, _, rest = cell.partition(" ")
    return (mean, rest) if rest.startswith(("±", "[")) else (cell, "")


def with_interval(low: float | None, high: float | None) -> str:
    """To follow a figure in a sentence."""
    return "" if low is None else f" (95 % interval {interval(low, high)})"


def percent_interval(low: float | None, high: float | None) -> str:
    return MISSING if low is None else f"{percent(low)} to {percent(high)}"


def p_value(p: float | None) -> str:
    return MISSING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def p_is(p: float | None) -> str:
    return "p < 0.001" if p is not None and p < 0.001 else f"p = {p_value(p)}"


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{100 * share:.0f} %"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listing(names: Sequence[str], most: int = 6) -> str:
    """a, b and c."""
    listed = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))


@dataclass(frozen=True)
class TextTable:
    """Ready for HTML, LaTeX or a terminal."""

    title: str
    source: str  # the table of the report that has its figures in full
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]
    note: str | None  # one that holds for every row
    bold: Collection[tuple[int, int]] = ()  # by row and column
    apart: int = 0  # so many rows at the end stand below a rule
    caption: str = ""  # sentences that follow the title
    tiers: Collection[int] = ()  # the rows that start one, after the first

    @property
    def first_apart(self) -> int:
        return len(self.rows) - self.apart

    @property
    def rules(self) -> set[int]:
        """The rows that have a line above them."""
        return {*self.tiers, self.first_apart} - {0, len(self.rows)}

    @property
    def full_caption(self) -> str:
        title = f"{self.title} ({self.note})" if self.note else self.title
        return f"{title}. {self.caption}" if self.caption else title


def text_table(title: str, source: str, cells: Iterable[Cells], *words: str) -> TextTable:
    """A column without a single figure is left out. `words` are the columns that hold no numbers."""
    rows = list(cells)
    notes = {row.get("Note") for row in rows}
    note = notes.pop() if len(notes) == 1 else None
    headings = [
        heading
        for heading in (rows[0] if rows else ())
        if any(row[heading] not in {None, MISSING} for row in rows) and not (note and heading == "Note")
    ]
    texts = [[row[heading] or "" for heading in headings] for row in rows]
    numeric = [heading not in {*words, "Note"} for heading in headings]
    return TextTable(title, source, headings, texts, numeric, note)
