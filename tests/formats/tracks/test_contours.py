import numpy as np
import pytest

from earmark.errors import BadInput
from earmark.formats.tracks.contours import decode_contour

TIMES, F0 = [0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06], [100.5, 101, 102, 0, 104, 105, 106]
VOICED = [(time, f0) for time, f0 in zip(TIMES, F0, strict=True) if f0]
PRAAT = 'File type = "ooTextFile"\nObject class = "PitchTier"\n\n'
EST = "EST_File Track\nDataType ascii\nNumFrames 7\nBreaksPresent true\n{}\nEST_Header_End\n"


def lines(pattern, points=None):
    return "".join(pattern.format(*point) + "\n" for point in points or zip(TIMES, F0, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        lines("{} {}"),
        lines("{}\t{}", VOICED),
        "time,f0\n" + lines("{},{}").replace(",0\n", ",\n"),
        "```csv\ntime,f0\n" + lines("{},{}") + "```\n",
        lines("{} {}").replace(".", ","),
        lines("{}, {}").replace("\n", "\r\n"),
        "Speaker 1\n\nTime (s);F0 (Hz);\n" + lines("{};{};").replace(".", ",") + ";;\n",
        '"time","f0"\n' + lines('"{}","{}"').replace(".", ","),
        "file,time,f0,remark\n" + lines("u,{},{},fine"),
        "F0,energy,Time\n" + lines("{1},7,{0}"),
        ",time,f0\n" + lines("9,{},{}"),
        "Time_s   F0_Hz\n" + lines("{}   {}").replace("   0\n", "   --undefined--\n"),
        "time_ms,f0\n" + lines("{:.0f},{}", [(1000 * time, f0) for time, f0 in VOICED]),
        EST.format("NumChannels 1") + lines("{} 1 {}").replace("1 0\n", "0 -1\n"),
        EST.format("NumChannels 2\nChannel_0 prob_voice\nChannel_1 F0") + lines("{} 1 0.9 {}"),
        PRAAT + "0\n0.06\n6\n" + lines("{}\n{}", VOICED),
        PRAAT
        + "xmin = 0\nxmax = 0.06\npoints: size = 6\n"
        + lines("points [1]:\n number = {}\n value = {}", VOICED),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_contour_in_every_form(text, encoding):
    track = decode_contour(text.encode(encoding), "u.txt")
    assert (list(track.times), list(track.f0)) == (pytest.approx(TIMES), F0)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("u.f0", lines("{1}").encode()),
        ("u.csv", ("f0\n" + lines("{1}").replace(".", ",").replace("\n0\n", "\nNaN\n")).encode()),
        ("u.csv", ("f0\n" + lines("{1}").replace("\n0\n", '\n""\n')).encode()),
        ("u.csv", (",f0\n" + lines("{},{}", list(enumerate(F0)))).encode()),
        ("u.lf0", np.where(F0, np.log(np.maximum(F0, 1)), -1e10).astype("<f4").tobytes()),
    ],
)
def test_values_without_times(name, data):
    track = decode_contour(data, name)
    assert (track.times, list(track.f0)) == (None, pytest.approx(F0))


def test_a_stylised_pitch_tier_runs_straight_between_its_targets():
    track = decode_contour((PRAAT + "0 1 2 0.2 100 0.6 200").encode(), "u.PitchTier")
    assert np.interp([0, 0.3, 0.5, 1], track.times, track.f0) == pytest.approx([100, 125, 175, 200])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("He turned sharply.", "not an F0 contour"),
        ("0 100\n0.01 high\n", "row 2: 'high' is not a number"),
        ("time,f0\n#VALUE!,100\n0.01,100\n", "row 2: '#value!' is not a number"),
        ("time,f0\n", "not an F0 contour"),
        ("0.02 100\n0.01 100\n", "must rise"),
        ("4.7\n4.8\n", "4.7 is no F0"),
        ("0 1 100\n0.01 1 100\n", "3 columns"),
        ("100\n\n102\n", "row 2: an empty line"),
        ("100,120\n110,121\n", "one value or two"),
        (lines("{} 100", [(10 * n,) for n in range(9)]), "milliseconds"),
        ("0 100\n9000 100\n", "limit of 600 s"),
        (EST.format("NumChannels 1") + "0 1 100\n", "1 of 7 frames"),
        (EST.format("NumChannels 0") + lines("{}"), "pitch marks"),
        (PRAAT + "0 1 2 0.2 100 0.6", "truncated"),
        (PRAAT.replace("PitchTier", "Pitch 1"), "Down to PitchTier"),
    ],
)
def test_refusals_name_the_file_and_the_cause(text, cause):
    with pytest.raises(BadInput, match=f"^u.f0.*{cause}"):
        decode_contour(text.encode(), "u.f0")


def test_a_space_in_one_cell_does_not_split_a_table_of_tabs():
    track = decode_contour(b"time\tnote\tf0\n0\tfirst word\t100\n0.01\t\t110\n", "u.tsv")
    assert track.f0.tolist() == [100, 110]
