"""Reports and tables on a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from earmark.report.model import Report
from earmark.report.tables.systems import text_tables
from earmark.report.text import summary
from earmark.report.wording import TextTable, printable

_MOST_ROWS = 200


def print_report(report: Report) -> None:
    print_lines([*report.all_warnings(), report.reading, ""])
    for number, question in enumerate(questions := report.questions, 1):
        if report.further:
            text = f" “{question.question_text}”" if question.question_text else ""
            print_lines(["", f"=== Question {number} of {len(questions)}: {question.question}{text} ==="])
        _print_question(question)


def _print_question(report: Report) -> None:
    print_lines([*report.summary, *report.notes])
    for name, table in text_tables(report).items():
        print_table(table, most=10 if name == "unjoined" else _MOST_ROWS)
    if report.listeners:
        print_lines(["", summary.friedman_sentence(report), summary.side_sentence(report)])
    if report.methods_paragraph:
        print_lines(["", "Methods", report.methods_paragraph])


def print_lines(lines: Iterable[str | None]) -> None:
    for line in lines:
        if line is not None:
            print(printable(line))


def print_table(table: TextTable, *, most: int = _MOST_ROWS) -> None:
    # Names are users' text, not markup. A table keeps its own width, so that no figure is cut short.
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, numeric in zip(table.headings, table.numeric, strict=True):
        grid.add_column(heading, justify="right" if numeric else "left")
    for row in table.rows[:most]:
        grid.add_row(*map(printable, row))
    console.print(f"\n{table.title}", style="bold")
    console.print(grid)
    if len(table.rows) > most:
        print(f"... and {len(table.rows) - most:,} more rows, which --csv, --json and --html give.")
    print_lines([table.note and f"Note: {table.note}."])
