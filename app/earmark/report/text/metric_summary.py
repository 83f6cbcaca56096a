"""The answer in plain sentences: which metric to trust, and how far."""

from earmark.report.analysis.correlations import Correlation, ranking
from earmark.report.analysis.fits import BASELINE
from earmark.report.analysis.points import LEVELS, Level
from earmark.report.ingest.metric_facts import only_describes
from earmark.report.question import QuestionReport
from earmark.report.wording import counted, interval, listing, number, percent, percent_interval

_POINTS = {"stimulus": ("stimulus", "stimuli"), "system": ("system", "systems")}
_FEW_POINTS = 8
_CLEAR = 0.05
_WORTHWHILE = 0.01  # in R²
_NO_DIRECTION = " only describes a clip and has no better direction, so do not rank systems by it."


def metric_sentences(report: QuestionReport) -> list[str]:
    rankings = {level: found for level in LEVELS if (found := ranking(report.correlations, level))}
    lines = []
    if report.correlations and not rankings:
        overall = max(report.correlations, key=lambda correlation: correlation.n)
        lines.append(f"How well the metrics follow the listeners cannot be known: {overall.reason}.")
    for at, (level, found) in enumerate(rankings.items()):
        more = [*_rivals(report, level), *_together(report, level)] if at == 0 and _follows(found[0]) else []
        lines.append(" ".join([_best(report, found), *more]))
    leaders = dict.fromkeys(found[0].metric for found in rankings.values() if _follows(found[0]))
    lines += [metric + _NO_DIRECTION for metric in leaders if only_describes(metric)]
    lines += [*_agreement(report), *_fits(report)]
    defined = {c.metric for found in rankings.values() for c in found}
    undefined = (c for c in reversed(report.correlations) if c.metric not in defined and not c.group)
    reasons = [f"{metric} ({why})" for metric, why in {c.metric: c.reason for c in undefined}.items()]
    if rankings and reasons:
        lines.append(f"There is no correlation for {listing(reasons, 3)}.")
    return [*lines, *_groups(report), *join_sentences(report)]


def _follows(c: Correlation) -> bool:
    """Beyond chance, and the right way round."""
    if c.ci_low is None or c.ci_high is None:
        return c.sign_as_expected is not False and c.p is not None and c.p < 1e-6
    return c.sign_as_expected is not False and c.ci_low * c.ci_high > 0


def _best(report: QuestionReport, found: list[Correlation]) -> str:
    best, r = found[0], abs(found[0].pearson or 0)
    spread = "" if best.ci_low is None else f", 95 % interval {interval(best.ci_low, best.ci_high)}"
    figures = f"r = {number(best.pearson)}{spread}"
    opening = f"Over {counted(best.n, *_POINTS[best.level])}"
    if not _follows(best):
        sign = ", and its sign is the opposite of the one expected" if best.sign_as_expected is False else ""
        if len(found) == 1:
            return f"{opening}, {best.metric} cannot be shown to follow the listeners ({figures}){sign}."
        return (
            f"{opening}, no metric can be shown to follow the listeners. "
            f"The strongest is {best.metric} ({figures}){sign}."
        )
    if best.n < _FEW_POINTS:
        return f"{opening}, {best.metric} follows the listeners ({figures}), but that is little to go by."
    return (
        f"{opening}, {best.metric} follows the listeners{' best' if found[1:] else ''} ({figures}): "
        f"it accounts for {percent(r**2)} of the variance in their means.{_limit(report, best)}"
    )


def _limit(report: QuestionReport, best: Correlation) -> str:
    ceiling = next((one.ceiling for one in report.ceilings if one.level == best.level), None)
    if ceiling is None:
        return ""
    if ceiling <= abs(best.pearson or 0):
        return " The listeners' own noise leaves no room to show a better metric."
    return f" Given the listeners' own noise, a perfect metric would reach about {number(ceiling)}."


def _rivals(report: QuestionReport, level: Level) -> list[str]:
    tested = [one for one in report.metric_comparisons if one.level == level and one.significant is not None]
    beaten = [one.other for one in tested if one.significant and (one.difference or 0) > 0]
    level_with = [one.other for one in tested if not one.significant]
    verdicts = {"beats": beaten, "cannot be shown to beat": level_with}
    parts = [f"{verb} {listing(others)}" for verb, others in verdicts.items() if others]
    return [f"{tested[0].best} {', but '.join(parts)}."] if parts else []


def _together(report: QuestionReport, level: Level) -> list[str]:
    fit = next((fit for fit in report.regressions if fit.level == level and fit.holds is not None), None)
    if fit is None:
        return []
    held_out = "held-out systems" if level == "system" else "held-out sentences"
    if fit.cv_r2 is None:
        return [
            f"A fit of the metrics combined does not hold: it predicts {held_out} worse than their mean does."
        ]
    if fit.cv_r2_best is None:
        return [
            f"Combined, the metrics predict {held_out} with R² {number(fit.cv_r2)}; a fit of the best alone "
            "does not hold."
        ]
    gain = fit.cv_r2 - fit.cv_r2_best
    how = "better" if gain > _CLEAR else "only slightly better" if gain > _WORTHWHILE else "no better"
    return [
        f"Combined, the metrics predict {held_out} {how} than the best alone "
        f"(R² {number(fit.cv_r2)} against {number(fit.cv_r2_best)})."
    ]


def _agreement(report: QuestionReport) -> list[str]:
    overall = [one for one in report.agreement if one.a is None and one.share_agree is not None]
    if not overall:
        return []
    best = max(overall, key=lambda one: one.share_agree or 0)
    return [
        f"{best.metric} sides with the listeners' majority{' most often' if overall[1:] else ''}: "
        f"{best.n_agree} times in {best.n_majority} ({percent(best.share_agree)}, 95 % interval "
        f"{percent_interval(best.ci_low, best.ci_high)})."
    ]


def _fits(report: QuestionReport) -> list[str]:
    tuned = [fit for fit in report.fits if fit.weight_fitted and fit.ci_low is not None]
    if not tuned:
        return []
    best = max(tuned, key=lambda fit: fit.r_curved or 0)
    return [
        f"With a fitted weight ({best.ms_per_hz:g} ms per Hz) and curve, {best.metric} reaches r = "
        f"{number(best.r_curved)} on held-out sentences, against {number(best.r_rmse)} for plain {BASELINE} "
        f"(95 % interval of the gain: {interval(best.ci_low, best.ci_high)})."
    ]


def _groups(report: QuestionReport) -> list[str]:
    wrong = [
        f"{c.metric} in {c.group} (r = {number(c.pearson)})"
        for c in report.correlations
        if c.group and c.sign_as_expected is False and c.ci_low and c.ci_high and c.ci_low * c.ci_high > 0
    ]
    return [f"Within groups, the sign is clearly the wrong one for {listing(wrong)}."] if wrong else []


def join_sentences(report: QuestionReport) -> list[str]:
    if (join := report.join) is None:
        return []
    lines = []
    if join.n_unjoined:
        first = report.unjoined[0]
        lines.append(
            f"{join.n_unjoined:,} of the {counted(join.n_rows, 'row')} of scores matched no rating "
            f"(the first is {first.name}: {first.reason})."
        )
    if join.n_unscored:
        lines.append(
            f"Rated stimuli without a score, left out of the correlations per stimulus: {join.n_unscored:,} "
            f"(the first is {report.unjoined[join.n_unjoined].name})."
        )
    return lines
