import numpy as np
import pytest

from earmark.dsp.loudness import measure_levels


@pytest.mark.parametrize(("rate", "seconds", "channels"), [(48_000, 6, 1), (48_000, 0.1, 2), (2_500, 1, 1)])
def test_a_1_khz_tone_reads_3_db_under_its_peak(rate, seconds, channels):
    # ITU-R BS.1770: a full-scale 1 kHz sine in one channel is -3.01 LKFS.
    tone = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(int(rate * seconds)) / rate)
    levels = measure_levels(np.tile(tone, (channels, 1)).T.astype(np.float32), rate)
    assert levels.loudness == pytest.approx(-23.01, abs=0.3)


def test_the_peak_between_samples_counts():
    samples = np.tile([0.5, 0.5, -0.5, -0.5], 4000) * np.hanning(16_000)
    assert measure_levels(samples.astype(np.float32)[:, None], 16_000).peak == pytest.approx(
        0.5 * 2**0.5, rel=0.01
    )
