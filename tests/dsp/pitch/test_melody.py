import numpy as np
import pytest

from earmark.dsp.pitch.melody import melody_distance, sketch_melody
from tests.support.sounds import voice


def sketch(samples, rate=16_000):
    return sketch_melody(samples.astype(np.float32), rate)


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_a_glide_is_sketched_whatever_its_length_level_and_padding(rate):
    plain = sketch(voice((100, 200), 1, rate), rate)
    assert plain == pytest.approx(np.linspace(100, 200, 24), abs=6)
    assert melody_distance(plain, sketch(np.pad(voice((100, 200), 2, rate), rate) / 50, rate)) < 4
    assert melody_distance(plain, sketch(voice((130, 230), 1, rate), rate)) == pytest.approx(30, abs=2)


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(16_000),
        np.eye(1, 16_000, 8000)[0],
        np.random.default_rng(0).normal(0, 0.1, 16_000),
        np.ones(1),
    ],
)
def test_silence_a_click_and_noise_have_none(samples):
    assert sketch(samples) == []
