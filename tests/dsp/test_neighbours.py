import numpy as np
import pytest
from scipy.spatial.distance import cdist

from earmark.dsp.neighbours import Neighbours


@pytest.mark.parametrize(("size", "count"), [(5003, 20), (5003, 1), (700, 200), (7, 20)])
def test_the_search_equals_ranking_every_distance(size, count):
    rng = np.random.default_rng(size)
    # A walk, as speech is: near points come in runs, and so share groups.
    points = rng.normal(size=(size, 14)).cumsum(axis=0).astype(np.float32)
    queries = points[rng.integers(size, size=70)] + rng.normal(size=(70, 14)).astype(np.float32)
    indices, distances = Neighbours(points, count).nearest(queries)
    every = cdist(queries, points)
    np.testing.assert_allclose(distances, np.sort(every)[:, :count], rtol=1e-4)
    np.testing.assert_allclose(distances, np.take_along_axis(every, indices, axis=1), rtol=1e-4)
