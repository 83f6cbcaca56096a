"""Finds the header of a table of ratings or scores, or that it has none."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from earmark.formats.corpus.ids import is_clip
from earmark.formats.ratings.vocabulary import ABOUT_TEST, RECORDED, TIERS, is_bookkeeping, squashed
from earmark.formats.ratings.ways import by_place
from earmark.formats.tables.sheets import File, HeaderRank, find_sheet
from earmark.formats.tables.table import Row, Table, is_missing, parse_number, some_of, table_under

_SUMMARIES = {"mean", "means", "average", "avg", "total", "sum", "overall", "median", "sd", "std", "stdev"}


def without_summaries(table: Table) -> Table:
    """Drops last rows of means and totals: they have a word such as `mean`, in no other row, and numbers."""

    @cache
    def tally(column: str) -> Counter[str]:
        return Counter(row.text(column) for row in table.rows)

    def sums_up(row: Row) -> bool:
        (column, label), *rest = ((column, cell) for column, cell in row.cells.items() if cell)
        return (
            label.lower().rstrip(":") in _SUMMARIES
            and all(parse_number(cell) is not None for _, cell in rest)
            and tally(column)[label] == 1
        )

    rows = list(table.rows)
    while rows and any(rows[-1].cells.values()) and sums_up(rows[-1]):
        rows.pop()
    if len(rows) == len(table.rows):
        return table
    lines = some_of([str(row.line) for row in table.rows[len(rows) :]])
    return replace(table, rows=rows).noting(f"Rows left out as means or totals of the others: {lines}.")


_ROWS_COMPARED = 200
# The export's columns are included, so that no line of a listener's comment looks more like a header.
_KNOWN = {name for tiers in TIERS.values() for tier in tiers for name in tier} | {
    *map(squashed, [*ABOUT_TEST, *RECORDED])
}
_MORE_OFTEN_A_CELL = {"a", "b", "x", "reference", "ref", "target", "control", "tts"}


def read_table(file: File, names: Sequence[str] = (), *, sheet: str | None = None) -> Table | None:
    """`names` may be among its headings too. Without a header, the columns go by their places."""
    known = (_KNOWN - _MORE_OFTEN_A_CELL) | {*map(squashed, names)}
    if (found := find_sheet(file, _header_rank(known), named=sheet)) is None:
        return None
    first, *below = (top := list(islice(found.rows, _ROWS_COMPARED)))
    if not _is_data(first[1], [cells for _, cells in below if any(cells)], known):
        return table_under(first[1], replace(found, rows=chain(below, found.rows)), file)
    width = 1 + max(place for _, cells in top for place, cell in enumerate(cells) if cell.strip())
    found = find_sheet(file, lambda cells: (min(len([*filter(str.strip, cells)]), 2),), named=sheet) or found
    table = table_under([*map(by_place, range(width))], replace(found, most_rows=found.most_rows + 1), file)
    return table.noting("The file has no header, so its columns go by their places.")


def has_header(table: Table) -> bool:
    return table.typed[0] != by_place(0)


def _header_rank(known: Collection[str]) -> HeaderRank:
    """A header has the most known names, then the fewest numbers, and is as wide as the table."""

    def rank(cells: Sequence[str]) -> tuple[int, ...] | None:
        filled = [cell.strip() for cell in cells if cell.strip()]
        if len(filled) < 2 or filled[0].startswith("# "):
            return None
        words = [cell for cell in filled if not _is_figure(cell)]
        named = sum(name in known for name in set(map(squashed, words)))
        return (named > 1, len(words) == len(filled), named, len(filled)) if words else None

    return rank


def _is_figure(cell: str) -> bool:
    return is_missing(cell.strip()) or parse_number(cell.strip().removesuffix("%")) is not None


def _is_data(cells: Sequence[str], below: Sequence[Sequence[str]], known: Collection[str]) -> bool:
    """True if it and the next row both name a clip, or have numbers in the same places and no heading."""
    if below and any(is_clip(cell) and is_clip(next_) for cell, next_ in zip(cells, below[0], strict=False)):
        return True
    figures = [*map(_is_figure, cells)]
    if not (below and cells[0].strip() and figures == [*map(_is_figure, below[0])]):
        return False
    headings = (
        (place, cell)
        for place, cell in enumerate(cells)
        if squashed(cell) in known or squashed(cell) == "name" or is_bookkeeping(cell)
    )
    recur = (
        any(row[place : place + 1] == [cell] and row != cells for row in below) for place, cell in headings
    )
    return any(figure and cell.strip() for figure, cell in zip(figures, cells, strict=True)) and all(recur)
