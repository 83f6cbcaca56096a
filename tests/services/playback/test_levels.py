"""The levels of what is served, read with pyloudnorm."""

import io

import numpy as np
import pytest
import soundfile

from earmark.services.archives import exporting, importing
from tests.support.api import Experiment
from tests.support.hearing import loudness, marks, notes, peak, served
from tests.support.sounds import voice, wav

RATE = 16_000
GOOD = {f"good/u{n}.wav": wav(voice((110 + 20 * n, 170)) * gain) for n, gain in enumerate((1, 0.5, 0.8))}


def hiss(level, seconds=2):
    return np.random.default_rng(1).normal(0, level, seconds * RATE)


def with_burst(samples, frames=1, at=9000):
    changed = samples.copy()
    changed[at : at + frames] = 0.95 * np.random.default_rng(2).choice([-1, 1], frames)
    return changed


FAILED = {
    "one click": (with_burst(hiss(1e-4)), "click"),
    "a click in the last sample": (with_burst(hiss(1e-3), at=2 * RATE - 1), "click"),
    "a burst of 20 ms": (with_burst(hiss(1e-4), 320), "click"),
    "faint speech with a click": (with_burst(voice() / 100), "click"),
    "faint hiss": (hiss(3e-4), "faint"),
    "digital silence": (np.zeros(RATE), "silent"),
    "an offset": (np.full(RATE, 0.9), "silent"),
    "loud noise": (hiss(0.3), "voiceless"),
    "speech on an integer scale": (voice() * 32768, "clipped"),
}


@pytest.fixture
def own(install):
    return install("own")


@pytest.mark.parametrize("match_loudness", [True, False])
@pytest.mark.parametrize("failure", FAILED)
def test_a_failed_clip_changes_no_other_is_no_louder_and_is_marked(own, failure, match_loudness):
    samples, kind = FAILED[failure]
    files = GOOD | {"bad/u0.wav": wav(samples, subtype="FLOAT")}
    experiment = Experiment.opened(own.client, files=files, match_loudness=match_loudness)
    good, bad = [served(experiment, path) for path in GOOD], served(experiment, "bad/u0")
    if match_loudness:
        assert [*map(loudness, good)] == pytest.approx([-23] * 3, abs=0.1)
    else:
        for clip, original in zip(good, GOOD.values(), strict=True):
            np.testing.assert_array_equal(clip[0], soundfile.read(io.BytesIO(original))[0])
    assert loudness(bad) < max(map(loudness, good)) + 1
    assert peak(bad) < 1.5 * max(map(peak, good))
    assert list(found := marks(experiment)) == ["bad/u0"] and kind in found["bad/u0"]


def test_many_clicks_change_nothing_either(own):
    clicks = {f"bad/u{n}.wav": wav(with_burst(hiss(1e-4), at=5000 + n)) for n in range(8)}
    experiment = Experiment.opened(own.client, files=GOOD | clicks)
    assert loudness(served(experiment, "good/u0")) == pytest.approx(-23, abs=0.1)
    level, named = notes(own.context, experiment)
    assert level == "Clips are played at -23.0 LUFS (ITU-R BS.1770)."
    assert named.count("a loud click") == 5 and "3 others. They are clips of bad;" in named


def test_quiet_speech_is_raised_and_faint_hiss_is_not(own):
    files = GOOD | {"quiet/u0.wav": wav(voice() / 100), "hiss/u0.wav": wav(hiss(3e-4))}
    experiment = Experiment.opened(own.client, files=files)
    assert loudness(served(experiment, "quiet/u0")) == pytest.approx(-23, abs=0.1)
    assert loudness(served(experiment, "hiss/u0")) < -60
    assert {path: list(faults) for path, faults in marks(experiment).items()} == {
        "quiet/u0": ["quiet"],
        "hiss/u0": ["faint", "level"],
    }


def test_where_nothing_has_a_voice_a_quiet_clip_is_raised(own):
    experiment = Experiment.opened(own.client, files={"a/u.wav": wav(hiss(0.1)), "b/u.wav": wav(hiss(0.001))})
    assert loudness(served(experiment, "b/u")) == pytest.approx(-23, abs=0.1)


def peaky(f0):
    """Its peak is 24 to 25 dB above its loudness, as that of real speech can be."""
    samples = voice((f0, 170), seconds=1.5) / 5
    samples[9000] = 0.34
    return wav(samples)


def test_one_peaky_clip_is_lowered_alone_and_several_lower_all(own):
    one = Experiment.opened(own.client, files=GOOD | {"peaky/u0.wav": peaky(120)})
    assert loudness(served(one, "good/u0")) == pytest.approx(-23, abs=0.1)
    lowered = served(one, "peaky/u0")
    assert peak(lowered) == pytest.approx(10 ** (-1 / 20), abs=0.01)
    assert marks(one) == {"peaky/u0": {"level": f"plays {-23 - loudness(lowered):.0f} dB below the rest"}}

    files = GOOD | {f"peaky/u{n}.wav": peaky(120 + n) for n in range(3)}
    several = Experiment.opened(own.client, files=files)
    clips = [served(several, path) for path in files]
    level = round(loudness(clips[0]))
    assert level < -23 and [*map(loudness, clips)] == pytest.approx([level] * 6, abs=0.15)
    assert max(map(peak, clips)) < 0.9
    assert notes(own.context, several) == [f"Clips are played at {level:.1f} LUFS (ITU-R BS.1770)."]


def test_every_channel_count_and_rate_is_measured_as_played(own):
    speech = voice(rate=48_000)
    files = {
        "mono/u.wav": wav(voice()),
        "both/u.wav": wav(np.outer(speech, [1, 1]), 48_000),
        "left/u.wav": wav(np.outer(speech, [1, 0]), 48_000),
        "opposed/u.wav": wav(np.outer(speech, [1, -1]), 48_000),
        "six/u.wav": wav(np.outer(speech, [1, 1, 1, 0, 0.5, 0.5]), 48_000),
    }
    experiment = Experiment.opened(own.client, files=files)
    clips = [served(experiment, path) for path in files]
    clips += [served(experiment, "left/u", effect=name) for name in ("lowpass-3500", "ruined", "backwards")]
    assert {clip[0].shape for clip in clips} == {(48_000, 2)}
    assert [*map(loudness, clips)] == pytest.approx([-23] * 8, abs=0.1)


def test_without_matching_a_louder_system_stays_louder_and_the_tones_follow(own):
    files = {
        f"{s}/u{n}.wav": wav(voice((110 + n, 170)) * gain)
        for s, gain in (("a", 0.01), ("b", 0.1))
        for n in range(2)
    }
    experiment = Experiment.opened(own.client, files=files, match_loudness=False)
    quiet, loud = (loudness(served(experiment, f"{system}/u0")) for system in "ab")
    assert loud - quiet == pytest.approx(20, abs=0.1)
    assert loudness(served(experiment, "/", effect="tones-nnn")) == pytest.approx(loud, abs=3)
    assert notes(own.context, experiment)[0].startswith("Loudness is not matched")


def test_without_matching_a_codecs_overshoots_lower_all_alike(own):
    files = {f"a/u{n}.wav": wav(voice((110 + n, 170)) * 4, subtype="FLOAT") for n in range(2)}
    experiment = Experiment.opened(own.client, files=GOOD | files, match_loudness=False)
    assert peak(served(experiment, "a/u0")) == pytest.approx(1, abs=0.02)
    assert peak(served(experiment, "good/u0")) == pytest.approx(0.3 / 1.2, abs=0.01)
    assert "less 1.6 dB" in notes(own.context, experiment)[0]


def test_the_volume_check_never_plays_a_failed_clip(own):
    files = GOOD | {"reference/u0.wav": wav(with_burst(hiss(1e-4, seconds=4)))}
    (button,) = Experiment.opened(own.client, files=files).join().page()["introduction"]["volume"]
    assert soundfile.info(io.BytesIO(own.client.get(button["url"]).content)).duration == 1


def test_an_imported_test_plays_the_same_bytes(own, install, tmp_path):
    files = GOOD | {"bad/u0.wav": wav(FAILED["one click"][0])}
    experiment, other = Experiment.opened(own.client, files=files), install("other")
    experiment.join().answer()
    exporting.export_experiment(own.context, experiment.id, tmp_path / "e.zip")
    twin = Experiment(other.client, importing.import_experiment(other.context, tmp_path / "e.zip", "e.zip"))
    for path in files:
        np.testing.assert_array_equal(served(twin, path)[0], served(experiment, path)[0])
    assert notes(other.context, twin) == notes(own.context, experiment)


def test_the_playback_cache_keeps_its_size_and_every_clip_plays(install):
    own = install("own", max_playback_mb=1)
    files = {f"a/u{n}.wav": wav(np.tile(voice((110 + n, 170)), 8)) for n in range(8)}  # 192 kB when played
    files["a/long.wav"] = wav(np.tile(voice(), 60))  # more than the cache holds
    experiment = Experiment.opened(own.client, files=files)
    for path in [*files, "a/u0.wav"]:
        assert len(served(experiment, path)[0]) == soundfile.info(io.BytesIO(files[path])).frames
        assert (
            0
            < sum(f.stat().st_size for f in (own.context.settings.data / "playback").rglob("*.flac"))
            <= 2**20
        )
