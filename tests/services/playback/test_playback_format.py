"""The files that listeners get: small, without loss, and of a size that tells only their length."""

import errno
import io

import numpy as np
import pytest
import soundfile

from earmark.formats.audio import flac
from tests.support.api import Experiment
from tests.support.hearing import served
from tests.support.sounds import demo_speech, voice, wav


def speech_and_worse():
    """Three systems of one length, which compress very differently."""
    speech, rate = soundfile.read(demo_speech())
    noise = np.random.default_rng(0).normal(0, 0.01, len(speech))
    clips = {"reference": speech, "noisy": speech + noise, "hum": 0.1 * np.sin(np.arange(len(speech)) / 20)}
    return {f"{system}/u.wav": wav(samples, rate) for system, samples in clips.items()}


@pytest.mark.parametrize("method", ["abx", "mushra"])
def test_every_button_gets_half_the_bytes_of_a_24_bit_wav_whatever_it_plays(client, method):
    experiment = Experiment.opened(client, method, speech_and_worse())
    urls = [audio["url"] for trial in experiment.join().answer() for audio in trial["audio"]]
    replies = [client.get(url) for url in urls]
    samples, rate = soundfile.read(io.BytesIO(replies[0].content))
    assert {len(reply.content) for reply in replies} == {len(wav(samples, rate, subtype="PCM_24")) // 2}
    assert len({reply.content for reply in replies}) >= 3
    assert len({str(sorted(reply.headers.items())) for reply in replies}) == 1
    assert replies[0].headers["content-type"] == "audio/flac"
    end = client.get(urls[0], headers={"range": "bytes=-100"})
    assert (end.status_code, end.content) == (206, replies[0].content[-100:])


@pytest.mark.parametrize("rate", [8000, 22_050, 96_000])
def test_a_16_bit_clip_at_its_own_level_arrives_bit_for_bit(client, rate):
    noise = np.random.default_rng(0).integers(-(2**13), 2**13, (rate // 4, 2), dtype=np.int16)
    experiment = Experiment.opened(client, files={"a/u.wav": wav(noise, rate)}, match_loudness=False)
    np.testing.assert_array_equal(served(experiment, "a/u")[0] * 2**15, noise)


@pytest.mark.parametrize("gain", [1, 0.1, 0.003])
def test_rounding_noise_stays_70_db_below_a_clip_however_quiet_it_is(client, gain):
    clip = gain * voice()
    files = {"a/u.wav": wav(clip, subtype="FLOAT")}
    error = served(Experiment.opened(client, files=files, match_loudness=False), "a/u")[0] - clip
    assert 20 * np.log10(error.std() / clip.std()) < -70


def test_a_rate_that_flac_cannot_state_is_resampled(client):
    experiment = Experiment.opened(client, files={"a/u.wav": wav(voice(rate=88_201), 88_201)})
    samples, rate = served(experiment, "a/u")
    assert (len(samples), rate) == (88_210, 88_210)


def test_a_wav_file_in_the_cache_is_not_served(client, context):
    experiment = Experiment.opened(client, files={"a/u.wav": wav(voice())})
    before = served(experiment, "a/u")[0]
    (cached,) = (context.settings.data / "playback").glob("*/*")
    cached.unlink()
    cached.with_suffix(".wav").write_bytes(wav(np.zeros(100)))
    np.testing.assert_array_equal(served(experiment, "a/u")[0], before)


def test_padding_beyond_one_block_is_read_past(tmp_path):
    silence = [np.zeros((2**20, 2))] * 6
    flac.write_flac(path := tmp_path / "clip", silence, rate=48_000, channels=2, bits=16)
    assert path.stat().st_size == 22 + 18 * 2**20
    assert sum(map(len, soundfile.blocks(path, 2**20))) == 6 * 2**20


def test_a_full_disk_is_an_error_and_not_a_short_clip(tmp_path, monkeypatch):
    class SmallDisk(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > 5000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    monkeypatch.setattr(flac, "TemporaryFile", lambda dir: SmallDisk())
    with pytest.raises(OSError, match="No space"):
        flac.write_flac(tmp_path / "clip", [voice()], rate=16_000, channels=1, bits=16)
