"""The report's tables on the systems and the listeners."""

from dataclasses import replace

from earmark.methods.analysing.findings import Findings
from earmark.report.model import Report
from earmark.report.tables.metrics import metric_tables
from earmark.report.wording import (
    YES_NO,
    Cells,
    TextTable,
    interval,
    number,
    p_value,
    percent,
    text_table,
    verdict,
)


def text_tables(report: Report) -> dict[str, TextTable]:
    """Those that have rows, by name."""
    makers = (_systems, _rates, _preferences, _bradley_terry, _discriminations, _comparisons, _post_hoc)
    tables = {table.source: table for table in (make(report.findings) for make in makers)}
    tables |= metric_tables(report) | {"listeners": _listeners(report)}
    about = f": {report.question}" if report.question else ""
    return {name: replace(table, title=table.title + about) for name, table in tables.items() if table.rows}


def _systems(findings: Findings) -> TextTable:
    rows = []
    for s in findings.ranked():
        mean, low, high = findings.leading(s)
        row = {"System": s.system, "n": number(s.n, 0), findings.measure: number(mean)}
        row["95 % interval"] = interval(low, high)
        if findings.rescaled_leads:
            row |= {"Raw mean": number(s.mean), "Raw interval": interval(s.ci_low, s.ci_high)}
        row["Usual interval"] = interval(s.usual_ci_low, s.usual_ci_high)
        if not findings.rescaled_leads:
            row["Rescaled mean"] = number(s.rescaled_mean)
        rows.append({**row, "Note": s.reason})
    title = f"Systems ({findings.terms.direction})" if findings.terms.direction else "Systems"
    return text_table(title, "systems", rows, "System")


def _rates(findings: Findings) -> TextTable:
    if (terms := findings.rate_terms) is None:
        return text_table("", "rates", [])
    rates = {rate.system: rate for rate in findings.rates}
    rows = [
        {
            "System": rate.system,
            terms.count: str(rate.count),
            terms.total: str(rate.total),
            "Per cent": number(rate.percent, 1),
            "95 % interval": interval(rate.ci_low, rate.ci_high, 1),
            "Note": rate.reason,
        }
        for rate in (rates[system.system] for system in findings.ranked())
    ]
    return text_table(terms.measure, "rates", rows, "System")


def _preferences(findings: Findings) -> TextTable:
    rows = [
        {
            "A": p.a,
            "B": p.b,
            "Chose A": f"{percent(p.share_a)} ({p.n_a})",
            "Equal": f"{percent(p.share_equal)} ({p.n_equal})",
            "Chose B": f"{percent(p.share_b)} ({p.n_b})",
            "Binomial p": p_value(p.p_binomial),
            "p (Holm)": p_value(test.p_adjusted),
            "Verdict": verdict(test, findings),
            "Note": "every answer was equal" if p.p_binomial is None else None,
        }
        for p, test in zip(findings.preferences, findings.comparisons, strict=False)
    ]
    return text_table("Preferences", "preferences", rows, "A", "B", "Verdict")


def _bradley_terry(findings: Findings) -> TextTable:
    rows = [
        {
            "System": one.system,
            "Worth": number(one.worth, 3),
            "95 % interval": interval(one.ci_low, one.ci_high, 3),
            "Note": one.reason,
        }
        for one in findings.bradley_terry
    ]
    return text_table("Bradley-Terry scale", "bradley_terry", rows, "System")


def _discriminations(findings: Findings) -> TextTable:
    undecided = any(d.n_undecided for d in findings.discriminations)
    rows = [
        {
            "A": d.a,
            "B": d.b,
            "Correct": f"{d.n_correct} of {d.n}",
            "Undecided": str(d.n_undecided) if undecided else None,
            "Share": number(d.share_correct),
            "95 % interval": interval(d.ci_low, d.ci_high),
            "p (Holm)": p_value(d.p_adjusted),
            "Binomial p": p_value(d.p_binomial),
            "Verdict": verdict(d, findings),
            "Note": d.reason,
        }
        for d in findings.discriminations
    ]
    return text_table("Discrimination", "discriminations", rows, "A", "B", "Verdict")


def _comparisons(findings: Findings) -> TextTable:
    rows = [
        {
            "A": c.a,
            "B": c.b,
            "A − B": number(c.difference),
            "95 % interval": interval(c.ci_low, c.ci_high),
            "p": p_value(c.p),
            "p (Holm)": p_value(c.p_adjusted),
            "Verdict": verdict(c, findings),
            "Note": c.reason,
        }
        for c in findings.comparisons
    ]
    return text_table("Differences", "comparisons", rows, "A", "B", "Verdict")


def _post_hoc(findings: Findings) -> TextTable:
    rows = [
        {
            "A": one.a,
            "B": one.b,
            "Listeners": str(one.n),
            "W": number(one.statistic, 1),
            "p": p_value(one.p),
            "p (Holm)": p_value(one.p_adjusted),
            "Differ on these sentences": YES_NO[one.significant],
            "Note": one.reason,
        }
        for one in findings.post_hoc
    ]
    return text_table("Wilcoxon tests", "post_hoc", rows, "A", "B", "Differ on these sentences")


def _listeners(report: Report) -> TextTable:
    rows: list[Cells] = [
        {
            "Listener": listener.listener,
            "Ratings": str(listener.n),
            "Finished": YES_NO[listener.finished],
            "Included": YES_NO[listener.included],
            "Reason": listener.reason,
        }
        for listener in report.listeners
        if listener.reason or not listener.finished
    ]
    return text_table(
        "Excluded, flagged and unfinished listeners",
        "listeners",
        rows,
        "Listener",
        "Finished",
        "Included",
        "Reason",
    )
