"""The report's tables on the systems and the listeners. Each function makes the cells of one row."""

from dataclasses import replace

from earmark.methods.analysing import findings as found
from earmark.methods.analysing.ranks import Rank
from earmark.report.ingest.ratings import ListenerSummary
from earmark.report.question import QuestionReport
from earmark.report.tables.metrics import metric_tables
from earmark.report.text.ranking import NO_SCALE, RANK_INTERVAL, TIER, rank_interval, shown_ranking
from earmark.report.wording import YES_NO, Cells, TextTable, interval, number, p_value, percent, text_table
from earmark.stats.pairwise.worths import Worth

_DIFFER = "Differ on these sentences"
_OWN = (
    "The counts and the own figures are from this pair's answers alone. "
    "The model's p and the verdict are from all the answers."
)
_NO_DIFFERENCE = {None: "no verdict", False: "cannot be told apart"}  # by `significant`


def text_tables(report: QuestionReport) -> dict[str, TextTable]:
    """Those that have rows, by name."""
    findings, ranked = report.findings, report.findings.ranked()
    tables = [_systems(findings)]
    if terms := findings.rate_terms:
        rates = {rate.system: _rate(rate, terms) for rate in findings.rates}
        tables.append(text_table(terms.measure, "rates", (rates[s.system] for s in ranked), "System"))
    adjusted = "p (Holm, looks)" if report.has_looks else "p (Holm)"  # the heading of `p_adjusted`
    verdicts = {(c.a, c.b): _verdict(c, findings.terms, adjusted) for c in findings.comparisons}
    differences = (_comparison(c, verdicts[c.a, c.b]) for c in findings.comparisons)
    joint = bool(findings.joint_model and findings.joint_model.used)
    preferences = (_preference(p, verdicts[p.a, p.b], joint=joint) for p in findings.preferences)
    undecided = any(test.n_undecided for test in findings.discriminations)
    discriminations = (
        _discrimination(d, adjusted, with_undecided=undecided) for d in findings.discriminations
    )
    post_hoc = (_post_hoc(one, adjusted) for one in findings.post_hoc)
    pair = ("A", "B", "Verdict")
    tables += [
        replace(text_table("Preferences", "preferences", preferences, *pair), caption=_OWN if joint else ""),
        text_table("Bradley-Terry scale", "bradley_terry", map(_worth, findings.bradley_terry), "System"),
        text_table("Discrimination", "discriminations", discriminations, *pair),
        text_table("Differences", "comparisons", differences, *pair),
        text_table("Wilcoxon tests", "post_hoc", post_hoc, "A", "B", _DIFFER),
    ]
    flagged = (_listener(one) for one in report.listeners if one.reason or not one.finished)
    words = ("Listener", "Finished", "Included", "Reason")
    listeners = text_table("Excluded, flagged and unfinished listeners", "listeners", flagged, *words)
    by_name = {table.source: table for table in tables} | metric_tables(report) | {"listeners": listeners}
    about = f": {report.question}" if report.question else ""
    return {name: replace(table, title=table.title + about) for name, table in by_name.items() if table.rows}


def _systems(findings: found.Findings) -> TextTable:
    """With three or more, it is their ranking."""
    ranks, systems = {one.system: one for one in shown_ranking(findings)}, findings.ranked()
    direction = f" ({findings.terms.direction})" if findings.terms.direction else ""
    if not ranks:
        rows = (
            {"System": s.system, "n": number(s.n, 0), **_means(s, findings), "Note": s.reason}
            for s in systems
        )
        return text_table(f"Systems{direction}", "systems", rows, "System")
    ranked = [_ranked(s, ranks.get(s.system), findings) for s in systems]
    table = text_table(f"Ranking{direction}", "systems", ranked, "System")
    if "Tier" not in table.headings:
        return table
    starts = [at for at in range(1, len(ranked)) if ranked[at]["Tier"] != ranked[at - 1]["Tier"]]
    warning = f"{NO_SCALE} " if findings.joint_model and not findings.joint_model.used else ""
    return replace(table, tiers=starts, caption=f"{warning}{RANK_INTERVAL} {TIER}")


def _ranked(s: found.SystemSummary, rank: Rank | None, findings: found.Findings) -> Cells:
    return {
        "Tier": number(rank.tier if rank else None, 0),
        "Rank": number(rank.rank if rank else None, 0),
        "System": s.system,
        "Rank interval": rank_interval(rank) if rank else None,
        **_means(s, findings),
        "n": number(s.n, 0),
        "Note": s.reason,
    }


def _means(s: found.SystemSummary, findings: found.Findings) -> Cells:
    (mean, low, high), rescaled = findings.leading(s), findings.rescaled_leads
    return {
        findings.measure: number(mean),
        "95 % interval": interval(low, high),
        "Raw mean": number(s.mean) if rescaled else None,
        "Raw interval": interval(s.ci_low, s.ci_high) if rescaled else None,
        "Usual interval": interval(s.usual_ci_low, s.usual_ci_high),
        "Rescaled mean": None if rescaled else number(s.rescaled_mean),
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


def _preference(p: found.Preference, verdict: Cells, *, joint: bool) -> Cells:
    """Without a joint model, the pair's own figures are those under Differences."""
    own: Cells = {}
    if joint:
        own = {
            "Own A − B": number(p.difference),
            "Own interval": interval(p.ci_low, p.ci_high),
            "Own p": p_value(p.p),
        }
        verdict = {name if name == "Verdict" else f"Model's {name}": cell for name, cell in verdict.items()}
    return {
        "A": p.a,
        "B": p.b,
        "Chose A": f"{percent(p.share_a)} ({p.n_a})",
        "Equal": f"{percent(p.share_equal)} ({p.n_equal})",
        "Chose B": f"{percent(p.share_b)} ({p.n_b})",
        "Binomial p": p_value(p.p_binomial),
        **own,
        **verdict,
        "Note": "every answer was equal" if p.p_binomial is None else None,
    }


def _worth(one: Worth) -> Cells:
    spread = interval(one.ci_low, one.ci_high, 3)
    return {"System": one.system, "Worth": number(one.worth, 3), "95 % interval": spread, "Note": one.reason}


def _discrimination(d: found.Discrimination, adjusted: str, *, with_undecided: bool) -> Cells:
    return {
        "A": d.a,
        "B": d.b,
        "Correct": f"{d.n_correct} of {d.n}",
        "Undecided": str(d.n_undecided) if with_undecided else None,
        "Share": number(d.share_correct),
        "95 % interval": interval(d.ci_low, d.ci_high),
        adjusted: p_value(d.p_adjusted),
        "Binomial p": p_value(d.p_binomial),
        "Verdict": _NO_DIFFERENCE.get(d.significant, "can be told apart"),
        "Note": d.reason,
    }


def _verdict(c: found.Comparison, terms: found.Terms, adjusted: str) -> Cells:
    above = terms.a_above if c.difference > 0 else terms.b_above
    return {adjusted: p_value(c.p_adjusted), "Verdict": _NO_DIFFERENCE.get(c.significant, above)}


def _comparison(c: found.Comparison, verdict: Cells) -> Cells:
    return {
        "A": c.a,
        "B": c.b,
        "A − B": number(c.difference),
        "95 % interval": interval(c.ci_low, c.ci_high),
        "p": p_value(c.p),
        **verdict,
        "Note": c.reason,
    }


def _post_hoc(one: found.PostHoc, adjusted: str) -> Cells:
    return {
        "A": one.a,
        "B": one.b,
        "Listeners": str(one.n),
        "W": number(one.statistic, 1),
        "p": p_value(one.p),
        adjusted: p_value(one.p_adjusted),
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
