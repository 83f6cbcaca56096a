from dataclasses import astuple

import pytest

from earmark.errors import BadInput
from earmark.formats.tracks.labels import decode_events

SPANS = [(0, 0.2, "sil"), (0.2, 0.5, "a"), (0.5, 0.6, "c"), (0.6, 0.9, "afb"), (0.9, 1, "")]
GRID = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n{}\n'
INTERVALS = '"IntervalTier"\n"words"\n0\n1\n5\n' + "".join('{}\n{}\n"{}"\n'.format(*span) for span in SPANS)
POINTS = '"TextTier"\n"Tones"\n0\n1\n2\n0.3\n"H*"\n0.8\n"L-L%"\n'


def read(text, encoding="utf-8", **options):
    return [astuple(event) for event in decode_events(text.encode(encoding), "u.lab", **options)]


@pytest.mark.parametrize(
    "text",
    [
        "separator ;\nnfields 1\n#\n" + "".join(f"\t{end} 26 {label} ; score 3\n" for _, end, label in SPANS),
        "#\n0.1 26 phrase_start\n0.35 26 a ; tilt.dur 0.3 ; tilt.tilt 0 ;\n"
        "0.6 26 afb ; tilt.dur 0.3 ; tilt.tilt -1 ;",
        "".join(f"{start * 1e7:.0f} {end * 1e7:.0f} {label} -3.2\r\n" for start, end, label in SPANS[:4]),
        "".join(f"{start}\t{end}\t{label}\n\n" for start, end, label in SPANS).replace(".", ","),
        "0 2000000 x^x-pau+a=x/A:0[2]\n2000000 3000000 x^x-a+x=x/A:0[2]\n3000000 5000000 x^x-a+x=x/A:0[3]\n"
        "6000000 9000000 x^a-afb+x=x/A:0[2]",
        GRID.format(1) + INTERVALS,
        "start,end,label\n" + "".join(f"{start},{end},{label}\n" for start, end, label in SPANS) + ",,\n",
        "# by hand\n" + "".join(f"{start};{end};{label}\n" for start, end, label in SPANS).replace(".", ","),
        "".join(f'"{start}","{end}","{label}"\n' for start, end, label in SPANS).replace(".", ","),
        "".join(f'{start} {end} "{label}"\n\\\t80\t400\n' for start, end, label in SPANS),
    ],
    ids=[
        "xlabel",
        "tilt",
        "htk",
        "audacity",
        "hts states",
        "textgrid",
        "csv",
        "semicolons",
        "quoted",
        "quoted labels",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_two_events_in_every_form(text, encoding):
    assert read(text, encoding) == [pytest.approx(SPANS[1]), pytest.approx(SPANS[3])]


def test_tobi_tones_are_points():
    tones = [(0.3, 0.3, "H*"), (0.8, 0.8, "L-L%")]
    assert read("type 0\n#\n0.3 115 H*\n0.32 115 HiF0\n0.8 115 L-L%\n") == tones
    assert read(GRID.format(2) + INTERVALS + POINTS) == tones
    old_long_form = POINTS.replace("0.3\n", "points [1]: ! 7 words\n time = 3e-1\n mark = ")
    assert read(GRID.format(1) + old_long_form) == tones
    assert read(GRID.format(2) + INTERVALS + POINTS, tier="WORDS") == [SPANS[1], SPANS[3]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "empty"),
        ("start,duration,label\n0.2,0.3,a\n", "line 1: expected a start time"),
        ("0,2,0,5,a\n", "line 1: expected a start time"),
        ("0.2,,0.5\n", "line 1: expected a start time"),
        ("# only a comment\n", "holds no labels"),
        ("x^x-sil+k=o/A:xx\n", "line 1: expected a start time"),
        ("#\n0.5 26 a\n0.3 26 a\n", "from 0.5 to 0.3 s"),
        ("#\n0.5 a\n", "line 2: expected a time, a colour"),
        ("#\n1.12 76 4\n1.5 76 3-\n", "break indices"),
        ("0 3050 h#\n3050 4559 sh\n", "neither seconds nor"),
        ('#!MLF!#\n"*/u.lab"\n', "master label file"),
        (GRID.format(2) + INTERVALS + POINTS.replace("Tones", "misc"), "--tier; it has 'words', 'misc'"),
        (GRID.format(1) + INTERVALS[:-12], "truncated"),
    ],
)
def test_refusals_name_the_file_and_the_cause(text, cause):
    with pytest.raises(BadInput, match=f"^u.lab.*{cause}"):
        read(text)
