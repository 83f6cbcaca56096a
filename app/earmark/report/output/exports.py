"""The files that a report can be saved as. Only those with plots import matplotlib, which is slow."""

from base64 import b64encode

from earmark.errors import NotFound
from earmark.methods.grouping import group_by
from earmark.report.model import Report
from earmark.report.output.latex import to_latex
from earmark.report.output.templates import templates
from earmark.report.tables.systems import text_tables
from earmark.report.text import metric_summary, summary


def export(report: Report, name: str, *, title: str) -> str:
    """`report.html`, `report.json`, or one of `files_of`."""
    stem, _, kind = name.rpartition(".")
    if name == "report.html":
        bodies = [_question_html(question, prefix) for prefix, question in report.by_prefix().items()]
        return _render("report/report.html", report=report, title=title, bodies=bodies, prefix="")
    if name == "report.json":
        return report.to_json()
    if kind == "csv":  # with no rows too
        for prefix, question in report.by_prefix().items():
            if stem.startswith(prefix):
                return question.to_csv(stem.removeprefix(prefix))
        return report.to_csv(stem)
    if name not in (files := files_of(report, kind)):
        raise NotFound(f"this report has no {name!r}; it has {', '.join(files) or 'no such files'}")
    return files[name]


def files_of(report: Report, kind: str) -> dict[str, str]:
    """By name: the tables as `csv` or `tex`, or the plots as `svg`. Several questions each have their own."""
    return {
        f"{prefix}{name}.{kind}": text
        for prefix, question in report.by_prefix().items()
        for name, text in _texts(question, kind).items()
    }


def _texts(report: Report, kind: str) -> dict[str, str]:
    if kind == "svg":
        from earmark.report.plots.figures import report_plots

        return {plot.name: plot.svg for plot in report_plots(report)}
    if kind == "tex":
        return {name: to_latex(table) for name, table in text_tables(report).items()}
    return report.csv_tables() if kind == "csv" else {}


def _question_html(report: Report, prefix: str) -> str:
    from earmark.report.plots.figures import report_plots

    return _render(
        "report/question.html",
        report=report,
        prefix=prefix,
        summary=summary,
        join_sentences=metric_summary.join_sentences,
        tables=text_tables(report),
        plots=group_by(report_plots(report), lambda plot: plot.section),
        csv=report.csv_tables(),
        to_latex=to_latex,
    )


def _render(template: str, **values: object) -> str:
    """The page is self-contained: its downloads are data URLs."""
    return (
        templates().get_template(template).render(base64=lambda t: b64encode(t.encode()).decode(), **values)
    )
