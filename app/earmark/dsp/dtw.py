"""Dynamic time warping with Euclidean distances."""

from dataclasses import dataclass

import numpy as np

from earmark.dsp import _loops
from earmark.dsp.arrays import Floats, Indices
from earmark.dsp.spectral.spectra import blocks

_MOST_CELLS = 64_000_000  # a byte each: two files of 40 s
_COARSE_RADIUS = 100
_BLOCK_ROWS = 64


@dataclass(frozen=True)
class Warp:
    first: Indices
    second: Indices

    def distances(self, first: Floats, second: Floats) -> Floats:
        gaps = first[self.first] - second[self.second]
        return np.sqrt(np.einsum("ij,ij->i", gaps, gaps))  # type: ignore[no-any-return]

    def mean_distance(self, first: Floats, second: Floats) -> float:
        """With a diagonal step weighing 2, so that each frame of either sequence counts once."""
        weights = np.diff(self.first, prepend=-1) + np.diff(self.second, prepend=-1)
        return float(np.average(self.distances(first, second), weights=weights))


def dtw(first: Floats, second: Floats, *, diagonal_weight: int = 2, most_cells: int = _MOST_CELLS) -> Warp:
    """Exact up to `most_cells`; beyond that, exact within a band around the path at half the resolution."""
    rows, columns = len(first), len(second)
    if rows * columns > most_cells and min(rows, columns) > 4 * _COARSE_RADIUS:
        coarse = dtw(_halve(first), _halve(second), diagonal_weight=diagonal_weight, most_cells=most_cells)
        low, high = _band_around(coarse, rows, columns, _COARSE_RADIUS)
    else:
        low, high = _everywhere(rows, columns)
    return (_search_weighted if diagonal_weight == 2 else _search_unweighted)(first, second, low, high)


def fast_dtw(first: Floats, second: Floats) -> Warp:
    """FastDTW (Salvador and Chan 2007) with radius 1 and unit steps, as other tools use it."""
    rows, columns = len(first), len(second)
    if min(rows, columns) < 3:
        return _search_unweighted(first, second, *_everywhere(rows, columns))
    coarse = fast_dtw(_halve(first), _halve(second))
    return _search_unweighted(first, second, *_band_around(coarse, rows, columns, 1))


def _halve(frames: Floats) -> Floats:
    even = len(frames) // 2 * 2
    return (frames[0:even:2] + frames[1:even:2]) / 2


def _everywhere(rows: int, columns: int) -> tuple[Indices, Indices]:
    return np.zeros(rows, np.intp), np.full(rows, columns, np.intp)


def _band_around(coarse: Warp, rows: int, columns: int, radius: int) -> tuple[Indices, Indices]:
    """Each row's first column, and the one past its last."""
    row = np.arange(rows) // 2
    left = np.searchsorted(coarse.first, row - radius)
    right = np.searchsorted(coarse.first, row + radius, side="right") - 1
    low, high = 2 * (coarse.second[left] - radius), 2 * (coarse.second[right] + radius + 1)
    return np.maximum(low, 0), np.minimum(high, columns)


def _search_unweighted(first: Floats, second: Floats, low: Indices, high: Indices) -> Warp:
    steps = np.empty((high - low).sum(), np.uint8)
    _loops.search_band(np.ascontiguousarray(first), np.ascontiguousarray(second), low, high, steps)
    return Warp(*_loops.trace_back(steps, low, high))


def _search_weighted(first: Floats, second: Floats, low: Indices, high: Indices) -> Warp:
    # |a - b|^2 = [-2a, |a|^2, 1] . [b, 1, |b|^2]: one matrix product gives a block of rows.
    left = np.column_stack([-2 * first, (first**2).sum(axis=1), np.ones(len(first))])
    right = np.vstack([second.T, np.ones(len(second)), (second**2).sum(axis=1)])
    starts = np.concatenate([[0], np.cumsum(high - low)])
    steps, costs = np.empty(starts[-1], np.uint8), np.full((2, len(second) + 1), np.inf)
    costs[0, 0] = 0
    for rows in blocks(len(first), _BLOCK_ROWS):
        squares = left[rows] @ right[:, low[rows.start] : high[rows.stop - 1]]
        distances = np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding can leave a square under 0
        _loops.advance_rows(distances, rows.start, low, high, costs, steps[starts[rows.start] :])
    return Warp(*_loops.trace_back(steps, low, high))
