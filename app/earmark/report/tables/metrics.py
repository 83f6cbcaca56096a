"""The report's tables on the metrics."""

from collections.abc import Sequence

from earmark.report.analysis.agreement import Agreement
from earmark.report.analysis.correlations import Correlation, ranking
from earmark.report.analysis.fits import BASELINE
from earmark.report.analysis.points import LEVELS
from earmark.report.model import Report
from earmark.report.text_table import YES_NO, Shown, show
from earmark.report.wording import MISSING, interval, number, p_value, percent


def metric_tables(report: Report) -> dict[str, Shown]:
    tables = {}
    for level in LEVELS:
        undefined = [c for c in report.correlations if (c.level, c.group, c.pearson) == (level, None, None)]
        ordered = [*ranking(report.correlations, level), *undefined]
        tables[f"correlations_per_{level}"] = _correlations(f"Correlations per {level}", ordered)
    grouped = sorted((c for c in report.correlations if c.group), key=lambda c: c.level)
    return tables | {
        "correlations_per_group": _correlations("Correlations within groups", grouped),
        "ceilings": _ceilings(report),
        "metric_comparisons": _comparisons(report),
        "regressions": _regressions(report),
        "agreement": _agreement(report),
        "agreement_per_pair": _agreement_per_pair(report),
        "fits": _fits(report),
        "unjoined": _unjoined(report),
    }


def _correlations(title: str, correlations: Sequence[Correlation]) -> Shown:
    levels = {c.level for c in correlations}
    rows = [
        {
            "Metric": c.metric,
            "Per": c.level if c.group and len(levels) > 1 else None,
            "Group": c.group,
            "n": str(c.n),
            "Pearson r": number(c.pearson),
            "95 % interval": interval(c.ci_low, c.ci_high),
            "Classical p": p_value(c.p),
            "Spearman": number(c.spearman),
            "Kendall": number(c.kendall),
            "r without controls": number(c.pearson_without_controls),
            "Expected sign": YES_NO[c.sign_as_expected],
            "Note": c.reason,
        }
        for c in correlations
    ]
    return show(title, "correlations", rows, words=["Metric", "Per", "Group", "Expected sign"])


def _ceilings(report: Report) -> Shown:
    rows = [
        {
            "Per": one.level,
            "n": str(one.n),
            "Split-half r": number(one.split_half),
            "Reliability": number(one.reliability),
            "Ceiling on r": number(one.ceiling),
            "Note": one.reason,
        }
        for one in report.ceilings
    ]
    return show("The listeners' ceiling", "ceilings", rows, words=["Per"])


def _comparisons(report: Report) -> Shown:
    rows = [
        {
            "Per": one.level,
            "Best": one.best,
            "Other": one.other,
            "n": str(one.n),
            "Lead in r": number(one.difference),
            "95 % interval": interval(one.ci_low, one.ci_high),
            "Williams' t": number(one.williams_t),
            "Williams' p": p_value(one.williams_p),
            "p (corrected)": p_value(one.p_adjusted),
            "Differ": YES_NO[one.significant],
            "Note": one.reason,
        }
        for one in report.metric_comparisons
    ]
    words = ["Per", "Best", "Other", "Differ"]
    return show("The best metric against the others", "metric_comparisons", rows, words=words)


def _regressions(report: Report) -> Shown:
    rows = [
        {
            "Per": one.level,
            "Metrics": str(one.n_metrics),
            "n": str(one.n),
            "R²": number(one.r2),
            "Best alone": one.best and f"{number(one.r2_best)} ({one.best})",
            "F of the gain": MISSING
            if one.f is None
            else f"F({one.df_gain}, {one.df_error}) = {number(one.f)}",
            "Classical p": p_value(one.p),
            "Held-out R²": _held_out(one.cv_r2, one.holds),
            "Held-out, best alone": _held_out(one.cv_r2_best, one.best_holds),
            "Note": one.reason,
        }
        for one in report.regressions
    ]
    return show("Metrics combined", "regressions", rows, words=["Per", "Best alone"])


def _held_out(figure: float | None, holds: bool | None) -> str:
    return "does not hold" if holds is False else number(figure)


def _sides_with_majority(one: Agreement) -> dict[str, str | None]:
    return {
        "With the majority": f"{one.n_agree} of {one.n_majority}",
        "Share": percent(one.share_agree),
        "95 % interval": MISSING
        if one.ci_low is None
        else f"{percent(one.ci_low)} to {percent(one.ci_high)}",
        "Note": one.reason,
    }


def _agreement(report: Report) -> Shown:
    overall = sorted(
        (one for one in report.agreement if one.a is None), key=lambda one: -(one.share_agree or 0)
    )
    rows = [
        {"Metric": one.metric, "No majority": str(one.n - one.n_majority), **_sides_with_majority(one)}
        for one in overall
    ]
    return show("Does the metric choose as the listeners do?", "agreement", rows, words=["Metric"])


def _agreement_per_pair(report: Report) -> Shown:
    def shares(*parts: float | None) -> str:
        return " / ".join(percent(part).removesuffix(" %") for part in parts)

    rows = [
        {
            "Metric": one.metric,
            "A": one.a,
            "B": one.b,
            "Metric: A / equal / B (%)": shares(
                one.metric_share_a, one.metric_share_equal, one.metric_share_b
            ),
            "Listeners (%)": shares(one.listeners_share_a, one.listeners_share_equal, one.listeners_share_b),
            **_sides_with_majority(one),
        }
        for one in report.agreement
        if one.a is not None
    ]
    return show("Choices for each pair", "agreement", rows, words=["Metric", "A", "B"])


def _fits(report: Report) -> Shown:
    rows = [
        {
            "Metric": fit.metric,
            "Fitted ms per Hz": None if fit.ms_per_hz is None else f"{fit.ms_per_hz:g}",
            "n": str(fit.n),
            "r, line": number(fit.r_linear),
            "r, curve": _held_out(fit.r_curved, fit.holds),
            f"r, plain {BASELINE}": number(fit.r_rmse),
            "Curve − plain": number(fit.gain),
            "95 % interval": interval(fit.ci_low, fit.ci_high),
            "Note": fit.reason,
        }
        for fit in sorted(report.fits, key=lambda fit: (not fit.weight_fitted, -(fit.r_curved or -1)))
    ]
    return show("Fitted maps, on held-out sentences", "fits", rows, words=["Metric"])


def _unjoined(report: Report) -> Shown:
    rows = [{"Name": one.name, "Row": number(one.row, 0), "Why": one.reason} for one in report.unjoined]
    return show("Scores and ratings that did not join", "unjoined", rows, words=["Name", "Why"])
