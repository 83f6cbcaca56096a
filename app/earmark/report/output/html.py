"""The report as one self-contained HTML file."""

from base64 import b64encode

from earmark.methods.grouping import group_by
from earmark.report.model import Report
from earmark.report.output.latex import to_latex
from earmark.report.output.templates import templates
from earmark.report.plots.figures import report_plots
from earmark.report.tables.systems import shown_tables
from earmark.report.text import summary
from earmark.report.text.metric_summary import join_sentences


def render_report(report: Report, *, title: str) -> str:
    bodies = [_render_question(own, prefix) for prefix, own in report.by_prefix().items()]
    return (
        templates()
        .get_template("report.html")
        .render(report=report, title=title, bodies=bodies, data_url=_data_url, prefix="")
    )


def _render_question(report: Report, prefix: str) -> str:
    return (
        templates()
        .get_template("report_question.html")
        .render(
            report=report,
            prefix=prefix,
            summary=summary,
            join_sentences=join_sentences,
            tables=shown_tables(report),
            plots=group_by(report_plots(report), lambda plot: plot.section),
            csv=report.csv_tables(),
            to_latex=to_latex,
            data_url=_data_url,
        )
    )


def _data_url(text: str, media_type: str) -> str:
    return f"data:{media_type};charset=utf-8;base64,{b64encode(text.encode()).decode()}"
