"""The report's tables on the metrics. Each function makes the cells of one row."""

from collections.abc import Iterable

from earmark.methods.grouping import group_by
from earmark.report import wording
from earmark.report.analysis.agreement import Agreement
from earmark.report.analysis.articulation import Articulator, MutualInformation
from earmark.report.analysis.correlations import Ceiling, Correlation, ranking
from earmark.report.analysis.fits import BASELINE, Fit
from earmark.report.analysis.points import LEVELS
from earmark.report.analysis.rivals import MetricComparison, Regression
from earmark.report.question import QuestionReport
from earmark.report.wording import MISSING, YES_NO, Cells, TextTable, interval, number, p_value, percent

# The columns that hold no numbers.
_WORDS = ("Metric", "Per", "Group", "Expected sign", "Best", "Other", "Differ", "Best alone", "A", "B")
_NAMES = ("System", "Channel", "Name", "Why")


def metric_tables(report: QuestionReport) -> dict[str, TextTable]:
    tables = {}

    def add(name: str, title: str, rows: Iterable[Cells], source: str = "") -> None:
        tables[name] = wording.text_table(title, source or name, rows, *_WORDS, *_NAMES)

    for level in LEVELS:
        undefined = [c for c in report.correlations if (c.level, c.group, c.pearson) == (level, None, None)]
        rows = map(_correlation, [*ranking(report.correlations, level), *undefined])
        add(f"correlations_per_{level}", f"Correlations per {level}", rows, "correlations")
    grouped = sorted((c for c in report.correlations if c.group), key=lambda c: c.level)
    within = (_correlation(c, with_level=grouped[0].level != grouped[-1].level) for c in grouped)
    add("correlations_per_group", "Correlations within groups", within, "correlations")
    add("ceilings", "The listeners' ceiling", map(_ceiling, report.ceilings))
    add("metric_comparisons", "The best metric against the others", map(_rival, report.metric_comparisons))
    add("regressions", "Metrics combined", map(_regression, report.regressions))
    overall = sorted((one for one in report.agreement if not one.a), key=lambda one: -(one.share_agree or 0))
    add("agreement", "Does the metric choose as the listeners do?", map(_agreement, overall))
    of_pairs = (_agreement(one) for one in report.agreement if one.a)
    add("agreement_per_pair", "Choices for each pair", of_pairs, "agreement")
    fits = sorted(report.fits, key=lambda fit: (not fit.weight_fitted, -(fit.r_curved or -1)))
    add("fits", "Fitted maps, on held-out sentences", map(_fit, fits))
    unjoined = ({"Name": one.name, "Row": number(one.row, 0), "Why": one.reason} for one in report.unjoined)
    add("unjoined", "Scores and ratings that did not join", unjoined)
    articulators = report.articulation.articulators
    add(
        "articulator_changes", "Change of each articulator's RMSE (%)", _changes(articulators), "articulators"
    )
    add("articulators", "RMSE of each articulator (mm)", map(_articulator, articulators))
    add("mutual_information", "Mutual information (bits)", map(_bits, report.articulation.mutual_information))
    return tables


def _correlation(c: Correlation, *, with_level: bool = False) -> Cells:
    return {
        "Metric": c.metric,
        "Per": c.level if with_level else None,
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


def _ceiling(one: Ceiling) -> Cells:
    return {
        "Per": one.level,
        "n": str(one.n),
        "Split-half r": number(one.split_half),
        "Reliability": number(one.reliability),
        "Ceiling on r": number(one.ceiling),
        "Note": one.reason,
    }


def _rival(one: MetricComparison) -> Cells:
    return {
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


def _regression(one: Regression) -> Cells:
    return {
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


def _held_out(figure: float | None, holds: bool | None) -> str:
    return "does not hold" if holds is False else number(figure)


def _agreement(one: Agreement) -> Cells:
    """Of one pair, or of all together."""

    def shares(*parts: float | None) -> str | None:
        return one.a and " / ".join(percent(part).removesuffix(" %") for part in parts)

    return {
        "Metric": one.metric,
        "A": one.a,
        "B": one.b,
        "No majority": None if one.a else str(one.n - one.n_majority),
        "Metric: A / equal / B (%)": shares(one.metric_share_a, one.metric_share_equal, one.metric_share_b),
        "Listeners (%)": shares(one.listeners_share_a, one.listeners_share_equal, one.listeners_share_b),
        "With the majority": f"{one.n_agree} of {one.n_majority}",
        "Share": percent(one.share_agree),
        "95 % interval": wording.percent_interval(one.ci_low, one.ci_high),
        "Note": one.reason,
    }


def _fit(fit: Fit) -> Cells:
    return {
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


def _changes(articulators: list[Articulator]) -> list[Cells]:
    """A row for each system, with a column for each channel."""
    channels = dict.fromkeys(row.channel for row in articulators)
    return [
        {"System": system, **channels, **{row.channel: _change(row) for row in rows}}
        for system, rows in group_by(articulators, lambda row: row.system).items()
    ]


def _change(row: Articulator) -> str:
    return ("* " if row.largest else "") + number(row.change_percent, 1)


def _articulator(row: Articulator) -> Cells:
    return {
        "System": row.system,
        "Channel": row.channel,
        "RMSE tt": number(row.rmse_tt),
        "SD tt": number(row.sd_tt),
        "RMSE tv": number(row.rmse_tv),
        "SD tv": number(row.sd_tv),
        "Change (%)": _change(row),
    }


def _bits(row: MutualInformation) -> Cells:
    return {
        "System": row.system,
        "Codes": number(row.codes, 0),
        "Frames": number(row.frames, 0),
        "Before": number(row.before, 3),
        "After": number(row.after, 3),
        "Plain before": number(row.plain_before, 3),
        "Plain after": number(row.plain_after, 3),
        "Note": row.reason,
    }
