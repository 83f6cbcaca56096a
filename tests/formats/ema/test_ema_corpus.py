from pathlib import PurePosixPath

import pytest

from earmark.errors import BadInput, TooLarge
from earmark.formats.corpus.sources import Entry
from earmark.formats.ema.corpus import pair_files, sentences_of


def unread(names, size=1):
    return [Entry(PurePosixPath(name), size, pytest.fail) for name in names.split()]


def test_files_pair_by_stem_and_the_rest_are_listed():
    names = "wav/a.wav ema/a.EMA a.lab a.txt wav/b.flac ema/b.csv b.lab wav/c.wav c.txt ema/d.ema ema/e.mat"
    corpus = pair_files(unread(names))
    assert {stem: (p.audio and p.audio.path.name, p.ema.path.name) for stem, p in corpus.pairs.items()} == {
        "a": ("a.wav", "a.EMA"),
        "b": ("b.flac", "b.csv"),
        "e": (None, "e.mat"),
    }
    assert corpus.notes == [
        "Left out, with no EMA file of the same stem: c.wav.",
        "Left out, with no audio file of the same stem: d.ema.",
        "Other files, not read: 2 .lab, 2 .txt.",
    ]


def test_several_folders_are_named():
    assert pair_files(unread("f/f1.wav f/f1.ema m/m1.wav m/m1.ema")).notes == [
        "Took these folders as one speaker's: f, m."
    ]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("a.wav a_ema.ema", "1 audio files such as a.wav and 1 EMA files such as a_ema.ema"),
        ("", "no audio files and no EMA files"),
        ("f/a.wav f/a.ema m/a.wav m/a.ema", "f/a.wav and m/a.wav: two files with one name"),
    ],
)
def test_a_corpus_that_does_not_pair_is_refused(names, cause):
    with pytest.raises(BadInput, match=cause):
        pair_files(unread(names))


def test_limits_are_checked_before_reading():
    with pytest.raises(TooLarge, match=r"a\.ema: larger than the limit"):
        pair_files(unread("a.wav a.ema", size=100 * 2**20))
    with pytest.raises(TooLarge, match="limit of 8 GB"):
        pair_files(unread(" ".join(f"{n}.wav {n}.ema" for n in range(100)), size=50 * 2**20))


@pytest.mark.parametrize(
    ("stems", "pattern", "sentences"),
    [
        ("IA01 NE01 IA02 NE02 NE3", None, "1 1 2 2 3"),
        ("fsew0_001 fsew0_002 fsew0_003 palate", None, "1 2 3 palate"),
        ("F01_B01_S01_R01_N F01_B01_S01_R02_N F01_B01_S02_R01_N F01_B01_S03_R01_F", None, "1 1 2 3"),
        ("s1_take1 s2_take2 s3_take3 s1_take4", None, "1 2 3 1"),
        ("north wind sun", None, "north wind sun"),
        ("sun_1 sun_2 wind_1", "[a-z]+", "sun sun wind"),
        ("a_sun b_sun", "_(.+)", "sun sun"),
    ],
)
def test_which_part_of_a_name_is_the_sentence(stems, pattern, sentences):
    assert list(sentences_of(stems.split(), pattern)[0].values()) == sentences.split()


@pytest.mark.parametrize(("pattern", "cause"), [("(", "not a regular expression"), (r"\d*$", "name north")])
def test_a_bad_pattern_is_refused(pattern, cause):
    with pytest.raises(BadInput, match=cause):
        sentences_of(["s1", "north"], pattern)
