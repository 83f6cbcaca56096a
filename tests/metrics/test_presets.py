"""Each preset against its definition in stock calls."""

import numpy as np
import pytest
import soundfile
import soxr

import earmark
from benchmarks import peers
from earmark.metrics.table import signatures_in
from tests.support.sounds import demo_speech


def pymcd(reference, test):
    def cepstra(path):
        _, envelope, _ = peers.pyworld.wav2world(peers.at_rate(path, 22_050), 22_050, fft_size=512)
        return peers.pysptk.mcep(envelope, 13, 0.65, maxiter=0, etype=1, eps=1e-8, min_det=0, itype=3)

    first, second = cepstra(reference), cepstra(test)
    rows, columns = peers.along_path(first[:, 1:], second[:, 1:])
    return {"mcd": peers.DECIBELS * np.linalg.norm(first[rows] - second[columns], axis=1).mean()}


@pytest.fixture
def pair(tmp_path):
    """The test is slower, and ends in digital silence."""
    samples, rate = soundfile.read(demo_speech(), frames=20_000)
    slower = soxr.resample(samples, 10, 11) + np.random.default_rng(0).normal(0, 1e-3, 22_000)
    soundfile.write(tmp_path / "reference.wav", samples, rate)
    soundfile.write(tmp_path / "test.wav", np.pad(slower, (0, 3000)), rate)
    return tmp_path / "reference.wav", tmp_path / "test.wav"


@pytest.mark.parametrize("definition", [peers.espnet, peers.versa, pymcd])
def test_equals_the_stock_calls(pair, definition):
    expected = definition(*pair)
    (row,) = earmark.score(*pair, preset=definition.__name__)
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=0.005)
    assert signatures_in(row["signature"]) == {name: f"{name}|v2-{definition.__name__}" for name in expected}


def test_pymcd_on_a_length_that_librosa_rounds_up_to_another_frame(pair):
    """19,280 samples are 26,570.25 at 22.05 kHz, which is just where frame 242 starts."""
    samples, rate = soundfile.read(pair[0], frames=19_280)
    soundfile.write(pair[0], samples, rate)
    assert rate == 16_000
    assert earmark.score(*pair, preset="pymcd")[0]["mcd"] == pytest.approx(pymcd(*pair)["mcd"], abs=1e-4)


def test_other_metrics_keep_their_own_definition(pair):
    (row,) = earmark.score(*pair, preset="espnet", metrics="mcd,f0_rmse", f0_ceiling=500)
    assert signatures_in(row["signature"]) == {
        "mcd": "mcd|v2-espnet",
        "f0_rmse": "f0_rmse|v1|f0:swipe|f0_floor:60|f0_ceiling:500|align:auto",
    }
    assert row["f0_rmse"] == earmark.score(*pair, f0_ceiling=500)[0]["f0_rmse"]
