import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.dsp.pitch.contours import Contours, sample_contour
from earmark.errors import Undefined
from earmark.metrics.reference.f0_corr import f0_corr
from earmark.metrics.reference.f0_gross_error import f0_gross_error
from earmark.metrics.reference.f0_rmse import f0_rmse
from earmark.metrics.reference.f0_rmse_st import f0_rmse_st
from earmark.metrics.reference.f0_tangent import tangent_distances
from earmark.metrics.reference.f0_warp import warp_distances
from earmark.metrics.reference.intonation import rms_within
from earmark.metrics.reference.vuv_error import vuv_error

F0 = st.one_of(st.just(0), st.integers(80, 140))
PAIRS = st.lists(st.tuples(F0, F0), max_size=30).map(
    lambda frames: np.array([(100, 105), (110, 108), *frames]).T
)


def contours(reference, test, step=0.01):
    return Contours(step * np.arange(len(reference)), np.array(reference, float), np.array(test, float))


def tangent(pair, max_distance=100):
    return rms_within(tangent_distances(pair, 10), max_distance)


def four(pair):
    return [
        f0_rmse(pair).value,
        f0_corr(pair).value,
        tangent(pair)[0],
        rms_within(warp_distances(pair, 10), 100)[0],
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
    value, _ = tangent(contours([a0, a1], [b0, b1]), max_distance=1e9)
    if (crossing := (a1 - a0) * (b1 - b0) + 1) == 0:
        assert value is None
        return
    c_x = ((a1 - a0) * (a1 + a0 - 2 * b0) + 1) / crossing / 2
    assert value == pytest.approx(np.hypot(0.5 - c_x, (a0 + a1) / 2 - b0 - (b1 - b0) * c_x), abs=1e-6)


def test_a_line_that_the_normal_never_meets_is_dropped():
    assert tangent(contours([100, 101, 101], [110, 109, 109])) == (8, 0.5)


def test_warp_cuts_by_arc_length():
    # The test is flat for 10 units, then climbs a 3-4-5 slope for 10 more: the bend is at cut 50.
    test = np.concatenate([np.full(10, 100), 100 + np.arange(7) * 4 / 3])
    share = np.linspace(0, 1, 101)
    climbed = np.maximum(20 * share - 10, 0)
    distances = np.hypot(20 * share - 0.4 * climbed - 16 * share, 0.8 * climbed)
    assert four(contours([100] * 17, test))[3] == pytest.approx(np.sqrt(np.mean(distances**2)))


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


def test_semitones_and_gross_errors_by_hand():
    pair = contours([100, 100, 100, 100, 0], [200, 50, 120, 100, 400])
    assert f0_rmse_st(pair).value == pytest.approx(((144 + 144 + 3.156413**2) / 4) ** 0.5)
    assert f0_gross_error(pair).value == 0.5  # exactly 20 % is not yet gross


def test_only_the_events_count():
    reference = 100.0 + np.arange(40)
    test = reference + np.select([(reference >= 110) & (reference <= 120), reference >= 130], [10, 40], 70)
    assert four(contours(reference, test).within([(0.1, 0.2)])) == pytest.approx([10, 1, 10 / 2**0.5, 10])
    # Frames weigh the same in RMSE (11 and 5 of them), and events in warp.
    rmse, _, _, warp = four(contours(reference, test).within([(0.1, 0.2), (0.35, 9)]))
    assert (rmse, warp) == pytest.approx((((11 * 100 + 5 * 1600) / 16) ** 0.5, 850**0.5))
    with pytest.raises(Undefined, match="no frame within the events"):
        f0_rmse(contours(reference, test).within([(5, 6)]))


@given(PAIRS)
def test_a_contour_is_at_no_distance_from_itself(pair):
    assert four(contours(pair[0], pair[0])) == pytest.approx([0, 1, 0, 0], abs=1e-9)


@given(PAIRS)
def test_all_but_tangent_are_symmetric(pair):
    assert np.delete(four(contours(*pair)), 2) == pytest.approx(np.delete(four(contours(*pair[::-1])), 2))


@given(PAIRS, st.integers(1, 200), st.integers(0, 9))
def test_transposing_both_or_adding_silence_changes_nothing(pair, hz, pause):
    moved = np.pad(pair + hz * (pair > 0), [(0, 0), (pause, pause)])
    assert four(contours(*moved)) == pytest.approx(four(contours(*pair)))


@given(PAIRS, st.floats(0.5, 2))
def test_a_ratio_reads_as_its_semitones(pair, ratio):
    assert f0_rmse_st(contours(pair[0], pair[0] * ratio)).value == pytest.approx(
        abs(12 * np.log2(ratio)), abs=1e-9
    )


@given(PAIRS)
def test_events_on_every_stretch_equal_the_whole_file(pair):
    whole = contours(*pair)
    edges = np.flatnonzero(np.diff((pair > 0).all(axis=0), prepend=False, append=False)).reshape(-1, 2)
    assert four(whole.within([(a / 100, (b - 1) / 100) for a, b in edges])) == pytest.approx(four(whole))
