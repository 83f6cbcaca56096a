"""A table for a paper, in LaTeX."""

import re
from collections.abc import Iterable

from earmark.report.wording import TextTable, printable, split_interval

_FITS_A_PAGE = 40  # rows
_FITS_A_COLUMN = 55  # characters, in a paper with two columns
_SPELT = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\ they would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "−": "$-$",
    "–": r"\textendash{}",
    "²": "$^2$",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
}


def escape(text: str) -> str:
    plain = printable(text).translate(str.maketrans(_SPELT))
    return re.sub("-(?=-)", "-{}", plain)


def to_latex(table: TextTable, *, methods: str = "") -> str:
    """`methods`: a paragraph to follow the table."""

    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    columns = "".join("r" if number else "l" for number in table.numeric)
    caption = rf"\caption{{{escape(table.full_caption)}}}"
    head = [r"\toprule", line(map(escape, table.headings)), r"\midrule"]
    body = [line(_cell(table, row, at) for at in range(len(columns))) for row in range(len(table.rows))]
    for row in sorted(table.rules, reverse=True):
        body.insert(row, r"\midrule")
    body.append(r"\bottomrule")
    if len(table.rows) > _FITS_A_PAGE:
        opening = [r"% Needs \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{columns}}}"]
        heads = [caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead"]
        lines = [*opening, *heads, *body, r"\end{longtable}"]
    else:
        width = sum(max(map(len, cells)) + 2 for cells in zip(table.headings, *table.rows, strict=True))
        kind, size = ("table", []) if width <= _FITS_A_COLUMN else ("table*", [r"\small\tabcolsep=4pt"])
        opening = [r"% Needs \usepackage{booktabs}", rf"\begin{{{kind}}}", r"\centering", caption, *size]
        grid = [rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\end{tabular}"]
        lines = [*opening, *grid, rf"\end{{{kind}}}"]
    return "\n".join([*lines, "", f"% Methods: {escape(methods)}"] if methods else lines) + "\n"


def _cell(table: TextTable, row: int, column: int) -> str:
    text = table.rows[row][column]
    figure, rest = split_interval(text.replace("-", "−")) if table.numeric[column] else (text, "")
    spelt = rf"\textbf{{{escape(figure)}}}" if (row, column) in table.bold else escape(figure)
    return rf"{spelt} {{\scriptsize {escape(rest)}}}" if rest else spelt
