"""The report on a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from earmark.report import wording
from earmark.report.model import Report
from earmark.report.tables import shown_tables


def print_report(report: Report) -> None:
    # Names are users' text, not markup. A table keeps its own width, so that no figure is cut short.
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    for line in [*report.warnings, *wording.headlines(report)]:
        console.print(line)
    for shown in shown_tables(report).values():
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading, numeric in zip(shown.headings, shown.numeric, strict=True):
            table.add_column(heading, justify="right" if numeric else "left")
        for row in shown.rows:
            table.add_row(*row)
        console.print(f"\n{shown.title}", style="bold")
        console.print(table)
    console.print()
    closing = [
        wording.friedman_sentence(report),
        wording.side_sentence(report),
        wording.screening_sentence(report),
    ]
    for line in filter(None, [*closing, *report.notes]):
        console.print(line)
