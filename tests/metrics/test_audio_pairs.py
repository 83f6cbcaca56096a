from types import SimpleNamespace

import numpy as np
import pytest
import soxr

from earmark.formats.audio import decode_audio
from earmark.metrics import choose_metrics
from earmark.metrics.base import Options
from earmark.metrics.engine.pair import Pair, Scorer
from earmark.metrics.table import score_row
from tests.support.sounds import voice, wav

SPEECH = voice((120, 200, 140))


def scores(reference, test, **options):
    reference, test = (decode_audio(x if isinstance(x, bytes) else wav(x), "x") for x in (reference, test))
    metrics = choose_metrics(None)
    return score_row("s", "u", Scorer(reference, metrics, Options(**options)).score(test), metrics)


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
    assert row["f0_rmse"] < 1
    assert row["vuv_error"] < 0.01


def test_mcd_worked_by_hand():
    # The path is (0, 0), (1, 1), (1, 2), with distances 5, 0, 1 and weights 2, 2, 1, over 5 frames.
    reference = SimpleNamespace(cepstra=np.array([[0.0, 0], [20, 0]]), options=Options())
    test = SimpleNamespace(cepstra=np.array([[3.0, 4], [20, 0], [21, 0]]))
    assert Pair(reference, test).score(*choose_metrics("mcd")).value == pytest.approx(6.141851 * 11 / 5)


@pytest.mark.parametrize("f0", [(90, 130), (240, 330)], ids=["low", "high"])
def test_twenty_hertz_higher_reads_twenty(f0):
    row = scores(voice(f0), voice(np.add(f0, 20)))
    assert row["f0_rmse"] == pytest.approx(20, abs=1)
    assert row["f0_corr"] > 0.99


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
    assert "f0_rmse, f0_corr: no frame is voiced in both files" in row["note"]
