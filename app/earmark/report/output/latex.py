"""A table for a paper, in LaTeX."""

import re
from collections.abc import Iterable, Sequence

from earmark.report.wording import TextTable, printable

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


def to_latex(table: TextTable) -> str:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    def signed(row: Sequence[str]) -> list[str]:
        return [c.replace("-", "−") if number else c for c, number in zip(row, table.numeric, strict=True)]

    columns = "".join("r" if number else "l" for number in table.numeric)
    caption = rf"\caption{{{escape(table.title + (f' ({table.note})' if table.note else ''))}}}"
    head = [r"\toprule", line(table.headings), r"\midrule"]
    body = [*(line(signed(row)) for row in table.rows), r"\bottomrule"]
    if len(table.rows) > _FITS_A_PAGE:
        opening = [r"% Needs \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{columns}}}"]
        heads = [caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead"]
        lines = [*opening, *heads, *body, r"\end{longtable}"]
    else:
        opening = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering", caption]
        lines = [*opening, rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"
