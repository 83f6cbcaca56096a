import struct

import numpy as np
import pytest

from earmark.errors import BadInput, TooLarge
from earmark.formats.audio import decode_audio
from tests.support.sounds import voice, wav

SPEECH = voice(seconds=3)
FORMATS = ["WAV", "FLAC", "AIFF", "NIST", "RF64", "W64", "AU", "OGG", "MP3"]


@pytest.mark.parametrize("format", FORMATS)
def test_whole_files_read(format):
    audio = decode_audio(wav(SPEECH, format=format), "x")
    assert audio.rate == 16_000
    np.testing.assert_allclose(audio.mono(), SPEECH, atol=0.08 if format in {"OGG", "MP3"} else 1e-4)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kept", [0.5, 0.95])
def test_truncated_files_are_refused(format, kept):
    data = wav(SPEECH, format=format)
    with pytest.raises(BadInput, match=r"cut\.wav: .*(truncated|damaged)"):
        decode_audio(data[: int(len(data) * kept)], "cut.wav")


@pytest.mark.parametrize(
    ("riff", "length"),
    [(0xFFFFFFFF, 0xFFFFFFFF), (0x7FFFF024, 0x7FFFF000), (0x7FFFFFFF, 0x7FFFFFFF), (36, 0), (0, 0)],
)
def test_a_wav_from_a_pipe_reads(riff, length):
    data = wav(SPEECH)
    piped = data[:4] + struct.pack("<I", riff) + data[8:40] + struct.pack("<I", length) + data[44:]
    np.testing.assert_allclose(decode_audio(piped, "x").mono(), SPEECH, atol=1e-4)


def test_a_flac_from_a_pipe_reads():
    data = bytearray(wav(SPEECH, format="FLAC"))
    data[22:42] = bytes(20)  # the sample count and the checksum
    np.testing.assert_allclose(decode_audio(bytes(data), "x").mono(), SPEECH, atol=1e-4)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (wav(np.zeros(0)), "no samples"),
        (wav(SPEECH)[:30], "truncated"),
        (b"just some words" * 20, "not audio"),
        (b"\0\0\0\x20ftypM4A " + bytes(99), "m4a"),
        (b"\x1a\x45\xdf\xa3" + bytes(99), "webm"),
        (wav(np.array([0, np.nan]), subtype="FLOAT"), "NaN"),
        (wav(np.array([0, 1e38]), subtype="FLOAT"), "absurdly large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(data, cause):
    with pytest.raises(BadInput, match=f"my/file.wav: .*{cause}"):
        decode_audio(data, "my/file.wav")


def test_a_small_file_that_decodes_past_the_limit():
    with pytest.raises(TooLarge, match="limit of 600 s"):
        decode_audio(wav(np.zeros(601 * 8000), 8000, "FLAC"), "x")
