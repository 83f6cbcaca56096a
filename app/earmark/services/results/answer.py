"""What an experiment's page leads with. It takes a whole report, so only a side process may make it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earmark.report.results.build import Layout
from earmark.report.tables.results import results_tables
from earmark.report.text.results_text import results_summary
from earmark.report.wording import TextTable
from earmark.services.core.context import Context
from earmark.services.results import experiment_report


@dataclass(frozen=True)
class Answer:
    table: TextTable | None  # None until there is a rating or a finished metric
    parts: Mapping[str, TextTable]  # of the split, by the name of their files
    shown: Sequence[str]  # the table's measures
    further: Sequence[str]
    plot: str | None  # SVG
    summary: Sequence[str]
    notes: Sequence[str]
    warnings: Sequence[str]


def answer(context: Context, experiment_id: str, layout: Layout) -> Answer:
    from earmark.report.plots.results import means_plot  # matplotlib is slow to import

    report = experiment_report.report(context, experiment_id, layout)
    results, tables = report.results, results_tables(report.results)
    return Answer(
        tables.get("results"),
        {name: table for name, table in tables.items() if table.source == "results_by"},
        [column.measure.measure for column in results.headline],
        [column.measure.measure for column in results.further],
        means_plot(results.headline[0]).svg if results.headline else None,
        results_summary(results),
        results.notes,
        report.all_warnings(),
    )
