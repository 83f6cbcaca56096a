"""The report as one self-contained HTML file."""

from base64 import b64encode

from earmark.methods.grouping import group_by
from earmark.report import summary
from earmark.report.figures import report_plots
from earmark.report.latex import to_latex
from earmark.report.metric_summary import join_sentences
from earmark.report.model import Report
from earmark.report.tables import shown_tables
from earmark.report.templates import templates
from earmark.report.wording import counted


def render_report(report: Report, *, title: str) -> str:
    return (
        templates()
        .get_template("report.html")
        .render(
            report=report,
            title=title,
            summary=summary,
            join_sentences=join_sentences,
            counted=counted,
            tables=shown_tables(report),
            plots=group_by(report_plots(report), lambda plot: plot.section),
            csv=report.csv_tables(),
            to_latex=to_latex,
            data_url=_data_url,
        )
    )


def _data_url(text: str, media_type: str) -> str:
    return f"data:{media_type};charset=utf-8;base64,{b64encode(text.encode()).decode()}"
