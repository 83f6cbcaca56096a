"""Reports and tables on a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from earmark.report.model import Report
from earmark.report.tables.systems import shown_tables
from earmark.report.text import summary
from earmark.report.text_table import Shown
from earmark.report.wording import printable

_MOST_ROWS = 200


def print_report(report: Report) -> None:
    print_lines([*report.all_warnings(), report.reading, ""])
    for number, own in enumerate(questions := report.questions, 1):
        if report.further:
            text = f" “{own.question_text}”" if own.question_text else ""
            print_lines(["", f"=== Question {number} of {len(questions)}: {own.question}{text} ==="])
        _print_question(own)


def _print_question(report: Report) -> None:
    print_lines([*report.summary, *report.notes])
    for name, shown in shown_tables(report).items():
        print_table(shown, most=10 if name == "unjoined" else _MOST_ROWS)
    if report.listeners:
        print_lines(["", summary.friedman_sentence(report), summary.side_sentence(report)])
    if report.methods_paragraph:
        print_lines(["", "Methods", report.methods_paragraph])


def print_lines(lines: Iterable[str | None]) -> None:
    for line in lines:
        if line is not None:
            print(printable(line))


def print_table(shown: Shown, *, most: int = _MOST_ROWS) -> None:
    # Names are users' text, not markup. A table keeps its own width, so that no figure is cut short.
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, numeric in zip(shown.headings, shown.numeric, strict=True):
        table.add_column(heading, justify="right" if numeric else "left")
    for row in shown.rows[:most]:
        table.add_row(*map(printable, row))
    console.print(f"\n{shown.title}", style="bold")
    console.print(table)
    if len(shown.rows) > most:
        print(f"... and {len(shown.rows) - most:,} more rows, which --csv, --json and --html give.")
    print_lines([shown.note and f"Note: {shown.note}."])
