"""Dynamic time warping with Euclidean distances; a diagonal step weighs 2."""

from dataclasses import dataclass

import numba
import numpy as np

from earmark.dsp.arrays import Floats, Indices

_MOST_CELLS = 64_000_000  # a byte each: two files of 40 s
_BAND_RADIUS = 200


@dataclass(frozen=True)
class Warp:
    first: Indices
    second: Indices
    mean_cost: float  # total cost over the frames of both sequences


def dtw(first: Floats, second: Floats, *, most_cells: int = _MOST_CELLS) -> Warp:
    """Exact up to `most_cells`; beyond that, exact within a band around the path at half the resolution."""
    rows, columns = len(first), len(second)
    low, high = np.zeros(rows, np.intp), np.full(rows, columns, np.intp)
    if rows * columns > most_cells and min(rows, columns) > 2 * _BAND_RADIUS:
        coarse = dtw(_halve(first), _halve(second), most_cells=most_cells)
        row = np.arange(rows) // 2
        reach = _BAND_RADIUS // 2
        left = np.searchsorted(coarse.first, row - reach)
        right = np.searchsorted(coarse.first, row + reach, side="right") - 1
        low = np.maximum(2 * (coarse.second[left] - reach), 0)
        high = np.minimum(2 * (coarse.second[right] + reach), columns)
    path, cost = _search(np.ascontiguousarray(first), np.ascontiguousarray(second.T), low, high)
    return Warp(path[0], path[1], cost / (rows + columns))


def _halve(frames: Floats) -> Floats:
    even = len(frames) // 2 * 2
    return (frames[0:even:2] + frames[1:even:2]) / 2


@numba.njit(cache=True, nogil=True)
def _search(first: Floats, second_by_column: Floats, low: Indices, high: Indices) -> tuple[Indices, float]:
    rows, columns = len(first), second_by_column.shape[1]
    starts = np.zeros(rows + 1, np.intp)
    starts[1:] = np.cumsum(high - low)
    steps = np.empty(starts[-1], np.int8)
    above, here = np.full(columns + 1, np.inf), np.full(columns + 1, np.inf)  # column j is at j + 1
    above[0] = 0.0
    for i in range(rows):
        left, width = low[i], high[i] - low[i]
        squares = np.zeros(width)
        for dimension in range(first.shape[1]):
            value, others = first[i, dimension], second_by_column[dimension, left : left + width]
            for k in range(width):
                squares[k] += (value - others[k]) ** 2
        distances = np.sqrt(squares)
        here[left] = np.inf
        for k in range(width):
            j, distance = left + k, distances[k]
            best, step = above[j] + distance, 0
            if above[j + 1] < best:
                best, step = above[j + 1], 1
            if here[j] < best:
                best, step = here[j], 2
            here[j + 1] = best + distance
            steps[starts[i] + k] = step
        above, here = here, above
    path = np.empty((2, rows + columns), np.intp)
    i, j, at = rows - 1, columns - 1, rows + columns
    while i >= 0 and j >= 0:
        at -= 1
        path[0, at], path[1, at] = i, j
        step = steps[starts[i] + j - low[i]]
        i, j = i - (step != 2), j - (step != 1)
    return path[:, at:], float(above[columns])
