"""Each batched analysis against the stock call that it replaces."""

import numpy as np
import pytest
import soundfile
from scipy import signal

from benchmarks.peers import pysptk, pyworld
from earmark.dsp.level import high_pass, prepare
from earmark.dsp.pitch import f0
from earmark.dsp.pitch.swipe import swipe
from earmark.dsp.spectral.envelope import envelopes
from earmark.dsp.spectral.mcep import mcep
from tests.support.sounds import demo_speech, voice

SAMPLES, RATE = soundfile.read(demo_speech())


# With most other floors, SPTK reads past the end of its spectrum and its result varies from run to run.
@pytest.mark.parametrize(("floor", "ceiling"), [(60, 600), (105, 400)])
def test_swipe(floor, ceiling):
    stock = pysptk.swipe(SAMPLES * 32768, RATE, 80, floor, ceiling, threshold=0.3, otype="f0")
    own = swipe(SAMPLES, RATE, 80 * np.arange(len(stock)), floor_hz=floor, ceiling_hz=ceiling)
    both = (own > 0) & (stock > floor)  # SPTK reports a peak at the ceiling as the floor
    assert both.mean() > 0.4
    assert np.mean((own > 0) != (stock > 0)) < 0.015
    np.testing.assert_allclose(own[both], stock[both], rtol=0.003)


@pytest.mark.parametrize(("floor", "ceiling", "hz"), [(50, 75, 60), (50, 1500, 1200), (1000, 1500, 1200)])
def test_swipe_at_the_ends_of_the_allowed_ranges(floor, ceiling, hz):
    tracked = swipe(voice((hz, hz)), 16_000, np.arange(4000, 12_000, 80), floor_hz=floor, ceiling_hz=ceiling)
    np.testing.assert_allclose(tracked, hz, rtol=0.015)


@pytest.mark.parametrize(("rate", "size"), [(16_000, 1024), (22_050, 512), (48_000, 1024)])
def test_cheaptrick(rate, size):
    pitch = np.resize([0, 48, 70, 123.4, 250, 799], int(len(SAMPLES) / rate / 0.005) + 1)
    stock = pyworld.cheaptrick(SAMPLES, pitch, np.arange(len(pitch)) * 0.005, rate, fft_size=size)
    own = np.concatenate(list(envelopes(SAMPLES, rate, f0.frame_centres(len(pitch), rate), pitch, size=size)))
    np.testing.assert_allclose(np.log(own + 1e-12), np.log(stock + 1e-12), atol=0.01)


@pytest.mark.parametrize(("order", "alpha"), [(23, 0.42), (39, 0.55)])
def test_mcep(order, alpha):
    frames = np.lib.stride_tricks.sliding_window_view(SAMPLES * 32768, 1024)[::700] * pysptk.sptk.hamming(
        1024
    )
    own = mcep(np.abs(np.fft.rfft(frames)) ** 2 + 1e-6, order=order, alpha=alpha)
    np.testing.assert_allclose(own, pysptk.mcep(frames, order, alpha, eps=1e-6, etype=1), atol=1e-8)


def test_high_pass():
    stock = signal.sosfilt(signal.butter(4, 50, "highpass", fs=16_000, output="sos"), SAMPLES)
    np.testing.assert_allclose(high_pass(SAMPLES), stock, atol=1e-9)


def test_world_trackers_in_pieces_equal_one_pass(monkeypatch):
    speech = prepare(voice((120, 200, 140), seconds=4), 16_000)
    whole = f0.track_f0(speech, tracker="dio")
    monkeypatch.setattr(f0, "_PIECE_FRAMES", 250)
    np.testing.assert_allclose(f0.track_f0(speech, tracker="dio"), whole, atol=0.01)
    assert np.count_nonzero(whole) > 750
