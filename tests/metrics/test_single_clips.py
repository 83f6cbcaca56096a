"""The metrics that need no reference, on signals whose truth is known."""

import numpy as np
import pytest

from earmark import Scorer
from tests.support.sounds import voice

RATE = 16_000


def scores(samples, text=None, rate=RATE, **options):
    return Scorer(**options).score((samples, rate), text=text)


def tone(seconds, rate=RATE):
    return 0.3 * np.sin(2 * np.pi * 200 * np.arange(round(seconds * rate)) / rate)


def silence(seconds, rate=RATE):
    return np.random.default_rng(0).normal(0, 0.001, round(seconds * rate))


@pytest.mark.parametrize("rate", [8000, 44_100])
@pytest.mark.parametrize("pause", [0.1, 0.7, 3])
def test_the_longest_pause_leaves_out_the_ends_and_duration_does_not(pause, rate):
    lengths = [4, 0.3, 0.06, 0.3, pause, 0.3, 4]
    parts = [(tone if at % 2 else silence)(seconds, rate) for at, seconds in enumerate(lengths)]
    row = scores(np.concatenate(parts), rate=rate, metrics="duration,longest_pause")
    assert row["longest_pause"] == pytest.approx(pause, abs=0.01)
    assert row["duration"] == pytest.approx(sum(lengths))


def test_speech_without_a_pause():
    assert scores(np.pad(tone(1), 8000))["longest_pause"] == 0


@pytest.mark.parametrize(
    ("text", "letters"),
    [("It's 5 o'clock, Zoë!", 12), ("你好，世界。", 4), ("\u1112\u1161\u11ab\uae00", 2)],
)
def test_speaking_rate_counts_letters_over_speech_with_its_pauses(text, letters):
    samples = np.concatenate([silence(1), tone(1), silence(0.5), tone(0.5), silence(2)])
    assert scores(samples, text)["speaking_rate"] == pytest.approx(letters / 2, rel=0.02)


def test_a_text_without_letters_has_no_rate():
    row = scores(tone(1), "1999?", metrics="speaking_rate")
    assert (row["speaking_rate"], row["note"]) == (None, "the text has no letters")


def test_clipping_is_counted_in_each_channel():
    # A sine of amplitude 2 is beyond 1 for two thirds of its period.
    loud = np.clip(2 * np.sin(2 * np.pi * 101 * np.arange(RATE) / RATE), -1, 1)
    assert scores(loud)["clipped"] == pytest.approx(2 / 3, abs=0.002)
    assert scores((loud * 32767).astype(np.int16))["clipped"] == pytest.approx(2 / 3, abs=0.002)
    assert scores(np.stack([loud, loud / 10]))["clipped"] == pytest.approx(1 / 3, abs=0.002)
    assert scores(loud * 0.99)["clipped"] == 0


def test_f0_of_a_glide_over_one_octave():
    # Even in semitones from 110 to 220 Hz: the mean is 110 / ln 2, and the deviation 12 / sqrt(12).
    row = scores(voice(110 * 2 ** np.linspace(0, 1, 50), seconds=2))
    assert row["f0_mean"] == pytest.approx(110 / np.log(2), rel=0.01)
    assert row["f0_std_st"] == pytest.approx(12**0.5, rel=0.03)


@pytest.mark.parametrize("tracker", ["swipe", "dio"])
def test_a_monotone_with_a_pause(tracker):
    row = scores(np.concatenate([voice((150, 150)), silence(0.5), voice((150, 150))]), f0=tracker)
    assert row["f0_mean"] == pytest.approx(150, abs=1.5)
    assert row["f0_std_st"] < 0.5
    assert f"tracker:{tracker}" in row["signature"]


def test_silence_has_a_length_and_no_clipping_and_nothing_else():
    row = scores(np.zeros(8000), "Hello")
    assert (row["duration"], row["clipped"]) == (0.5, 0)
    assert row["note"] == "speaking_rate, longest_pause, f0_mean, f0_std_st: the file is silent"


def test_noise_has_no_f0():
    assert scores(silence(1) * 50)["note"] == "f0_mean, f0_std_st: the file has no voiced frame"
