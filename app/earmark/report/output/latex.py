"""A table for a paper, in LaTeX."""

import re
from collections.abc import Sequence

from earmark.report.text_table import Shown
from earmark.report.wording import printable

_FITS_A_PAGE = 40  # rows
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
}


def escape(text: str) -> str:
    plain = printable(text).translate(str.maketrans(_SPELT))
    return re.sub("-(?=-)", "-{}", plain)


def to_latex(table: Shown) -> str:
    def line(cells: Sequence[str], numeric: Sequence[bool]) -> str:
        signed = (
            cell.replace("-", "−") if number else cell for cell, number in zip(cells, numeric, strict=True)
        )
        return " & ".join(map(escape, signed)) + r" \\"

    columns = "".join("r" if number else "l" for number in table.numeric)
    caption = rf"\caption{{{escape(table.title + (f' ({table.note})' if table.note else ''))}}}"
    head = [r"\toprule", line(table.headings, [False] * len(columns)), r"\midrule"]
    body = [*(line(row, table.numeric) for row in table.rows), r"\bottomrule"]
    if len(table.rows) > _FITS_A_PAGE:
        opening = [r"% Needs \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{columns}}}"]
        lines = [
            *opening,
            caption + r" \\",
            *head,
            r"\endfirsthead",
            *head,
            r"\endhead",
            *body,
            r"\end{longtable}",
        ]
    else:
        opening = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering", caption]
        lines = [*opening, rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"
