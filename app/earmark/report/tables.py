"""The report's tables as text, shared by the HTML and the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.methods.findings import SystemSummary
from earmark.report.model import Report
from earmark.report.wording import MISSING, interval, number, p_value, percent, verdict

_YES_NO = {True: "yes", False: "no", None: MISSING}


@dataclass(frozen=True)
class Shown:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]


def _show(title: str, rows: Sequence[dict[str, str | None]], *, words: Sequence[str]) -> Shown:
    """A column in which every cell is None does not apply, and is left out."""
    headings = [
        heading for heading in (rows[0] if rows else ()) if any(row[heading] is not None for row in rows)
    ]
    cells = [[row[heading] or "" for heading in headings] for row in rows]
    return Shown(title, headings, cells, [heading not in {*words, "Note"} for heading in headings])


def leading(report: Report, system: SystemSummary) -> tuple[float | None, float | None, float | None]:
    """The mean that the report leads with, and its interval."""
    if report.findings.rescaled_leads:
        return system.rescaled_mean, system.rescaled_ci_low, system.rescaled_ci_high
    return system.mean, system.ci_low, system.ci_high


def ranked(report: Report) -> list[SystemSummary]:
    """The best first."""
    sign = -1 if report.findings.high_is_close else 1
    return sorted(
        report.findings.systems,
        key=lambda s: sign * (m if (m := leading(report, s)[0]) is not None else s.mean),
    )


def shown_tables(report: Report) -> dict[str, Shown]:
    """Those that have rows."""
    tables = {
        "systems": _systems(report),
        "preferences": _preferences(report),
        "discriminations": _discriminations(report),
        "comparisons": _comparisons(report),
        "correlations": _correlations(report),
        "listeners": _listeners(report),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _systems(report: Report) -> Shown:
    findings = report.findings
    rows = []
    for s in ranked(report):
        mean, low, high = leading(report, s)
        row: dict[str, str | None] = {"System": s.system, "n": str(s.n), findings.measure: number(mean)}
        row["95 % interval"] = interval(low, high)
        if findings.rescaled_leads:
            row |= {"Raw mean": number(s.mean), "Raw interval": interval(s.ci_low, s.ci_high)}
        if not findings.preferences:
            row["Usual interval"] = interval(s.usual_ci_low, s.usual_ci_high)
            row["Rescaled mean"] = None if findings.rescaled_leads else number(s.rescaled_mean)
        rows.append(row | {"Note": s.reason})
    return _show("Systems", rows, words=["System"])


def _preferences(report: Report) -> Shown:
    rows: list[dict[str, str | None]] = [
        {
            "A": p.a,
            "B": p.b,
            "Chose A": f"{percent(p.share_a)} ({p.n_a})",
            "Equal": f"{percent(p.share_equal)} ({p.n_equal})",
            "Chose B": f"{percent(p.share_b)} ({p.n_b})",
            "Binomial p": p_value(p.p_binomial),
            "Note": "every answer was equal" if p.p_binomial is None else None,
        }
        for p in report.findings.preferences
    ]
    return _show("Preferences", rows, words=["A", "B"])


def _discriminations(report: Report) -> Shown:
    rows = [
        {
            "A": d.a,
            "B": d.b,
            "Correct": f"{d.n_correct} of {d.n}",
            "Share": number(d.share_correct),
            "95 % interval": interval(d.ci_low, d.ci_high),
            "p (Holm)": p_value(d.p_adjusted),
            "Binomial p": p_value(d.p_binomial),
            "Verdict": verdict(d),
            "Note": d.reason,
        }
        for d in report.findings.discriminations
    ]
    return _show("Discrimination", rows, words=["A", "B", "Verdict"])


def _comparisons(report: Report) -> Shown:
    rows = [
        {
            "A": c.a,
            "B": c.b,
            "A − B": number(c.difference),
            "95 % interval": interval(c.ci_low, c.ci_high),
            "p": p_value(c.p),
            "p (Holm)": p_value(c.p_adjusted),
            "Verdict": verdict(c),
            "Note": c.reason,
        }
        for c in report.findings.comparisons
    ]
    return _show("Differences", rows, words=["A", "B", "Verdict"])


def _correlations(report: Report) -> Shown:
    grouped = any(c.group for c in report.correlations)
    rows = [
        {
            "Metric": c.metric,
            "Level": c.level,
            "Group": (c.group or "all") if grouped else None,
            "n": str(c.n),
            "Pearson r": number(c.pearson),
            "95 % interval": interval(c.ci_low, c.ci_high),
            "Classical p": p_value(c.p),
            "Spearman": number(c.spearman),
            "Kendall": number(c.kendall),
            "r without controls": None
            if c.n_without_controls is None
            else number(c.pearson_without_controls),
            "Expected sign": _YES_NO[c.sign_as_expected],
            "Note": c.reason,
        }
        for c in report.correlations
    ]
    return _show("Metrics against listeners", rows, words=["Metric", "Level", "Group", "Expected sign"])


def _listeners(report: Report) -> Shown:
    rows = [
        {
            "Listener": listener.listener,
            "Ratings": str(listener.n),
            "Finished": _YES_NO[listener.finished],
            "Included": _YES_NO[listener.included],
            "Note": listener.reason,
        }
        for listener in report.listeners
        if listener.reason or not listener.finished
    ]
    return _show(
        "Excluded, flagged and unfinished listeners", rows, words=["Listener", "Finished", "Included"]
    )
