import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.dsp.contours import Contours, sample_contour
from earmark.errors import Undefined
from earmark.metrics.f0_corr import f0_corr
from earmark.metrics.f0_rmse import f0_rmse
from earmark.metrics.f0_tangent import f0_tangent
from earmark.metrics.f0_warp import f0_warp
from earmark.metrics.vuv_error import vuv_error

PAPER = {"ms_per_hz": 10, "max_distance": 100}


def contours(reference, test, step=0.01):
    return Contours(step * np.arange(len(reference)), np.array(reference, float), np.array(test, float))


def four(pair):
    return [
        s.value for s in (f0_rmse(pair), f0_corr(pair), f0_tangent(pair, **PAPER), f0_warp(pair, **PAPER))
    ]


@pytest.mark.parametrize("step", [0.01, 0.005])
@pytest.mark.parametrize(
    ("hz_per_10ms", "offset", "expected"),
    [
        (1, 0, [0, 1, 0, 0]),
        (0, 10, [10, None, 10, 10]),
        (1, 10, [10, 1, 10 / 2**0.5, 10]),
        (2, 10, [10, 1, 10 / 5**0.5, 10]),
        (0, 150, [150, None, None, None]),
    ],
)
def test_worked_by_hand(step, hz_per_10ms, offset, expected):
    reference = 100 + hz_per_10ms * 100 * np.arange(0, 0.5, step)
    assert four(contours(reference, reference + offset, step)) == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.integers(80, 140), min_size=4, max_size=4))
def test_tangent_equals_the_papers_corrected_equation(values):
    a0, a1, b0, b1 = values
    score = f0_tangent(contours([a0, a1], [b0, b1]), ms_per_hz=10, max_distance=1e9)
    if (crossing := (a1 - a0) * (b1 - b0) + 1) == 0:
        assert score.value is None
        return
    c_x = ((a1 - a0) * (a1 + a0 - 2 * b0) + 1) / crossing / 2
    assert score.value == pytest.approx(np.hypot(0.5 - c_x, (a0 + a1) / 2 - b0 - (b1 - b0) * c_x), abs=1e-6)


def test_a_line_that_the_normal_never_meets_is_dropped():
    score = f0_tangent(contours([100, 101, 101], [110, 109, 109]), **PAPER)
    assert (score.value, score.details) == (8, {"f0_tangent_dropped": 0.5})


def test_warp_cuts_by_arc_length():
    # The test is flat for 10 units, then climbs a 3-4-5 slope for 10 more: the bend is at cut 50.
    test = np.concatenate([np.full(10, 100), 100 + np.arange(7) * 4 / 3])
    share = np.linspace(0, 1, 101)
    climbed = np.maximum(20 * share - 10, 0)
    distances = np.hypot(20 * share - 0.4 * climbed - 16 * share, 0.8 * climbed)
    assert f0_warp(contours([100] * 17, test), **PAPER).value == pytest.approx(np.sqrt(np.mean(distances**2)))


def test_unvoiced_frames_never_enter_a_distance():
    pair = contours([100, 100, 0, 100, 200, 200, 0, 0], [110, 110, 300, 0, 210, 210, 0, 0])
    assert four(pair) == pytest.approx([10, 1, 10, 10])
    assert vuv_error(pair).value == 2 / 8
    with pytest.raises(Undefined, match="no frame is voiced in both"):
        f0_rmse(contours([100, 0], [0, 100]))


def test_resampling_never_interpolates_towards_zero():
    at = np.array([-1, 0.5, 1.4, 1.6, 9])
    assert list(sample_contour(np.arange(3.0), np.array([100.0, 110, 0]), at)) == pytest.approx(
        [0, 105, 110, 0, 0]
    )
