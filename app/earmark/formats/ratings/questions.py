"""Tables that hold the answers to several questions. Their `question_name` column says which."""

from collections.abc import Sequence
from dataclasses import replace

from earmark.errors import TooLarge
from earmark.formats.tables.table import Row, Table, parse_number, some_of, stack

NAME, NUMBER = "question_name", "question_number"
MAX_QUESTIONS = 20


def by_question(table: Table) -> dict[str, Table]:
    """In the order in which they were asked, else as they first appear. An unnamed question is ""."""
    names = table.values(NAME)
    if len(names) > MAX_QUESTIONS:
        raise TooLarge(
            f"{table.source}: {len(names):,} questions ({some_of(names, 3)}) are more than the limit of "
            f"{MAX_QUESTIONS}; choose rows with --where"
        )
    if len(names) < 2:
        return {min(names, default=""): table}
    rows: dict[str, list[Row]] = {name: [] for name in names}
    for row in table.rows:
        if row.text(NAME):
            rows[row.text(NAME)].append(row)
        elif not row.is_missing("rating"):
            raise row.error(f"the {table.heading(NAME)} is empty, though other rows name a question")
    names.sort(key=lambda name: parse_number(rows[name][0].text(NUMBER)) or 0)
    return {name: replace(table, rows=rows[name]) for name in names}


def joined(parts: dict[str, Table], *, origin: Sequence[str] = ()) -> Table:
    """The reverse of `by_question`."""
    tables = [
        part.with_columns({NAME: [name] * len(part.rows)}, origin=origin) for name, part in parts.items()
    ]
    return stack(tables[0].source, tables)
