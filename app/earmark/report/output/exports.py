"""The files that a report can be saved as. Only those with plots import matplotlib, which is slow."""

from earmark.errors import NotFound
from earmark.report.model import Report
from earmark.report.output.latex import to_latex
from earmark.report.tables.systems import shown_tables


def export(report: Report, name: str, *, title: str) -> str:
    """`report.html`, `report.json`, or one of `files_of`."""
    stem, _, kind = name.rpartition(".")
    if name == "report.html":
        from earmark.report.output.html import render_report

        return render_report(report, title=title)
    if name == "report.json":
        return report.to_json()
    if kind == "csv":  # with no rows too
        for prefix, own in report.by_prefix().items():
            if stem.startswith(prefix):
                return own.to_csv(stem.removeprefix(prefix))
        return report.to_csv(stem)
    if name not in (files := files_of(report, kind)):
        raise NotFound(f"this report has no {name!r}; it has {', '.join(files) or 'no such files'}")
    return files[name]


def files_of(report: Report, kind: str) -> dict[str, str]:
    """By name: the tables as `csv` or `tex`, or the plots as `svg`. Several questions each have their own."""
    return {
        f"{prefix}{name}.{kind}": text
        for prefix, own in report.by_prefix().items()
        for name, text in _texts(own, kind).items()
    }


def _texts(report: Report, kind: str) -> dict[str, str]:
    texts = {}
    if kind == "csv":
        texts = report.csv_tables()
    elif kind == "tex":
        texts = {name: to_latex(shown) for name, shown in shown_tables(report).items()}
    elif kind == "svg":
        from earmark.report.plots.figures import report_plots

        texts = {plot.name: plot.svg for plot in report_plots(report)}
    return texts
