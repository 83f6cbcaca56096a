"""A table for a README or a model card, in Markdown."""

import re
from collections.abc import Iterable

from earmark.report.wording import TextTable, printable

# An underscore inside a word, and the brackets of an interval, are no markup.
_MARKUP = re.compile(r"[\\`*|<>&~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[]|:(?=//)")


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def to_markdown(table: TextTable, *, methods: str = "") -> str:
    """`methods`: a paragraph to follow the table."""

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell(row: int, column: int) -> str:
        text = _escape(table.rows[row][column])
        if (row, column) in table.bold:
            return f"**{text}**"
        return f"*{text}*" if column == 0 and row >= table.first_apart else text

    lines = [
        line(map(_escape, table.headings)),
        line("---:" if number else "---" for number in table.numeric),
        *(line(cell(row, at) for at in range(len(table.headings))) for row in range(len(table.rows))),
    ]
    return "\n\n".join(filter(None, ["\n".join(lines), _escape(table.full_caption), _escape(methods)])) + "\n"
