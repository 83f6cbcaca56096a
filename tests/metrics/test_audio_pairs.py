from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from scipy import signal

from earmark.formats.audio.decoding import decode_audio
from earmark.metrics import choose_metrics
from earmark.metrics.engine import Engine, Request
from earmark.metrics.options import Options
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Source
from earmark.metrics.table import score_columns, score_row
from tests.support.sounds import voice, wav

SPEECH = voice((120, 200, 140))
HEARD = Source(decode_audio(wav(SPEECH), "x"))


class InMemory:
    def __init__(self, sound):
        self.data = sound if isinstance(sound, bytes) else wav(sound)

    def read(self, options):
        return Source(decode_audio(self.data, "x"))


def scores(reference, test, **options):
    reference, test = InMemory(reference), InMemory(test)
    metrics = choose_metrics(None)
    [result] = Engine(Options(**options)).score([Request(test, reference)], metrics)
    return score_row("s", "u", result.scores, score_columns(metrics))


@pytest.mark.parametrize(
    "copy",
    [
        wav(SPEECH / 4),
        wav(np.pad(SPEECH, 8000)),
        wav(np.pad(SPEECH, (37, 0))),
        wav(soxr.resample(SPEECH, 16_000, 48_000), 48_000),
        wav(SPEECH, subtype="FLOAT"),
        wav(np.column_stack([SPEECH, SPEECH]), subtype="PCM_24"),
    ],
    ids=["quieter", "padded", "delayed", "48 kHz", "float", "stereo"],
)
def test_changes_that_nobody_hears_change_nothing(copy):
    row = scores(SPEECH, copy)
    assert row["mcd"] < 0.2
    assert row["lsd"] < 0.5
    assert row["duration_ratio"] == pytest.approx(1, abs=0.006)
    assert row["f0_rmse"] < 1
    assert row["vuv_error"] < 0.01


def test_mcd_worked_by_hand():
    # The path is (0, 0), (1, 1), (1, 2), with distances 5, 0, 1 and weights 2, 2, 1, over 5 frames.
    reference = SimpleNamespace(cepstra=np.array([[0.0, 0], [20, 0]]), source=HEARD)
    test = SimpleNamespace(cepstra=np.array([[3.0, 4], [20, 0], [21, 0]]), options=Options(), source=HEARD)
    assert choose_metrics("mcd")[0].compute(Pair(test, {"reference": reference})).value == pytest.approx(
        6.141851 * 11 / 5
    )


@pytest.mark.parametrize("tracker", ["swipe", "dio", "harvest"])
@pytest.mark.parametrize("f0", [(90, 130), (240, 330)], ids=["low", "high"])
def test_twenty_hertz_higher_reads_twenty(f0, tracker):
    row = scores(voice(f0), voice(np.add(f0, 20)), f0=tracker)
    assert f"|f0:{tracker}|" in row["signature"]
    assert row["f0_rmse"] == pytest.approx(20, abs=1)
    assert row["f0_corr"] > 0.98


def test_equal_length_does_not_pass_for_equal_timing():
    slow_start = voice((120, 200, 140), timing=1.6)
    aligned, on_the_time_axis = scores(SPEECH, slow_start), scores(SPEECH, slow_start, align="none")
    assert (aligned["alignment"], on_the_time_axis["alignment"]) == ("dtw", "none")
    assert aligned["f0_rmse"] < 3 < 15 < on_the_time_axis["f0_rmse"]
    assert scores(SPEECH, SPEECH)["alignment"] == "none"
    assert scores(SPEECH, np.pad(SPEECH, 8000))["alignment"] == "shift"


def test_frames_too_quiet_for_mcd_still_count_for_f0():
    reference, test = (np.concatenate([SPEECH, voice((hz, hz)) / 45]) for hz in (150, 180))
    assert scores(reference, test)["f0_rmse"] == pytest.approx(30 / 2**0.5, rel=0.1)


@pytest.mark.parametrize(
    ("reference", "test", "note"),
    [
        (SPEECH, np.zeros(8000), "the file is silent"),
        (np.full(8000, 0.2), SPEECH, "the reference is silent"),
        (SPEECH, SPEECH[4000:5000], "the file is shorter than 100 ms"),
    ],
)
def test_no_score_has_a_reason(reference, test, note):
    row = scores(reference, test)
    assert (row["mcd"], row["vuv_error"], row["f0_rmse"], row["note"]) == (None, None, None, note)


def test_a_whisper_has_an_mcd_and_no_f0_scores():
    row = scores(SPEECH, np.random.default_rng(0).normal(0, 0.05, 16_000))
    assert row["mcd"] > 5
    assert row["vuv_error"] > 0.9
    assert row["f0_rmse"] is None
    assert "f0_corr: no frame is voiced in both files" in row["note"]


def test_lsd_hears_the_band_that_mcd_does_not():
    # 20 dB down above 8 kHz: 9 of the 80 bands wholly, and 7/8 of one more, which loses 8.7 dB.
    noise = np.random.default_rng(0).normal(0, 0.02, 24_000)
    noise = (noise + voice(rate=24_000)) * signal.windows.tukey(24_000, 0.04)
    edge = 700 * ((1 + 12_000 / 700) ** (70.5 / 81) - 1)
    dull = np.fft.irfft(np.fft.rfft(noise) * np.where(np.arange(12_001) > edge, 0.1, 1))
    row = scores(wav(noise, 24_000), wav(dull, 24_000))
    assert row["lsd"] == pytest.approx(((9 * 20**2 + 8.7**2) / 80) ** 0.5, abs=0.25)
    assert row["mcd"] < 0.2


def test_duration_leaves_out_the_silence_at_the_ends():
    row = scores(SPEECH, np.pad(voice((120, 200, 140), seconds=1.5), 9000))
    assert row["duration_ratio"] == pytest.approx(1.5, abs=0.02)
