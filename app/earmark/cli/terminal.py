"""Reports and tables on a terminal."""

from collections.abc import Iterable
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from earmark.report.model import Report
from earmark.report.question import QuestionReport
from earmark.report.tables.results import detail_tables, results_tables
from earmark.report.tables.systems import text_tables
from earmark.report.text import summary
from earmark.report.text.results_text import results_summary
from earmark.report.wording import TextTable, printable

_MOST_ROWS = 200
_MOST_PAIRS = 15  # of more, the ranking says enough
_OF_PAIRS = {"preferences", "comparisons", "post_hoc"}
_DETAILS = {"results_by", "checkpoints"}
_LONGEST_WORDS = 50  # characters of a cell of text; more are wrapped


def print_report(report: Report) -> None:
    print_lines([*report.all_warnings(), report.reading])
    results = report.results
    tables = results_tables(results) | detail_tables(results)
    if first := tables.get("results"):
        print_table(first)
    print_lines(["", *results_summary(results), *results.notes])
    if further := [column.measure.measure for column in results.further]:
        print_lines([f"Further measures, which --measures or --html shows: {', '.join(further)}."])
    for table in (table for table in tables.values() if table.source in _DETAILS):
        print_table(replace(table, caption="") if first and table.caption == first.caption else table)
    for number, question in enumerate(questions := report.questions, 1):
        print()
        if questions[1:]:
            text = f" “{question.question_text}”" if question.question_text else ""
            print_lines([f"=== Question {number} of {len(questions)}: {question.question}{text} ==="])
        _print_question(question, report.other_notes(question))
    if worst := tables.get("worst"):
        print_table(worst)
    if methods := report.results_methods():
        print_lines(["", "Methods", methods])


def _print_question(report: QuestionReport, notes: Iterable[str]) -> None:
    print_lines([*report.summary, *notes])
    long = []
    for name, table in text_tables(report).items():
        if name in _OF_PAIRS and len(table.rows) > _MOST_PAIRS:
            long.append(f"{table.title}: {len(table.rows):,} pairs, which --csv, --json and --html give.")
        else:
            print_table(table, most=10 if name == "unjoined" else _MOST_ROWS)
    print_lines(["", *long] if long else [])
    if report.listeners:
        print_lines(["", summary.friedman_sentence(report), summary.side_sentence(report)])


def print_lines(lines: Iterable[str | None]) -> None:
    for line in lines:
        if line is not None:
            print(printable(line))


def print_table(table: TextTable, *, most: int = _MOST_ROWS) -> None:
    # Names are users' text, not markup. A table keeps its own width, so that no figure is cut short.
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    widths = dict.fromkeys(("Problem", "Text", "Heard"), _LONGEST_WORDS)
    for heading, numeric in zip(table.headings, table.numeric, strict=True):
        grid.add_column(
            Text(printable(heading)), justify="right" if numeric else "left", max_width=widths.get(heading)
        )
    for at, row in enumerate(table.rows[:most]):
        cells = [Text(printable(cell)) for cell in row]
        for column in (column for column in range(len(row)) if (at, column) in table.bold):
            cells[column] = Text(f"* {cells[column]}", style="bold")  # a file or a pipe shows no bold
        if at in table.rules:
            grid.add_row()
        grid.add_row(*cells)
    console.print(f"\n{table.title}", style="bold")
    console.print(grid)
    if len(table.rows) > most:
        print(f"... and {len(table.rows) - most:,} more rows, which --csv, --json and --html give.")
    print_lines(
        [table.note and f"Note: {table.note}.", table.caption.replace("Bold marks", "* marks") or None]
    )
