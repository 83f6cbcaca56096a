"""Whether several metrics together follow the listeners better than the best of them alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from earmark.dsp.arrays import Floats
from earmark.stats.heldout import best_column, fit_linear, folds_of, held_out, of_best_column, r_squared

_SPARE_POINTS = 3  # beyond one a metric: for the intercept, the held-out point and the error
_WHY = "it predicts held-out points worse than their mean does"
_FAILED = {
    (False, True): f"the combined fit does not hold: {_WHY}",
    (True, False): f"the best metric's fit does not hold: {_WHY}",
    (False, False): f"the fit does not hold, combined or alone: {_WHY}",
}


@dataclass(frozen=True)
class Gain:
    n: int
    r2: float | None = None
    r2_best: float | None = None
    f: float | None = None
    df_gain: int | None = None
    df_error: int | None = None
    p: float | None = None  # classical: it takes the points for independent
    # A fit holds if it predicts held-out points better than their mean does. Only then has it an R² there.
    cv_r2: float | None = None
    cv_r2_best: float | None = None
    holds: bool | None = None
    best_holds: bool | None = None
    reason: str | None = None


def combine(x: Floats, y: Floats, units: Sequence[object]) -> tuple[int | None, Gain]:
    """The best column of `x`, and what the others add. Cross-validation holds out whole `units`.

    Here the first metric, the second and the error have sums of squares of 32, 8 and 8:

    >>> x = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]] * 2)
    >>> best, gain = combine(x, x @ [2, 1] + np.repeat([1, -1], 4), range(8))
    >>> best, round(gain.r2_best, 3), round(gain.r2, 3), round(gain.f, 3)  # 32 / 48, 40 / 48, 8 / (8 / 5)
    (0, 0.667, 0.833, 5.0)
    """
    n, k = x.shape
    if n < k + _SPARE_POINTS:
        return None, Gain(n, reason=f"{k} metrics need {k + _SPARE_POINTS} points")
    best = best_column(x, y)
    r2, r2_best = (r_squared(fit_linear(inputs, y)(inputs), y) for inputs in (x, x[:, best]))
    rank = int(np.linalg.matrix_rank((x - x.mean(axis=0)) / np.ptp(x, axis=0).clip(1e-300), rtol=1e-10))
    if rank < 2:
        return best, Gain(n, r2, r2_best, reason="the metrics lie on a line with each other")
    if r2 > 1 - 1e-12:
        return best, Gain(n, r2, r2_best, reason="the fit leaves no error to test against")
    df_gain, df_error = rank - 1, n - rank - 1
    f = max(r2 - r2_best, 0) / df_gain / ((1 - r2) / df_error)
    tested = (n, r2, r2_best, f, df_gain, df_error, float(special.fdtrc(df_gain, df_error, f)))
    folds = folds_of(units)
    if len(set(units)) < 3 or n - np.bincount(folds).max() <= rank + 1:
        return best, Gain(*tested, reason="too few points or sentences to hold some out")
    cv_r2, cv_r2_best = (
        r_squared(held_out(fit, x, y, folds), y) for fit in (fit_linear, of_best_column(fit_linear))
    )
    holds, best_holds = cv_r2 > 0, cv_r2_best > 0
    return best, Gain(
        *tested,
        cv_r2=cv_r2 if holds else None,
        cv_r2_best=cv_r2_best if best_holds else None,
        holds=holds,
        best_holds=best_holds,
        reason=_FAILED.get((holds, best_holds)),
    )
