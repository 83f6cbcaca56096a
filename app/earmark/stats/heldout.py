"""Maps from a metric to the rating, and predictions for points that a fit has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from earmark.dsp.arrays import Floats, Indices
from earmark.stats.correlation import is_constant
from earmark.stats.twoway import codes

FOLDS = 10
_MIDPOINTS = np.linspace(0, 1, 11)  # quantiles of the metric
_WIDTHS = 2.0 ** np.arange(-3, 3.5, 0.5)  # in its standard deviations; the widest is nearly a line

Predictor = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Curve:
    """rating = start + rise / (1 + exp(-(x - midpoint) / width)), a monotonic curve."""

    start: float
    rise: float
    midpoint: float
    width: float

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(self.start + self.rise * special.expit((x - self.midpoint) / self.width))


def fit_curve(x: Floats, y: Floats) -> Curve:
    """Least squares over a grid of midpoints and widths, so that it cannot fail to converge.

    >>> x = np.arange(-2.0, 3.0)
    >>> curve = fit_curve(x, 1 + 4 / (1 + np.exp(-x)))
    >>> np.round([curve.start, curve.rise, curve.midpoint, curve.width], 3).tolist()
    [1.0, 4.0, 0.0, 1.0]
    """
    if is_constant(x):
        return Curve(float(y.mean()), 0, 0, 1)
    candidates = []
    midpoints = np.quantile(x, _MIDPOINTS)
    for width in _WIDTHS * x.std():
        shapes = special.expit((x - midpoints[:, None]) / width)
        levels = shapes.mean(axis=1)
        shapes -= levels[:, None]
        together = shapes @ y
        rises = together / (shapes**2).sum(axis=1)
        at = np.argmax(rises * together)
        parts = (y.mean() - rises[at] * levels[at], rises[at], midpoints[at], width)
        candidates.append((rises[at] * together[at], Curve(*map(float, parts))))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def fit_linear(x: Floats, y: Floats) -> Predictor:
    """Least squares. `x` is one metric, or has a column for each.

    >>> fit_linear(np.array([0, 1, 2]), np.array([1, 3, 5]))(np.array([10]))  # y = 2 x + 1
    array([21.])
    """
    columns = x.reshape(len(y), -1)
    centre, spread = columns.mean(axis=0), np.ptp(columns, axis=0)
    spread = np.where(spread > 0, spread, np.inf)
    slopes = np.linalg.lstsq((columns - centre) / spread, y - y.mean(), rcond=1e-10)[0] / spread
    return lambda new: y.mean() + (new.reshape(len(new), -1) - centre) @ slopes


Fit = Callable[[Floats, Floats], Predictor]


def best_column(x: Floats, y: Floats) -> int:
    """The index of the column whose linear fit has the least squared error.

    >>> best_column(np.array([[1, 3], [3, 2], [2, 1]]), np.array([1, 2, 3]))  # r is 0.5 and -1
    1
    """
    return int(np.argmin([np.sum((fit_linear(column, y)(column) - y) ** 2) for column in x.T]))


def of_best_column(fit: Fit) -> Fit:
    """Makes the choice of a column part of the fit, so that held-out points have no say in it."""

    def choose_and_fit(x: Floats, y: Floats) -> Predictor:
        at = best_column(x, y) if x.shape[1] > 1 else 0
        predict = fit(x[:, at], y)
        return lambda new: predict(new[:, at])

    return choose_and_fit


def turned(sign: int | None) -> Fit:
    """A fit that only multiplies by `sign`, or by the slope's sign: r depends on nothing else."""

    def direction(x: Floats, y: Floats) -> Predictor:
        return lambda new: new * (sign or np.sign((x - x.mean()) @ y))

    return direction


def folds_of(units: Sequence[object]) -> Indices:
    """Points of one unit, such as a sentence, are held out together.

    >>> folds = folds_of(["u1", "u2", "u1"])
    >>> (folds == folds[0]).tolist()
    [True, False, True]
    """
    unit = codes(units)
    return np.random.default_rng(0).permutation(int(unit.max()) + 1)[unit] % FOLDS


def held_out(fit: Fit, x: Floats, y: Floats, folds: Indices) -> Floats:
    """Each point's prediction by a fit to the other folds.

    >>> held_out(fit_linear, np.array([0, 1, 2]), np.array([0, 1, 4]), np.arange(3))  # lines through 2 points
    array([-2.,  2.,  2.])
    """
    predictions = np.empty(len(y))
    for fold in np.unique(folds):
        out = folds == fold
        predictions[out] = fit(x[~out], y[~out])(x[out])
    return predictions


def r_squared(predictions: Floats, y: Floats) -> float:
    """The share of the variance of `y` that the predictions explain.

    >>> r_squared(np.array([1, 2, 4]), np.array([1, 2, 3]))  # 1 - 1 / 2
    0.5
    """
    return float(1 - np.sum((y - predictions) ** 2) / np.sum((y - y.mean()) ** 2))
