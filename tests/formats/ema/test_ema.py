import io

import numpy as np
import pytest
from scipy.io import savemat

from earmark.errors import BadInput, TooLarge
from earmark.formats.ema import matlab
from earmark.formats.ema.haskins import read_embedded_audio
from earmark.formats.ema.reader import decode_ema, read_ema
from tests.support.articulation import mocha_track

TIMES = np.arange(40) / 200
POSITIONS = np.column_stack([20 + 0.25 * np.arange(40), -10 - 0.5 * np.arange(40)])
NAMES = ("tt_x", "tt_y")
TRACK = mocha_track(TIMES, POSITIONS, NAMES)


def table(header="time,tt_x,tt_y", row="{t},{x},{y}", positions=POSITIONS):
    rows = [
        row.format(t=t, x=x, y=y, ms=1000 * t, x_cm=x / 10, i=i)
        for i, (t, (x, y)) in enumerate(zip(TIMES, positions, strict=True))
    ]
    return "\n".join([header, *rows])


def haskins(*members, **options):
    buffer = io.BytesIO()
    fields = [(field, "O") for field in ("NAME", "SRATE", "SIGNAL", "WORDS")]
    structs = np.array([(*member, {"LABEL": "sp"}) for member in members], fields)
    savemat(buffer, {"note": "no struct", "F01": structs}, **options)
    return buffer.getvalue()


SENSOR = ("TT", 200, np.insert(POSITIONS, [1, 2, 2, 2], 99, axis=1).astype(np.float32))
ASCII_TRACK = (
    "EST_File Track\r\nChannel_1 tt_y\r\nChannel_0 TT_X \r\nNumChannels 2\r\nDataType ascii\r\n"
    "NumFrames 40\r\nEST_Header_End\r" + table("", "{t} {x} {y}", 100 * POSITIONS)
)
SAME = {
    "little.ema": TRACK,
    "big.EMA": mocha_track(TIMES, POSITIONS, NAMES, big_endian=True),
    "coils.ema": mocha_track(
        TIMES, POSITIONS[:, [0, 1, 0, 0, 0, 1]], ("ui_x", "tt_y ", "****", "****", "tt_x", "bn_y")
    ),
    "ascii.ema": ASCII_TRACK.encode(),
    "plain.mat": haskins(("AUDIO", 16_000, np.zeros((3200, 1))), SENSOR),
    "packed.mat": haskins(SENSOR, do_compression=True),
    "plain.csv": table().encode(),
    "excel.csv": table("Take 1\n\nTime (s);TT x (mm);TT y (mm)", "{t};{x};{y}").replace(".", ",").encode(),
    "units.tsv": table("time_ms\tTTx [cm]\ttt.y", "{ms}\t{x_cm}\t{y}").encode("utf-16"),
    "spaces.txt": table("# t  tt_x  tt_y", " {t}  {x} {y}").encode(),
    "savetxt.tsv": table("# time tt_x tt_y", "{t}\t{x}\t{y}").encode(),
    "savetxt.csv": table("# time,tt_x,tt_y").encode(),
    "extras.csv": table(",time,tt_x,tt_y,phone,intensity", "{i},{t},{x},{y},a,60").encode(),
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_track(name, tmp_path):
    (tmp_path / name).write_bytes(SAME[name])
    ema = read_ema(tmp_path / name)
    assert ema.channels == NAMES
    np.testing.assert_allclose(ema.times, TIMES, atol=1e-7)
    np.testing.assert_allclose(ema.positions, POSITIONS, atol=1e-5)


def test_columns_that_name_no_coordinate_are_channels_if_no_others_are():
    ema = decode_ema(table("frame,time,LA,LP,phone", "{i},{t},{x},{y},a").encode(), "a.csv")
    assert ema.channels == ("la", "lp")


def test_gaps_up_to_50_ms_are_bridged_and_others_masked():
    holed = POSITIONS.copy()
    holed[5:15, 0] = holed[20:31, 1] = holed[0, 1] = np.nan
    expected = POSITIONS.copy()
    expected[20:31, 1] = expected[0, 1] = np.nan
    np.testing.assert_allclose(decode_ema(table(positions=holed).encode(), "a.csv").positions, expected)


def test_frames_flagged_absent_and_rows_left_out_are_masked():
    absent = (TIMES > 0.05) & (TIMES < 0.15)
    flagged = decode_ema(mocha_track(TIMES, POSITIONS, NAMES, present=~absent), "a.ema")
    assert (np.isnan(flagged.positions[:, 0]) == absent).all()
    left_out = decode_ema(mocha_track(TIMES[~absent], POSITIONS[~absent], NAMES), "a.ema")
    assert left_out.times[np.isnan(left_out.positions[:, 0])] == pytest.approx([0.1])


REFUSED = [
    ("a.ema", b"", "empty"),
    ("a.ema", TRACK[:-5], "truncated: it holds 158 values, not 160"),
    ("a.ema", TRACK[:40], "truncated"),
    ("a.ema", TRACK + TRACK, "longer than its header says"),
    ("a.ema", TRACK.replace(b"ByteOrder 01\n", b""), "ByteOrder"),
    ("a.ema", TRACK.replace(b"NumFrames 40", b"NumFrames -1"), "NumFrames"),
    ("a.ema", TRACK.replace(b"Channel_1 tt_y\n", b""), "Channel_1 no name"),
    ("a.ema", TRACK.replace(b"tt_y", b"tt_x"), "two channels are named tt_x"),
    ("a.ema", TRACK.replace(b"ByteOrder 01", b"ByteOrder 10"), "times"),
    ("a.ema", TRACK.replace(b"tt_", b"ui_"), "no channel of an articulator"),
    ("a.ema", b"RIFF....WAVE", "not a MOCHA track"),
    ("a.ema", mocha_track(TIMES, POSITIONS / 100, NAMES), "implausible units"),
    ("a.ema", mocha_track(TIMES, POSITIONS * np.nan, NAMES), "every position is missing"),
    ("a.csv", table(positions=POSITIONS / 10), "implausible units"),
    ("a.csv", table(positions=POSITIONS * 100), "implausible units"),
    ("a.csv", table(row="{ms},{x},{y}"), "time_ms"),
    ("a.csv", table(row="0.1,{x},{y}"), "must rise"),
    ("a.csv", table(row="{t},{x},({x})"), r"row 2: the tt_y '\(20.0\)' is not a number"),
    ("a.csv", table("time,tt_x,TTx"), "tt_x and TTx both give tt_x"),
    ("a.csv", table("a,b,c"), "no header row"),
    ("a.csv", "time,tt_x", "fewer than two frames"),
    ("a.mat", haskins(SENSOR)[:-30], "truncated"),
    ("a.mat", haskins(SENSOR, do_compression=True)[:-30], "truncated"),
    ("a.mat", b"MATLAB 7.3 MAT-file", "-v7"),
    ("a.mat", haskins(), "not in the Haskins layout"),
    ("a.mat", haskins(SENSOR, ("UL", 100, SENSOR[2])), "differ in rate or length"),
    ("a.mat", haskins(SENSOR, SENSOR), "two sensors are named TT"),
    ("a.mat", haskins(("TT", 0, SENSOR[2])), "not a sample rate"),
]


@pytest.mark.parametrize(("name", "data", "cause"), REFUSED, ids=[cause for *_, cause in REFUSED])
def test_a_refusal_names_the_file_and_the_cause(name, data, cause):
    with pytest.raises(BadInput, match=f"^{name}.*{cause}"):
        decode_ema(data.encode() if isinstance(data, str) else data, name)


@pytest.mark.parametrize("name", ["little.ema", "plain.mat", "packed.mat"])
def test_damage_is_read_or_refused_and_never_crashes(name):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(200):
        damaged = np.frombuffer(SAME[name], np.uint8).copy()
        damaged[rng.integers(min(600, len(damaged)), size=3)] = rng.integers(256, size=3)
        try:
            assert not np.isinf(decode_ema(damaged.tobytes(), name).positions).any()
        except BadInput as error:
            refused += str(error).startswith(name)
    assert refused > 50


def test_a_matlab_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(matlab, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(TooLarge, match="limit of 1 MB"):
        decode_ema(haskins(("TT", 200, np.zeros((30_000, 6))), do_compression=True), "a.mat")


def test_a_haskins_file_holds_its_own_audio():
    tone = 0.5 * np.sin(np.arange(3200) / 5)
    audio = read_embedded_audio(haskins(("AUDIO", 16_000, tone[:, None]), SENSOR), "a.mat")
    assert audio.rate == 16_000
    np.testing.assert_allclose(audio.mono(), tone, atol=1e-6)
    with pytest.raises(BadInput, match=r"a\.mat: holds no AUDIO"):
        read_embedded_audio(haskins(SENSOR), "a.mat")


@pytest.mark.parametrize("ending", ["\r\n", "\r", "  \n"])
def test_a_text_track_as_an_editor_saves_it(ending):
    header = "EST_File Track\nDataType ascii\nNumFrames 2\nNumChannels 1\nChannel_0 tt_x\nEST_Header_End\n"
    ema = decode_ema((header + "0 100\n0.01 900\n").replace("\n", ending).encode("utf-8-sig"), "u.ema")
    assert (ema.channels, ema.positions.tolist()) == (("tt_x",), [[1], [9]])
