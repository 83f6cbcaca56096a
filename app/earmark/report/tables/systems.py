"""The report's tables on the systems and the listeners. Each function makes the cells of one row."""

from dataclasses import replace
from functools import partial

from earmark.methods.analysing import findings as found
from earmark.report.ingest.ratings import ListenerSummary
from earmark.report.question import QuestionReport
from earmark.report.tables.metrics import metric_tables
from earmark.report.wording import YES_NO, Cells, TextTable, interval, number, p_value, percent, text_table
from earmark.stats.pairwise.worths import Worth

_DIFFER = "Differ on these sentences"
_NO_DIFFERENCE = {None: "no verdict", False: "cannot be told apart"}  # by `significant`


def text_tables(report: QuestionReport) -> dict[str, TextTable]:
    """Those that have rows, by name."""
    findings, ranked = report.findings, report.findings.ranked()
    direction = f" ({findings.terms.direction})" if findings.terms.direction else ""
    tables = [text_table(f"Systems{direction}", "systems", (_system(s, findings) for s in ranked), "System")]
    if terms := findings.rate_terms:
        rates = {rate.system: _rate(rate, terms) for rate in findings.rates}
        tables.append(text_table(terms.measure, "rates", (rates[s.system] for s in ranked), "System"))
    differences = [_comparison(test, findings.terms) for test in findings.comparisons]
    verdicts = {(row["A"], row["B"]): row for row in differences}
    preferences = (_preference(one, verdicts[one.a, one.b]) for one in findings.preferences)
    undecided = any(test.n_undecided for test in findings.discriminations)
    discriminations = map(partial(_discrimination, with_undecided=undecided), findings.discriminations)
    pair = ("A", "B", "Verdict")
    tables += [
        text_table("Preferences", "preferences", preferences, *pair),
        text_table("Bradley-Terry scale", "bradley_terry", map(_worth, findings.bradley_terry), "System"),
        text_table("Discrimination", "discriminations", discriminations, *pair),
        text_table("Differences", "comparisons", differences, *pair),
        text_table("Wilcoxon tests", "post_hoc", map(_post_hoc, findings.post_hoc), "A", "B", _DIFFER),
    ]
    flagged = (_listener(one) for one in report.listeners if one.reason or not one.finished)
    words = ("Listener", "Finished", "Included", "Reason")
    listeners = text_table("Excluded, flagged and unfinished listeners", "listeners", flagged, *words)
    by_name = {table.source: table for table in tables} | metric_tables(report) | {"listeners": listeners}
    about = f": {report.question}" if report.question else ""
    return {name: replace(table, title=table.title + about) for name, table in by_name.items() if table.rows}


def _system(s: found.SystemSummary, findings: found.Findings) -> Cells:
    (mean, low, high), rescaled = findings.leading(s), findings.rescaled_leads
    return {
        "System": s.system,
        "n": number(s.n, 0),
        findings.measure: number(mean),
        "95 % interval": interval(low, high),
        "Raw mean": number(s.mean) if rescaled else None,
        "Raw interval": interval(s.ci_low, s.ci_high) if rescaled else None,
        "Usual interval": interval(s.usual_ci_low, s.usual_ci_high),
        "Rescaled mean": None if rescaled else number(s.rescaled_mean),
        "Note": s.reason,
    }


def _rate(rate: found.Rate, terms: found.RateTerms) -> Cells:
    return {
        "System": rate.system,
        terms.count: str(rate.count),
        terms.total: str(rate.total),
        "Per cent": number(rate.percent, 1),
        "95 % interval": interval(rate.ci_low, rate.ci_high, 1),
        "Note": rate.reason,
    }


def _preference(p: found.Preference, difference: Cells) -> Cells:
    return {
        "A": p.a,
        "B": p.b,
        "Chose A": f"{percent(p.share_a)} ({p.n_a})",
        "Equal": f"{percent(p.share_equal)} ({p.n_equal})",
        "Chose B": f"{percent(p.share_b)} ({p.n_b})",
        "Binomial p": p_value(p.p_binomial),
        "p (Holm)": difference["p (Holm)"],
        "Verdict": difference["Verdict"],
        "Note": "every answer was equal" if p.p_binomial is None else None,
    }


def _worth(one: Worth) -> Cells:
    spread = interval(one.ci_low, one.ci_high, 3)
    return {"System": one.system, "Worth": number(one.worth, 3), "95 % interval": spread, "Note": one.reason}


def _discrimination(d: found.Discrimination, *, with_undecided: bool) -> Cells:
    return {
        "A": d.a,
        "B": d.b,
        "Correct": f"{d.n_correct} of {d.n}",
        "Undecided": str(d.n_undecided) if with_undecided else None,
        "Share": number(d.share_correct),
        "95 % interval": interval(d.ci_low, d.ci_high),
        "p (Holm)": p_value(d.p_adjusted),
        "Binomial p": p_value(d.p_binomial),
        "Verdict": _NO_DIFFERENCE.get(d.significant, "can be told apart"),
        "Note": d.reason,
    }


def _comparison(c: found.Comparison, terms: found.Terms) -> Cells:
    return {
        "A": c.a,
        "B": c.b,
        "A − B": number(c.difference),
        "95 % interval": interval(c.ci_low, c.ci_high),
        "p": p_value(c.p),
        "p (Holm)": p_value(c.p_adjusted),
        "Verdict": _NO_DIFFERENCE.get(c.significant, terms.a_above if c.difference > 0 else terms.b_above),
        "Note": c.reason,
    }


def _post_hoc(one: found.PostHoc) -> Cells:
    return {
        "A": one.a,
        "B": one.b,
        "Listeners": str(one.n),
        "W": number(one.statistic, 1),
        "p": p_value(one.p),
        "p (Holm)": p_value(one.p_adjusted),
        _DIFFER: YES_NO[one.significant],
        "Note": one.reason,
    }


def _listener(listener: ListenerSummary) -> Cells:
    return {
        "Listener": listener.listener,
        "Ratings": str(listener.n),
        "Finished": YES_NO[listener.finished],
        "Included": YES_NO[listener.included],
        "Reason": listener.reason,
    }
