"""The files that a report can be saved as. Only those with plots import matplotlib, which is slow."""

from base64 import b64encode
from collections.abc import Callable, Mapping

from earmark.errors import NotFound
from earmark.methods.grouping import group_by
from earmark.report.model import Report
from earmark.report.output.latex import to_latex
from earmark.report.output.markdown import to_markdown
from earmark.report.output.templates import templates
from earmark.report.question import QuestionReport
from earmark.report.tables.results import detail_tables, results_tables
from earmark.report.tables.systems import text_tables
from earmark.report.text import metric_summary, ranking, results_text, summary
from earmark.report.wording import TextTable, split_interval

AudioUrl = Callable[[str, str], str]  # of a system's utterance
_MARKUPS = {"tex": to_latex, "md": to_markdown}


def export(report: Report, name: str, *, title: str, audio_url: AudioUrl | None = None) -> str:
    """`report.html`, `report.json`, or one of `files_of`."""
    stem, _, kind = name.rpartition(".")
    if name == "report.html":
        return _html(report, title, audio_url)
    if name == "report.json":
        return report.to_json()
    if kind == "csv":  # with no rows too
        for prefix, question in report.by_prefix().items():
            if prefix and stem.startswith(prefix):
                return Report("", report.results, [question]).to_csv(stem.removeprefix(prefix))
        return report.to_csv(stem)
    if name not in (files := files_of(report, kind)):
        raise NotFound(f"this report has no {name!r}; it has {', '.join(files) or 'no such files'}")
    return files[name]


def files_of(report: Report, kind: str) -> dict[str, str]:
    """By name: the tables as `csv`, `tex` or `md`, or the plots as `svg`. Each question has its own."""
    texts = _of_results(report, kind)
    for prefix, question in report.by_prefix().items():
        texts |= {prefix + name: text for name, text in _of_question(question, kind).items()}
    return {f"{name}.{kind}": text for name, text in texts.items()}


def _of_results(report: Report, kind: str) -> dict[str, str]:
    if kind == "svg":
        from earmark.report.plots.results import results_plots

        return {plot.name: plot.svg for plot in results_plots(report.results)}
    if kind in _MARKUPS:
        return _marked_up(_results_tables(report), kind, report.results_methods())
    return report.csv_tables() if kind == "csv" else {}


def _of_question(report: QuestionReport, kind: str) -> dict[str, str]:
    if kind == "svg":
        from earmark.report.plots.figures import report_plots

        return {plot.name: plot.svg for plot in report_plots(report)}
    if kind in _MARKUPS:
        return _marked_up(text_tables(report), kind)
    return report.csv_tables() if kind == "csv" else {}


def _results_tables(report: Report) -> dict[str, TextTable]:
    return results_tables(report.results) | detail_tables(report.results)


def _marked_up(tables: Mapping[str, TextTable], kind: str, methods: str = "") -> dict[str, str]:
    """`methods` follows the table for the paper."""
    write = _MARKUPS[kind]
    return {
        name: write(table, methods=methods if name == "results" else "") for name, table in tables.items()
    }


def _html(report: Report, title: str, audio_url: AudioUrl | None) -> str:
    from earmark.report.plots.results import results_plots

    tables, methods = _results_tables(report), report.results_methods()
    return _render(
        "report/report.html",
        report=report,
        title=title,
        prefix="",
        tables=tables,
        methods=methods,
        plots=group_by(results_plots(report.results), lambda plot: plot.section),
        csv=report.csv_tables(),
        marked_up={kind: _marked_up(tables, kind, methods) for kind in _MARKUPS},
        results_text=results_text,
        audio_url=audio_url,
        bodies=[_question_html(question, prefix) for prefix, question in report.by_prefix().items()],
    )


def _question_html(report: QuestionReport, prefix: str) -> str:
    from earmark.report.plots.figures import report_plots

    tables = text_tables(report)
    return _render(
        "report/question.html",
        report=report,
        prefix=prefix,
        summary=summary,
        ranking=ranking,
        join_sentences=metric_summary.join_sentences,
        tables=tables,
        plots=group_by(report_plots(report), lambda plot: plot.section),
        csv=report.csv_tables(),
        marked_up={kind: _marked_up(tables, kind) for kind in _MARKUPS},
    )


def _render(template: str, **values: object) -> str:
    """The page is self-contained: its downloads are data URLs."""
    return (
        templates()
        .get_template(template)
        .render(
            base64=lambda text: b64encode(text.encode()).decode(), split_interval=split_interval, **values
        )
    )
