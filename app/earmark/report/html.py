"""The report as one self-contained HTML file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from earmark.methods import find_method
from earmark.metrics import all_metrics
from earmark.report import wording
from earmark.report.correlations import points
from earmark.report.model import Report
from earmark.report.plots import intervals_plot, scatter_plot, shares_plot
from earmark.report.tables import leading, ranked, shown_tables
from earmark.report.templates import templates

_MOST_BARS = 120


@dataclass(frozen=True)
class Plot:
    svg: Markup
    description: str


def render_report(report: Report, *, title: str, signatures: Sequence[str] = ()) -> str:
    files = {f"{name}.csv": text for name, text in report.csv_tables().items()}
    return (
        templates()
        .get_template("report.html")
        .render(
            report=report,
            title=title,
            method=find_method(report.method),
            wording=wording,
            tables=shown_tables(report),
            plots=_plots(report),
            scatters=_scatters(report),
            signatures=signatures,
            downloads=_data_urls(files, "text/csv")
            | _data_urls({"report.json": report.to_json()}, "application/json"),
        )
    )


def _data_urls(files: Mapping[str, str], media_type: str) -> dict[str, str]:
    return {
        name: f"data:{media_type};base64,{b64encode(text.encode()).decode()}" for name, text in files.items()
    }


def _plots(report: Report) -> dict[str, Plot]:
    """By the table that each goes with."""
    findings, plots = report.findings, {}
    means = [(system.system, *leading(report, system)) for system in ranked(report)]
    if rows := [(name, mean, low, high) for name, mean, low, high in means if mean is not None]:
        svg = intervals_plot(rows, label=findings.measure, scale=report.scale)
        plots["systems"] = Plot(
            Markup(svg), f"{findings.measure} of each system; the table below has the figures"
        )
    if 0 < len(findings.preferences) <= _MOST_BARS:
        svg = shares_plot([(p.a, p.b, p.share_a, p.share_equal, p.share_b) for p in findings.preferences])
        plots["preferences"] = Plot(
            Markup(svg), "Shares of the answers for each pair; the table below has the figures"
        )
    if 0 < len(findings.discriminations) <= _MOST_BARS:
        rows = [(f"{d.a} / {d.b}", d.share_correct, d.ci_low, d.ci_high) for d in findings.discriminations]
        svg = intervals_plot(rows, label=findings.measure, scale=(0, 1), chance=0.5)
        plots["discriminations"] = Plot(
            Markup(svg), "Share correct for each pair; the table below has the figures"
        )
    return plots


def _scatters(report: Report) -> list[Plot]:
    """One per metric: of the stimuli if they give a correlation, else of the systems."""
    plots: dict[str, Plot] = {}
    for c in report.correlations:
        if c.group is None and c.pearson is not None and c.metric not in plots:
            shown = points(report.findings.judged, report.scores, c.metric, c.level)
            label = all_metrics()[c.metric].title if c.metric in all_metrics() else c.metric
            label += ", difference" if len(shown[0].judged.systems) > 1 else ""
            svg = scatter_plot(shown, x_label=label, y_label=report.findings.measure)
            what = c.metric if c.level == "stimulus" else f"{c.metric} per system"
            plots[c.metric] = Plot(Markup(svg), f"{what}: r = {wording.number(c.pearson)}, n = {c.n}")
    return list(plots.values())
