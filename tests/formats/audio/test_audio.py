import io
import struct

import numpy as np
import pytest
import soundfile

from earmark.errors import BadInput, TooLarge
from earmark.formats.audio.decoding import Audio, AudioStream, decode_audio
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


ID3V2 = b"ID3\4\0\0\0\0\2\1" + b"\xff\xfb\x90\0" * 64 + b"x"  # 257 bytes that look like frames
ID3V1 = b"TAG" + b"title".ljust(125, b" ")
APE = b"APETAGEX\xd0\7\0\0" + struct.pack("<I", 332) + b"v" * 348
LYRICS = b"LYRICSBEGIN" + b"la " * 100 + b"000311LYRICS200"
SENTENCES = [voice(seconds=1), voice((200, 150), 0.5), voice(seconds=1.5)]


def samples_of(data):
    return decode_audio(data, "x").mono()


def sized(data, length):
    return data[:40] + struct.pack("<I", length) + data[44:]


def without_xing(data):
    """At 16 kHz a frame has 576 samples, so 4.5 bytes for each kbit/s."""
    kbits = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)[data[2] >> 4]
    assert data[13:17] == b"Xing"
    return data[int(4.5 * kbits) :]


def stated_frames(mp3):
    return int.from_bytes(mp3[21:25])


@pytest.mark.parametrize("format", [*FORMATS, "CAF"])
@pytest.mark.parametrize("between", [b"", ID3V1 + ID3V2], ids=["nothing", "tags"])
def test_joined_files_read_as_their_parts_do(format, between):
    parts = [wav(sentence, format=format) for sentence in SENTENCES]
    expected = np.concatenate([soundfile.read(io.BytesIO(part), dtype="float32")[0] for part in parts])
    assert len(expected) == 48_000
    np.testing.assert_allclose(samples_of(between.join(parts)), expected, atol=1e-6)


@pytest.mark.parametrize("format", ["WAV", "OGG", "MP3"])
def test_line_breaks_and_zeros_after_a_part(format):
    assert len(samples_of((wav(SPEECH, format=format) + b"\r\n") * 2 + bytes(4000))) == 96_000


def test_chained_opus():
    assert len(samples_of(b"".join(wav(one, format="OGG", subtype="OPUS") for one in SENTENCES))) == 48_000


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("cut", [0, 1, 2])
def test_joined_files_with_a_cut_part_are_refused(format, cut):
    parts = [wav(sentence, format=format) for sentence in SENTENCES]
    parts[cut] = parts[cut][: int(len(parts[cut]) * 0.9)]
    with pytest.raises(BadInput, match=r"cut\.wav: .*truncated"):
        decode_audio(b"".join(parts), "cut.wav")


@pytest.mark.parametrize("other", [wav(SPEECH, 24_000), wav(np.zeros((99, 2)))], ids=["rate", "channels"])
def test_joined_parts_must_be_alike(other):
    with pytest.raises(BadInput, match="x: it is joined from parts that differ: 1-channel audio at 16000 Hz"):
        samples_of(wav(SPEECH) + other)


@pytest.mark.parametrize("format", ["WAV", "FLAC", "OGG", "MP3"])
@pytest.mark.parametrize("after", [ID3V1, APE, APE + LYRICS + ID3V1, ID3V2], ids=["v1", "ape", "all", "v2"])
def test_tags_are_no_audio(format, after):
    data = wav(SPEECH, format=format)
    np.testing.assert_array_equal(samples_of(ID3V2 + data + after), samples_of(data))


def test_an_mp3_of_variable_bitrate_without_a_length_header():
    data = wav(np.concatenate([np.random.default_rng(0).normal(0, 0.2, 2000), SPEECH / 99]), format="MP3")
    bare = without_xing(data)
    assert soundfile.info(io.BytesIO(bare)).frames < 40_000  # the decoder's own estimate
    samples = samples_of(bare)
    assert len(samples) == stated_frames(data) * 576
    delay = 576 + 529  # the encoder's and the decoder's
    np.testing.assert_allclose(samples[delay : delay + 50_000], samples_of(data), atol=1e-6)
    with pytest.raises(BadInput, match="ends within a frame"):
        samples_of(bare[:-5])


def test_an_mp3_whose_header_counts_only_its_first_part():
    first, second = (wav(sentence, format="MP3") for sentence in SENTENCES[:2])
    frames = stated_frames(first) + stated_frames(second)
    assert len(samples_of(first + without_xing(second))) == frames * 576


def test_an_mp3_cut_between_two_frames():
    data = wav(SPEECH, format="MP3")
    with pytest.raises(BadInput, match=r"\d+ of \d+ frames of audio are there"):
        samples_of(data[: data.rindex(data[:2])])


@pytest.mark.parametrize("length", [2_000_000_000, 0xFFFFFFFF, 0])
def test_streamed_wavs_are_joined_and_their_closing_tags_left_out(length):
    parts = [sized(wav(sentence), length) + b"LIST\4\0\0\0INFO" for sentence in SENTENCES]
    np.testing.assert_allclose(samples_of(b"".join(parts)), np.concatenate(SENTENCES), atol=1e-4)


def test_a_streamed_wav_that_ends_within_a_sample():
    with pytest.raises(BadInput, match="ends within a sample"):
        samples_of(sized(wav(SPEECH), 0xFFFFFFFF)[:-1])


def test_a_wav_whose_header_counts_only_its_first_chunk():
    data = sized(wav(SPEECH), 6000)
    with pytest.raises(BadInput, match="90000 bytes follow where its headers say that the audio ends"):
        samples_of(data)
    assert len(Audio.of(AudioStream(io.BytesIO(data), "x", whole=False)).samples) == 3000


def test_a_flac_whose_header_counts_too_few_samples():
    data = bytearray(wav(SPEECH, format="FLAC"))
    data[22:26] = (1000).to_bytes(4)
    assert len(samples_of(bytes(data))) == 48_000


@pytest.mark.parametrize("format", ["FLAC", "OGG", "MP3"])
def test_a_hole_in_the_middle_is_refused(format):
    data = wav(np.tile(SPEECH, 3), format=format)
    middle = len(data) // 2
    with pytest.raises(BadInput, match="truncated or damaged"):
        samples_of(data[:middle] + data[middle + 777 :])


def test_a_file_on_disk_comes_in_blocks(tmp_path):
    (path := tmp_path / "long.flac").write_bytes(wav(np.tile(SPEECH, 4), format="FLAC") * 2)
    with path.open("rb") as file:
        blocks = list(AudioStream(file, "x").blocks())
    assert max(map(len, blocks)) <= 2**17
    np.testing.assert_allclose(np.concatenate(blocks)[:, 0], np.tile(SPEECH, 8), atol=1e-4)


@pytest.mark.parametrize(
    ("part", "times", "limit"),
    [(wav(np.zeros(301_000), 1000), 2, "600 s"), (wav([0.0]), 10_001, "10,000 parts")],
    ids=["seconds", "parts"],
)
def test_limits_count_all_parts(part, times, limit):
    with pytest.raises(TooLarge, match=limit):
        samples_of(part * times)
