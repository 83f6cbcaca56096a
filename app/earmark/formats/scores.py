"""Objective scores from any tool: a table per file or per system, or VERSA's JSON lines."""

import json
from pathlib import PurePath

from earmark.errors import BadInput
from earmark.formats.columns import header_rank, name_roles
from earmark.formats.names import clean_name
from earmark.formats.sheets import File
from earmark.formats.slips import without_summaries
from earmark.formats.table_limits import check_cell, check_shape
from earmark.formats.tables import Row, Table, column_name, find_table

KEYS = ("system", "utterance", "file")
_TABLES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_scores(file: File) -> Table:
    """With one or more of the columns `system`, `utterance` and `file`."""
    lines = [] if PurePath(file.name).suffix.lower() in _TABLES else file.lines()
    is_json = next((line.lstrip() for line in lines if line.strip()), "").startswith(("{", "["))
    table = _json_lines(file.name, lines) if is_json else find_table(file, header_rank())
    if table is None:
        raise BadInput(f"{file.name}: found no header row, such as system, utterance and a column a metric")
    # Earmark's own table says in its `note` why it has no scores.
    if table.rows and "note" not in table.columns and not any(map(table.holds_numbers, table.columns)):
        raise BadInput(f"{file.name}: no column of numbers among {table.listed(table.columns)}")
    table = name_roles(without_summaries(table), ["file"], {})
    # Beside a file's name, a column such as `text` is what a recogniser heard.
    table = name_roles(table, ["system", "utterance"], {}, surely="file" in table.columns)
    if set(KEYS) & set(table.columns):
        return table
    if table.holds_numbers(table.columns[0]):
        raise BadInput(
            f"{file.name}: no column named system, utterance or file in {table.listed(table.columns)}"
        )
    return table.renamed({table.columns[0]: "file"})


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
    return Table(source, list(headings), rows, headings)


def _printable(text: str, source: str) -> str:
    """JSON can spell half a character."""
    check_cell(text, source)
    return clean_name(text.encode(errors="replace").decode())
