import numpy as np
import pytest
from scipy.fft import idct

from earmark.dsp.spectral.mfcc import BANDS, mfcc


@pytest.mark.parametrize("band", [5, 20, 35])
def test_a_tone_peaks_in_its_mel_band(band):
    low, high = 2595 * np.log10(1 + np.array([60, 7400]) / 700)
    hertz = 700 * (10 ** ((low + (band + 1) * (high - low) / (BANDS + 1)) / 2595) - 1)
    cepstra = mfcc(0.1 * np.sin(2 * np.pi * hertz * np.arange(8000) / 16_000))
    assert idct(cepstra[25], norm="ortho").argmax() == band


def test_gain_moves_only_c0_and_frames_are_10_ms_apart():
    noise = np.random.default_rng(0).normal(size=8000)
    change = (mfcc(2 * noise) - mfcc(noise))[:50]
    np.testing.assert_allclose(change[:, 0], np.log(4) * np.sqrt(BANDS), atol=0.01)
    np.testing.assert_allclose(change[:, 1:], 0, atol=0.01)
    assert mfcc(np.eye(1, 8000, 4800)[0])[:, 0].argmax() == 30
