import numpy as np
import pyloudnorm
import pytest

from earmark.dsp.loudness import Meter
from tests.support.sounds import voice


def measure_levels(samples, rate):
    meter = Meter(rate, samples.shape[1])
    meter.add(samples)
    return meter.finish()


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


@pytest.mark.parametrize(("rate", "channels"), [(16_000, 1), (22_050, 1), (44_100, 2)])
def test_blocks_of_any_size_give_what_pyloudnorm_gives_for_the_whole(rate, channels):
    speech = np.concatenate([voice(rate=rate) * gain for gain in (1, 0, 0.05, 0.5, 2)])
    samples = np.outer(speech, [1, 0.3][:channels]).astype(np.float32)
    meter = Meter(rate, channels)
    for block in np.split(samples, [1, 3, 1000, 70_001]):
        meter.add(block)
    summed = pyloudnorm.Meter(rate).integrated_loudness(samples.astype(float))
    assert meter.finish().loudness == pytest.approx(summed - 10 * np.log10(channels), abs=0.01)


def test_clipping_is_seen_across_two_blocks():
    meter = Meter(8000, 1)
    for block in ([0, 1], [1], [1, 0]):
        meter.add(np.array(block, np.float32)[:, None])
    assert meter.finish().clipped
