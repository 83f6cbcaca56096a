"""Objective scores from any tool: a table per file or per system, or VERSA's JSON lines."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import PurePath

from earmark.errors import BadInput
from earmark.formats.metadata import Metadata, without_metadata
from earmark.formats.names import clean_name
from earmark.formats.ratings.columns import name_roles
from earmark.formats.ratings.headers import has_header, read_table, without_summaries
from earmark.formats.tables.limits import check_cell, check_shape
from earmark.formats.tables.sheets import TABLES, File
from earmark.formats.tables.table import Row, Table, column_name, parse_number

KEYS = ("system", "utterance", "file")
_INFINITE = {"inf", "+inf", "-inf", "infinity", "-infinity"}


def read_scores(file: File) -> tuple[Table, Metadata]:
    """The table has one or more of the columns `system`, `utterance` and `file`, and no metadata."""
    lines = [] if PurePath(file.name).suffix.lower() in TABLES else file.lines()
    is_json = next((line.lstrip() for line in lines if line.strip()), "").startswith(("{", "["))
    table = _json_lines(file.name, lines) if is_json else read_table(file)
    if table is None:
        raise BadInput(f"{file.name}: found no header row, such as system, utterance and a column a metric")
    return _checkpoints_apart(_with_keys(without_metadata(table))), Metadata.read([table])


def _with_keys(table: Table) -> Table:
    # Earmark's table may have no scores, and says why in its `note`.
    if table.rows and "note" not in table.columns and not any(holds_scores(table, c) for c in table.columns):
        raise BadInput(f"{table.source}: no column of numbers among {table.listed(table.columns)}")
    if not has_header(table):
        table = _named_after_file(table)
    table = name_roles(without_summaries(table), ["file"], {})
    # Beside a file's name, a column such as `text` is what a recogniser heard.
    table = name_roles(table, ["system", "utterance"], {}, surely="file" in table.columns)
    if set(KEYS) & set(table.columns):
        return table
    if table.holds_numbers(table.columns[0]):
        raise BadInput(
            f"{table.source}: no column named system, utterance or file in {table.listed(table.columns)}"
        )
    return table.renamed({table.columns[0]: "file"})


def _checkpoints_apart(table: Table) -> Table:
    """A system that has several steps is a run, and each of its checkpoints is a system: `vits_5000`."""
    if not {"system", "step"} <= {*table.columns}:
        return table
    named = [(row.text("system"), row.text("step")) for row in table.rows]
    steps = Counter(system for system, step in set(named) if step)
    systems = [f"{system}_{step}" if step and steps[system] > 1 else system for system, step in named]
    return table.with_columns({"system": systems}, origin=table.origin("system"))


def _named_after_file(table: Table) -> Table:
    """A list of files, each with one score."""
    if len(table.columns) != 2:
        raise BadInput(
            f"{table.source}: it has no header; add one, such as system, utterance and a column a metric"
        )
    headings = [table.typed[0], PurePath(table.source).stem]
    return replace(table, headings=dict(zip(table.columns, headings, strict=True)), typed=headings)


def is_blank(row: Row, column: str) -> bool:
    return row.is_missing(column) or row.text(column).lower() in _INFINITE


def holds_scores(table: Table, column: str) -> bool:
    cells = [row.text(column) for row in table.rows if not is_blank(row, column)]
    return sum(parse_number(_figure(cell)) is not None for cell in cells) > len(cells) / 2


def without_per_cent(table: Table, column: str) -> Table:
    """12.3% is 12.3. A 0.12 without % in the same column is refused: it could be a fraction."""
    if not any(row.text(column).endswith("%") for row in table.rows):
        return table
    for row in table.rows:
        if parse_number(row.text(column)):
            cause = f"{table.heading(column)} has % in some rows, but not in {row.text(column)}; use one form"
            raise row.error(cause)
    figures = [_figure(row.text(column)) for row in table.rows]
    return table.with_columns({column: figures}, origin=table.origin(column))


def _figure(cell: str) -> str:
    return cell.removesuffix("%").rstrip()


def _json_lines(source: str, lines: list[str]) -> Table:
    rows = []
    headings: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{source}, row {number}: not one JSON object a line ({error})") from error
        if not isinstance(record, dict):
            raise BadInput(f"{source}, row {number}: not one JSON object a line")
        # Lists and nested objects are a tool's own records, not scores.
        plain = {key: cell for key, cell in record.items() if isinstance(cell, str | None)}
        cells = {}
        for key, cell in plain.items():
            column = column_name(heading := _printable(key, source))
            headings[column], cells[column] = heading, _printable(cell or "", source)
        rows.append(Row(source, number, cells))
        check_shape(source, rows=len(rows), columns=len(headings))
    if not headings:
        raise BadInput(f"{source}: no scores in it")
    return Table(source, list(headings), rows, headings, typed=list(headings.values()))


def _printable(text: str, source: str) -> str:
    """JSON can hold a lone surrogate, which cannot be printed."""
    check_cell(text, source)
    return clean_name(text.encode(errors="replace").decode())
