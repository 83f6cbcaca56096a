"""What Clark and Dusterhoff (1999) left open: a tuned time/frequency weight, and a non-linear map to ratings.

Both are fitted on some sentences and judged on the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark.dsp.arrays import Mask
from earmark.report.analysis.correlations import Correlation, ranking
from earmark.report.analysis.points import Points
from earmark.stats.correlation import lead_over, pearson
from earmark.stats.heldout import best_column, fit_curve, folds_of, held_out, of_best_column, turned

BASELINE = "f0_rmse"
_FEWEST_POINTS, _FEWEST_SENTENCES = 12, 3


@dataclass(frozen=True)
class Fit:
    """Each r is between the ratings and predictions for held-out sentences."""

    metric: str
    weight_fitted: bool
    n: int
    r_linear: float | None = None
    r_curved: float | None = None
    holds: bool | None = None  # the curve's predictions rise with the ratings; else no curve is reported
    r_rmse: float | None = None  # of plain F0 RMSE, on the same points
    gain: float | None = None  # r_curved - r_rmse
    ci_low: float | None = None
    ci_high: float | None = None
    # Fitted to all the sentences, for use elsewhere.
    ms_per_hz: float | None = None
    start: float | None = None
    rise: float | None = None
    midpoint: float | None = None
    width: float | None = None
    reason: str | None = None


def fit_maps(points: Points, correlations: Sequence[Correlation]) -> list[Fit]:
    """Empty for pairs of systems, whose points are differences of scores."""
    if any(len(one.systems) > 1 for one in points.judged):
        return []
    usable = {c.metric for c in ranking(correlations, points.level)}
    baseline = [BASELINE] if BASELINE in usable else []
    fits = []
    for metric in points.scores.metrics:
        if metric in usable:
            fits.append(_fit(points, metric, {metric: None}, baseline))
        if (sweep := points.scores.sweep(metric)) and not points.scores.is_mixed(metric):
            columns = {sweep[weight]: weight for weight in sorted(sweep)}
            weights: dict[str, float | None] = {c: columns[c] for c in points.well_covered([*columns])}
            fits.append(_fit(points, metric, weights, baseline))
    return fits


def _fit(points: Points, metric: str, weights: dict[str, float | None], baseline: Sequence[str]) -> Fit:
    """`weights`: the columns to choose from."""
    chosen = points.has(*weights) & points.real
    shared = points.has(*weights, *baseline) & points.real
    compared = bool(baseline) and _enough(points, shared)
    chosen = shared if compared else chosen
    fit = Fit(metric, None not in weights.values(), int(chosen.sum()))
    if not _enough(points, chosen):
        return replace(fit, reason=f"it needs {_FEWEST_POINTS} stimuli of {_FEWEST_SENTENCES} sentences")
    x, y, sentences = points.matrix(list(weights), chosen), points.ratings[chosen], points.units(chosen)
    folds, best = folds_of(sentences), best_column(x, y)
    standard = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    linear = held_out(of_best_column(turned(points.expected_sign(metric))), standard, y, folds)
    # Fitted without the mean. A high fold leaves a low mean in the others, which would bias r down.
    curved = held_out(of_best_column(lambda x, y: fit_curve(x, y - y.mean())), x, y, folds)
    fit = replace(fit, r_linear=pearson(linear, y))
    if (r_curved := pearson(curved, y)) is None:
        return replace(fit, reason="the ratings or their predictions do not vary")
    if compared:
        plain = held_out(turned(points.expected_sign(BASELINE)), points.column(BASELINE)[chosen], y, folds)
        fit = replace(fit, r_rmse=pearson(plain, y))
    if r_curved <= 0:
        reason = "the fit does not hold: its predictions for held-out sentences do not follow the ratings"
        return replace(fit, holds=False, reason=reason)
    curve, weight = fit_curve(x[:, best], y), list(weights.values())[best]
    fit = replace(fit, r_curved=r_curved, holds=True, ms_per_hz=weight, **vars(curve))
    if fit.weight_fitted and best in {0, len(weights) - 1}:
        fit = replace(fit, reason="the weight is at the end of the range tried")
    if fit.r_rmse is None:
        return fit
    lead = lead_over(curved, plain, y, sentences)
    return replace(
        fit, gain=lead.value, ci_low=lead.ci_low, ci_high=lead.ci_high, reason=lead.reason or fit.reason
    )


def _enough(points: Points, chosen: Mask) -> bool:
    return bool(chosen.sum() >= _FEWEST_POINTS) and len(set(points.units(chosen))) >= _FEWEST_SENTENCES
