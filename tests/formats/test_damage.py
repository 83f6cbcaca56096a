"""A case of each kind of fault that benchmarks/fuzzing/readers.py looks for and a reader once had."""

import io

import numpy as np
import pytest

from earmark.errors import BadInput
from earmark.formats.audio.decoding import decode_audio
from earmark.formats.corpus.ids import Pattern, without_system
from earmark.formats.ema.reader import decode_ema
from earmark.formats.model_files import ModelFile, decode_model_file
from earmark.formats.numbers import decode_array
from earmark.formats.ratings.columns import Layout
from earmark.formats.ratings.reader import read_ratings
from earmark.formats.ratings.splits import likely_splits
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import Row, parse_number
from earmark.formats.tracks.contours import decode_contour
from earmark.formats.tracks.labels import decode_events
from tests.support.oversized import workbook
from tests.support.sounds import wav

pytestmark = pytest.mark.filterwarnings("error")


def ratings(data, name):
    return read_ratings([File(name, data)], Layout())


def model(data, name):
    return decode_model_file(data, name, kind="inversion", version=1)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def needing_zip_version_25(data):
    at = data.index(b"PK\1\2") + 6
    return data[:at] + b"\xfa" + data[at + 1 :]


DAMAGED = [
    (decode_contour, "lf0", b"\x01\x00\x80\x7f", "not natural-log F0"),  # a signalling NaN
    (decode_contour, "f0", b"1e999 100\n" * 6, "'1e999' is not a number"),
    (decode_contour, "f0", b"9" * 5000 + b",5\n1,5", "is not a number"),
    (ratings, "csv", b"std,note\nx,y\n", "no column is plainly the rating"),
    (ratings, "xlsx", needing_zip_version_25(workbook()), "not a zip"),
    (model, "model", ModelFile("inversion", 1, {"notes": ["\ud800"]}, {}).encode(), "not an Earmark model"),
    (
        decode_audio,
        "wav",
        b"RIFF\0\0\0\0WAVE" + bytes(8 * 10_000) + wav([0.0])[12:],
        "before its audio starts",
    ),
]


@pytest.mark.parametrize(("read", "suffix", "data", "cause"), DAMAGED, ids=[case[3] for case in DAMAGED])
def test_damage_gives_a_clear_error(read, suffix, data, cause):
    with pytest.raises(BadInput, match=rf"^bad\.{suffix}.*{cause}"):
        read(data, f"bad.{suffix}")


def test_a_header_that_points_before_the_file():
    data = wav(np.zeros(99), format="AIFF")
    with pytest.raises(BadInput, match=r"bad\.aiff"):
        decode_audio(data[: data.index(b"SSND")] + b"xx", "bad.aiff")


@pytest.mark.parametrize(
    "array",
    [np.array(5.0), np.ones(3, ">f4"), np.asfortranarray(np.arange(6).reshape(2, 3)), np.ones((0, 2))],
)
def test_whole_arrays_are_read(array):
    np.testing.assert_array_equal(decode_array(npy(array)), array, strict=True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"}", b"("),
        (b"(3,), ", b"(03,),"),
        (b"(3,), }" + b" " * 15, b"(1000000000000000,), }"),
        (b"(3,)", b"(2,)"),
        (b"<f8", b"\\o8"),
        (b"v\0{", b"\x20\0{"),
        (b"v\0{", b"n\0{"),  # the values would start in the header's padding
    ],
)
def test_a_damaged_array_header(old, new):
    with pytest.raises(ValueError, match=r"not a plain array|more data follows"):
        decode_array(npy(np.ones(3)).replace(old, new))


def test_an_array_of_objects_is_not_unpickled():
    with pytest.raises(ValueError, match="not a plain array"):
        decode_array(npy(np.array([{}])))


def test_numbers_whose_powers_would_overflow_or_vanish():
    assert [parse_number(cell) for cell in ("1e30", "1e-29", "1e-200", "-1e200")] == [1e30, 1e-29, 0, None]
    with pytest.raises(BadInput, match=r"s\.csv, row 2: the mcd '1e200' .* limit of ±1e\+30"):
        Row("s.csv", 2, {"mcd": "1e200"}).number("mcd")


def test_long_runs_that_made_patterns_backtrack():
    run = 99_000
    assert parse_number("1" * run + "x") is None
    assert without_system("_" * run, "tts") == ""
    assert likely_splits([f"{system}{'_' * 900}x{n}" for system in "ab" for n in range(3)]) == []
    assert Pattern("{system}_{utterance}_{listener}.x").match("_" * run) is None
    assert len(decode_events((b"0 1 " + b"^" * 9000 + b"\n") * 50, "a.lab")) == 50
    with pytest.raises(BadInput, match="NumFrames"):
        decode_ema(b"EST_File Track\na b" + b" " * 60_000 + b"c\nEST_Header_End\n", "a.ema")
    with pytest.raises(BadInput, match="two frames"):
        decode_ema(b"time,tt_x," + b"_" * run + b"\n0,1,1\n", "a.csv")
