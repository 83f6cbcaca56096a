import numpy as np
import pytest
import soundfile
import soxr

import earmark


@pytest.fixture(scope="module")
def scorer():
    return earmark.Scorer(metrics="pesq,stoi,si_sdr")


@pytest.mark.parametrize("delay", [0, 777, -333])
def test_they_equal_their_packages_once_the_delay_is_gone(scorer, zeroshot, delay):
    from pesq import pesq
    from pystoi import stoi

    samples, rate = soundfile.read(zeroshot.recordings[0], dtype="float32")
    clean = np.pad(soxr.resample(samples, rate, 16_000), 1000)
    noisy = clean + np.random.default_rng(0).normal(scale=clean.std() / 30, size=len(clean))
    scores = scorer.score((np.roll(noisy, delay), 16_000), (clean, 16_000))
    assert scores["pesq"] == pytest.approx(pesq(16_000, clean, noisy, "wb"), abs=0.02)
    assert scores["stoi"] == pytest.approx(stoi(clean, noisy, 16_000), abs=0.001)
    assert scores["si_sdr"] == pytest.approx(20 * np.log10(30), abs=0.1)


def test_codecs_have_them_and_tts_has_not(scorer, data):
    for corpus, is_aligned in (("codec", True), ("tts", False)):
        reference = min((data / corpus).glob("audio/reference/*"))
        for clip in set((data / corpus).glob(f"audio/*/{reference.name}")) - {reference}:
            scores = scorer.score(clip, reference)
            if is_aligned:
                assert 1 < scores["pesq"] < 4.7 and 0.7 < scores["stoi"] < 1, clip
            else:
                assert scores["note"].startswith("the clip is not aligned in time"), clip


def test_too_short_or_too_long_is_no_number(scorer, zeroshot):
    samples, rate = soundfile.read(zeroshot.recordings[0])
    short, long = samples[rate : rate + rate // 5], np.resize(samples, 31 * rate)
    note = scorer.score((short, rate), (short, rate))["note"]
    assert "too little speech for PESQ" in note and "STOI needs" in note and "infinite" in note
    assert "pesq: PESQ takes clips of up to 30 s" in scorer.score((long, rate), (long, rate))["note"]
