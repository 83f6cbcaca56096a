"""The report's tables on the metrics."""

from collections.abc import Sequence

from earmark.methods.grouping import group_by
from earmark.report.analysis.agreement import Agreement
from earmark.report.analysis.articulation import Articulations, Articulator
from earmark.report.analysis.correlations import Correlation, ranking
from earmark.report.analysis.fits import BASELINE
from earmark.report.analysis.points import LEVELS
from earmark.report.model import Report
from earmark.report.wording import (
    MISSING,
    YES_NO,
    Cells,
    TextTable,
    interval,
    number,
    p_value,
    percent,
    percent_interval,
    text_table,
)


def metric_tables(report: Report) -> dict[str, TextTable]:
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
        **_articulation(report.articulation),
    }


def _correlations(title: str, correlations: Sequence[Correlation]) -> TextTable:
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
    return text_table(title, "correlations", rows, "Metric", "Per", "Group", "Expected sign")


def _ceilings(report: Report) -> TextTable:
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
    return text_table("The listeners' ceiling", "ceilings", rows, "Per")


def _comparisons(report: Report) -> TextTable:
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
    return text_table(
        "The best metric against the others", "metric_comparisons", rows, "Per", "Best", "Other", "Differ"
    )


def _regressions(report: Report) -> TextTable:
    rows = [
        {
            "Per": one.level,
            "Metrics": str(one.n_metrics),
            "n": str(one.n),
            "R²": number(one.r2),
            "Best alone": one.best and f"{number(one.r2_best)} ({one.best})",
            "F of the gain": MISSING if one.f is None else f"F({one.df_gain}, {one.df_error}) = {one.f:z.2f}",
            "Classical p": p_value(one.p),
            "Held-out R²": _held_out(one.cv_r2, one.holds),
            "Held-out, best alone": _held_out(one.cv_r2_best, one.best_holds),
            "Note": one.reason,
        }
        for one in report.regressions
    ]
    return text_table("Metrics combined", "regressions", rows, "Per", "Best alone")


def _held_out(figure: float | None, holds: bool | None) -> str:
    return "does not hold" if holds is False else number(figure)


def _sides_with_majority(one: Agreement) -> dict[str, str | None]:
    return {
        "With the majority": f"{one.n_agree} of {one.n_majority}",
        "Share": percent(one.share_agree),
        "95 % interval": percent_interval(one.ci_low, one.ci_high),
        "Note": one.reason,
    }


def _agreement(report: Report) -> TextTable:
    overall = sorted((one for one in report.agreement if not one.a), key=lambda one: -(one.share_agree or 0))
    rows = [
        {"Metric": one.metric, "No majority": str(one.n - one.n_majority), **_sides_with_majority(one)}
        for one in overall
    ]
    return text_table("Does the metric choose as the listeners do?", "agreement", rows, "Metric")


def _agreement_per_pair(report: Report) -> TextTable:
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
    return text_table("Choices for each pair", "agreement", rows, "Metric", "A", "B")


def _fits(report: Report) -> TextTable:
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
    return text_table("Fitted maps, on held-out sentences", "fits", rows, "Metric")


def _unjoined(report: Report) -> TextTable:
    rows = [{"Name": one.name, "Row": number(one.row, 0), "Why": one.reason} for one in report.unjoined]
    return text_table("Scores and ratings that did not join", "unjoined", rows, "Name", "Why")


def _articulation(found: Articulations) -> dict[str, TextTable]:
    by_system = group_by(found.articulators, lambda row: row.system)
    channels = dict.fromkeys(row.channel for row in found.articulators)
    changes: list[Cells] = [
        {"System": system, **dict.fromkeys(channels), **{row.channel: _change(row) for row in rows}}
        for system, rows in by_system.items()
    ]
    errors: list[Cells] = [
        {
            "System": row.system,
            "Channel": row.channel,
            "RMSE tt": number(row.rmse_tt),
            "SD tt": number(row.sd_tt),
            "RMSE tv": number(row.rmse_tv),
            "SD tv": number(row.sd_tv),
            "Change (%)": _change(row),
        }
        for row in found.articulators
    ]
    bits: list[Cells] = [
        {
            "System": row.system,
            "Codes": number(row.codes, 0),
            "Frames": number(row.frames, 0),
            "Before": number(row.before, 3),
            "After": number(row.after, 3),
            "Plain before": number(row.plain_before, 3),
            "Plain after": number(row.plain_after, 3),
            "Note": row.reason,
        }
        for row in found.mutual_information
    ]
    return {
        "articulator_changes": text_table(
            "Change of each articulator's RMSE (%)", "articulators", changes, "System"
        ),
        "articulators": text_table(
            "RMSE of each articulator (mm)", "articulators", errors, "System", "Channel"
        ),
        "mutual_information": text_table("Mutual information (bits)", "mutual_information", bits, "System"),
    }


def _change(row: Articulator) -> str:
    return ("* " if row.largest else "") + number(row.change_percent, 1)
