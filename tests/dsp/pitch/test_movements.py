import numpy as np
import pytest

from earmark.dsp.pitch.movements import find_movements

TIMES = np.arange(0, 2, 0.01)


def contour(*targets):
    """From (seconds, semitones above 100 Hz)."""
    return 100 * 2 ** (np.interp(TIMES, *np.transpose(targets)) / 12)


def test_an_accent_is_a_rise_and_a_fall_even_across_a_consonant():
    f0 = contour((0.5, 0), (0.7, 5), (0.9, 5), (1.2, -1))
    f0[103:108] = 0
    assert find_movements(TIMES, f0) == [
        (pytest.approx(0.5, abs=0.03), pytest.approx(0.7, abs=0.03), "rise"),
        (pytest.approx(0.9, abs=0.03), pytest.approx(1.2, abs=0.03), "fall"),
    ]


@pytest.mark.parametrize(
    "f0",
    [
        contour((0, 0)),
        contour((0, 3), (2, 0)),
        contour((0, 0)) + np.random.default_rng(0).normal(0, 2, 200),
        np.where(np.arange(200) // 2 == 50, 200.0, 100),
        np.zeros(200),
    ],
    ids=["flat", "declination", "jitter", "octave slip", "unvoiced"],
)
def test_what_is_no_movement(f0):
    assert find_movements(TIMES, f0) == []
