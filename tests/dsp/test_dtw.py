import numpy as np
import pytest
from fastdtw import fastdtw
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, euclidean

from earmark.dsp.dtw import dtw, fast_dtw


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 999))
def test_equals_the_textbook_recursion(rows, columns, seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(rows, 3)), rng.normal(size=(columns, 3))
    distance = cdist(first, second)
    cost = np.full((rows + 1, columns + 1), np.inf)
    cost[0, 0] = 0
    for (i, j), d in np.ndenumerate(distance):
        cost[i + 1, j + 1] = min(cost[i, j] + 2 * d, cost[i, j + 1] + d, cost[i + 1, j] + d)
    warp = dtw(first, second)
    weights = np.diff(warp.first, prepend=-1) + np.diff(warp.second, prepend=-1)
    assert warp.mean_distance(first, second) == pytest.approx(cost[-1, -1] / (rows + columns))
    assert weights @ distance[warp.first, warp.second] == pytest.approx(cost[-1, -1])


def test_the_band_for_long_files_finds_the_exact_path():
    rng = np.random.default_rng(0)
    first = rng.normal(size=(2001, 4)).cumsum(axis=0)
    second = first[(2000 * np.linspace(0, 1, 2503) ** 1.7).astype(int)] + rng.normal(0, 0.3, (2503, 4))
    banded, exact = (dtw(first, second, most_cells=cells) for cells in (100_000, 10**9))
    assert banded.mean_distance(first, second) == pytest.approx(exact.mean_distance(first, second))


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 999))
def test_fast_dtw_takes_the_path_of_the_fastdtw_package(rows, columns, seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.integers(0, 3, (frames, 1)).astype(float) for frames in (rows, columns))  # many ties
    warp = fast_dtw(first, second)
    assert list(zip(warp.first, warp.second, strict=True)) == fastdtw(first, second, dist=euclidean)[1]
