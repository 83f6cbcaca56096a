"""The static page of audio samples."""

import io
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from earmark.cli.main import app
from earmark.errors import BadInput
from tests.support.sounds import corpus, voice, wav, write_folder, zipped


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def samples(tmp_path):
    """Writes the files under audio/, runs the command, and gives the page."""

    def run(files, *options, audio=("audio",), out="site"):
        write_folder(tmp_path / "audio", files)
        result = CliRunner().invoke(app, ["samples", *audio, "--out", out, *options], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return (tmp_path / result.stdout.strip()).read_text(encoding="utf-8")

    return run


def columns(page):
    return [unescape(name) for name in re.findall(r'<th scope="col">(?:<bdi>)?([^<]*)', page)]


def players(page):
    """The address of each, by its label."""
    found = re.findall(r'<audio controls preload="none" src="([^"]+)" aria-label="([^"]+)"', page)
    return {unescape(label): address for address, label in found}


def shown(page):
    return list(dict.fromkeys(label.rpartition(": ")[2] for label in players(page)))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_cell_plays_its_own_clip_unchanged(samples, tmp_path):
    table = "utterance,text,speaker,prompt\nutt0,Hello.,ann,prompts/a.wav\nutt1,Bye.,ann,prompts/a.wav\n"
    files = corpus(utterances=2) | {"prompts/a.wav": wav(voice()), "utterances.csv": table.encode()}
    del files["beta/utt1.wav"]
    page = samples(files, audio=[str(tmp_path / "audio")])
    assert columns(page) == ["Prompt", "reference", "alpha", "beta"]
    assert len(players(page)) == 7 and page.count("No clip") == 1
    for label, address in players(page).items():
        source = "prompts/a" if label.startswith("Prompt") else label.replace(": ", "/")
        played, given = soundfile.read(f"site/{address}"), soundfile.read(f"audio/{source}.wav")
        assert played[1] == given[1] and np.array_equal(played[0], given[0])
    assert "Hello." in page and "Every utterance is shown." in page
    assert len(contents(tmp_path / "site")) == 7  # the page, five clips and one prompt
    assert not re.search(rf"<script|https?:|prompts/|{re.escape(tmp_path.name)}", page)


def test_systems_that_are_given_one_by_one_keep_their_order_and_a_zip_is_read(samples, tmp_path):
    page = samples(
        corpus(utterances=1),
        "--reference",
        "real",
        audio=["ours=audio/beta", "audio/alpha", "real=audio/reference"],
    )
    assert columns(page) == ["real", "ours", "alpha"]
    (tmp_path / "a.zip").write_bytes(zipped(corpus(utterances=1)))
    assert columns(samples({}, "--reference", "beta", audio=["a.zip"])) == ["beta", "alpha", "reference"]


def test_users_text_stays_text(samples):
    table = 'utterance,text,speaker,language\n"a&""b",<script>{{ 1 }}</script>,<i>,"x""><u>"\n'
    files = {'<b>#?%/a&"b.wav': wav(voice()), "utterances.csv": table.encode()}
    page = samples(files, "--title", "</title><s>")
    assert not re.search("<(script|i|u|b|s)>", page)
    assert list(players(page)) == ['<b>#?%: a&"b'] and "<script>{{ 1 }}</script>" in unescape(page)


def test_the_draw_follows_the_seed_and_the_page_says_so(samples):
    page = samples(corpus(["a"], 12, 0.1), "--count", "3")
    # The lowest SHA-256 of "0:utt0" to "0:utt11", by sha256sum.
    assert shown(page) == ["utt1", "utt5", "utt8"]
    assert "The samples are 3 of 12 utterances, drawn at random (seed 0)." in page
    page = samples({}, "--count", "3", "--seed", "7")
    assert shown(page) == ["utt6", "utt8", "utt10"] and "(seed 7)" in page
    assert len(shown(samples({}))) == 10


@pytest.mark.parametrize(
    ("count", "sentence"),
    [
        (1, "1 of 6 utterances, drawn at random (seed 0) from the 2 that the most systems have."),
        (2, "2 of 6 utterances: those that the most systems have."),
        (3, "the 2 that the most systems have, and 1 drawn at random (seed 0) from the next 4."),
    ],
)
def test_the_fullest_rows_come_first(samples, count, sentence):
    files = corpus(["a"], 5, 0.1) | corpus(["b"], 2, 0.1) | {"c/other.wav": wav(voice())}
    page = samples(files, "--count", str(count))
    assert sentence in page and len({"utt0", "utt1"} & {*shown(page)}) == min(count, 2)


def test_named_utterances_are_the_authors_choice(samples):
    page = samples(
        corpus(["a"], 3, 0.1) | {"a/x,y.wav": wav(voice()), "b/utt1.wav": wav(voice())},
        "--pick",
        "utt2, utt0",
        "--pick",
        "x,y",
    )
    assert shown(page) == ["utt2", "utt0", "x,y"] and "random" not in page
    assert (
        "The authors chose the samples: 3 of 4 utterances. There is no clip of these utterances from b."
        in page
    )
    assert columns(page) == ["a"]


def test_any_format_becomes_flac_that_browsers_play(samples):
    tone, tagged = voice(seconds=0.25), io.BytesIO()
    with soundfile.SoundFile(tagged, "w", 16_000, 1, format="FLAC") as file:
        file.comment = "/home/ann/secret"
        file.write(tone)
    files = {
        "s/sphere.sph": wav(tone, format="NIST"),
        "s/slow.aiff": wav(tone, 4_000, "AIFF"),
        "s/fast.wav": wav(tone, 384_000),
        "s/speck.wav": wav(tone[2000:2001], 384_000),
        "s/six.wav": wav(np.tile(tone[:, None], 6)),
        "s/stereo.ogg": wav(np.tile(tone[:, None], 2), format="OGG"),
        "s/huge.wav": wav(tone * 32_768, subtype="FLOAT"),
        "s/tagged.flac": tagged.getvalue(),
    }
    clips = {label[3:]: f"site/{address}" for label, address in players(samples(files)).items()}
    found = {name: soundfile.info(path) for name, path in clips.items()}
    assert {name: (info.format, info.samplerate, info.channels) for name, info in found.items()} == {
        **dict.fromkeys(["sphere", "six", "huge", "tagged"], ("FLAC", 16_000, 1)),
        **dict.fromkeys(["fast", "speck"], ("FLAC", 96_000, 1)),
        "slow": ("FLAC", 8_000, 1),
        "stereo": ("FLAC", 16_000, 2),
    }
    assert found["slow"].duration == 1
    assert soundfile.read(clips["huge"])[0] == pytest.approx(tone / 0.3, abs=1e-6)

    assert b"secret" in tagged.getvalue() and b"secret" not in Path(clips["tagged"]).read_bytes()


def test_a_second_run_removes_its_old_clips_and_none_of_the_users_files(samples, tmp_path):
    own = {"CNAME": b"x", "clips/mine.flac": b"y", f"clips/{'0' * 20}.flac": b"z"}
    site = write_folder(tmp_path / "site", own)
    first = samples(corpus(), "--pick", "utt0")
    (site / "index.html").write_bytes(first.replace("\n", "\r\n").encode())  # as Git checks it out on Windows
    second = samples({}, "--pick", "utt1")
    assert contents(site).keys() == {*own, "index.html", *players(second).values()}
    (site / "index.html").unlink()
    assert samples({}, "--pick", "utt0") == first
    assert contents(site).keys() == {*own, "index.html", *players(first).values()}
    assert own.items() < contents(site).items()


@pytest.mark.parametrize(
    ("path", "change", "cause"),
    [
        ("site/index.html", lambda old: b"<h1>My paper</h1>", "index.html: .* did not write it"),
        ("site/index.html", lambda old: old.replace(b"Audio samples", b"Ours"), "edited since"),
        ("site/index.html", lambda old: old + b"<p>More</p>", "edited since"),
        ("site/clips/*", lambda old: old + b"\0", r"\.flac: .* edited since"),
        ("audio/beta/utt2.wav", lambda old: old[:999], "beta/utt2.wav: .*truncated"),
    ],
)
def test_a_run_that_cannot_finish_changes_nothing(samples, tmp_path, path, change, cause):
    samples(corpus(), "--pick", "utt0")
    changed = min(tmp_path.glob(path))
    changed.write_bytes(change(changed.read_bytes()))
    before = contents(tmp_path)
    with pytest.raises(BadInput, match=cause):
        samples({})
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "out", "cause"),
    [
        ("--pick utt9", "site", "no utterance 'utt9'; choose from utt0"),
        ("--pick utt0 --seed 0", "site", "leave out --count and --seed"),
        ("--reference real", "site", "no such system; choose from alpha, beta, reference"),
        ("", "audio/site", "would lie in audio"),
        ("", "file", "file: not a folder"),
        ("", "linked", "clips: a link"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(samples, tmp_path, options, out, cause):
    write_folder(tmp_path, {"file": b"mine", "linked/x": b"", "elsewhere/x": b""})
    (tmp_path / "linked/clips").symlink_to(tmp_path / "elsewhere")
    write_folder(tmp_path / "audio", corpus(utterances=1))
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(BadInput, match=cause):
        samples({}, *options.split(), out=out)
    assert sorted(tmp_path.rglob("*")) == before
