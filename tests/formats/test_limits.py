"""Each limit of docs/reference/limits.md on files. A limit that is costly to reach is lowered first."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from earmark.errors import BadInput, TooLarge
from earmark.formats import archives, model_files
from earmark.formats.audio import decoding
from earmark.formats.corpus.reader import read_corpus
from earmark.formats.corpus.sources import OnDisk, Uploaded, upload_entries
from earmark.formats.ema import corpus, matlab
from earmark.formats.ema.reader import decode_ema
from earmark.formats.ratings.columns import Layout
from earmark.formats.ratings.reader import read_ratings
from earmark.formats.ratings.scores import read_scores
from earmark.formats.tables import workbooks
from earmark.formats.tables.sheets import File
from earmark.formats.tracks import contours
from earmark.formats.tracks.cepstra import read_cepstra
from earmark.formats.tracks.labels import decode_events, read_events
from tests.support.articulation import as_entries, mocha_track
from tests.support.oversized import repeated_entry, replaced_within, stating_size, workbook
from tests.support.sounds import wav, write_folder, zipped

HEADER = b"listener,system,rating\n"


def ratings(data, name):
    return read_ratings([File(name, data)], Layout())


def scores(data, name):
    return read_scores(File(name, data))


def entries(data, name):
    return upload_entries(io.BytesIO(data), name)


def clips(data, name):
    return read_corpus(Uploaded(io.BytesIO(data), name))


def model(data, name):
    return model_files.decode_model_file(data, name, kind="inversion", version=1)


def columns(count):
    return b"listener" + b"".join(b",s%d" % n for n in range(count)) + b"\n"


# The reader, the file's suffix, what makes the file, and the limit that the message states.
PAST = [
    (entries, "zip", lambda: repeated_entry(700_000, stated=1), "32 MB"),
    (entries, "zip", lambda: zipped({"x" * 1025: b""}), "1,024 characters"),
    (entries, "zip", lambda: zipped({"x/" * 33 + "u.wav": b""}), "1,024 characters or 32 folders"),
    (decoding.decode_audio, "ogg", lambda: wav(np.zeros(601_000), 1000, "OGG"), "600 s"),
    (decode_events, "lab", lambda: b"0 1 " + b"a" * 10_000, "10,000 characters"),
    (decode_events, "lab", lambda: b"0 1 a" + b"\n" * 500_001, "500,000 lines"),
    (contours.decode_contour, "f0", lambda: b"1" * 10_001, "10,000 characters"),
    (contours.decode_contour, "f0", lambda: b"100" + b"\n" * 2_000_001, "2,000,000 lines"),
    (contours.decode_contour, "f0", lambda: b"0 100\n601 100", "600 s"),
    (decode_ema, "ema", lambda: b"EST_File Track\n" + b"a b\n" * 20_000, "64 kB"),
    (decode_ema, "ema", lambda: mocha_track([0, 1], np.ones((2, 65)), [f"c{n}" for n in range(65)]), "64"),
    (ratings, "csv", lambda: HEADER + b"\n" * 1_000_001, "1,000,000 rows"),
    (ratings, "csv", lambda: HEADER[:-1] + b"\r" * 1_000_002, "1,000,000 rows"),
    (ratings, "csv", lambda: columns(16_384), "16,384 columns"),
    (ratings, "csv", lambda: columns(1000) + b"a,1\n" * 30_000, "30,000,000 cells"),
    (ratings, "csv", lambda: HEADER + b"a," * 500_001, "1,000,000 characters"),
    (ratings, "csv", lambda: HEADER + b"a" * 100_001, "100,000 characters"),
    (ratings, "csv", lambda: HEADER + b"a,b,1\n" * 60 + b"a" * 100_001, "100,000 characters"),
    (ratings, "csv", lambda: HEADER + b'"' + b"a,b,1\n" * 30_000, "100,000 characters"),
    (ratings, "xlsx", lambda: workbook(A1000002=1), "1,000,000 rows"),
    (ratings, "xlsx", lambda: stating_size(workbook(), 201 * 2**20), "200 MB"),
    (
        ratings,
        "xlsx",
        lambda: replaced_within(workbook(A3="QQ"), b"QQ", b"Q" * 100_001),
        "100,000 characters",
    ),
    (scores, "jsonl", lambda: json.dumps(dict.fromkeys(range(16_385), 1)).encode(), "16,384 columns"),
    (scores, "jsonl", lambda: json.dumps({"key": "a" * 100_001}).encode(), "100,000 characters"),
    (model, "model", lambda: stating_size(zipped({"model.json": b"{}"}), 513 * 2**20), "512 MB"),
]


@pytest.mark.parametrize(("read", "suffix", "make", "limit"), PAST)
def test_a_file_past_a_limit_is_refused_by_name(read, suffix, make, limit):
    with pytest.raises(TooLarge, match=rf"^big\.{suffix}.*limit of {limit}"):
        read(make(), f"big.{suffix}")


@pytest.mark.parametrize(
    ("read", "megabytes"),
    [(decoding.read_audio, 512), (read_events, 16), (contours.read_contour, 32), (File.read, 200)],
)
def test_a_file_is_refused_by_its_size(tmp_path, read, megabytes):
    (path := tmp_path / "big").touch()
    os.truncate(path, megabytes * 2**20 + 1)
    with pytest.raises(TooLarge, match=f"big: larger than the limit of {megabytes} MB"):
        read(path)


def test_a_file_without_end():
    with pytest.raises(TooLarge, match="limit of 16 MB"):
        read_events(Path("/dev/zero"))


@pytest.mark.parametrize(("count", "stated"), [(4, 4), (4, 1), (1, 4)])
def test_a_zips_entries_count_whatever_it_states(monkeypatch, count, stated):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 3)
    with pytest.raises(TooLarge, match="limit of 3 files and folders"):
        entries(repeated_entry(count, stated=stated), "a.zip")


def test_a_folders_entries_count_though_ignored(monkeypatch, tmp_path):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 3)
    write_folder(tmp_path, dict.fromkeys(["tts/u.wav", "tts/.hidden", "tts/notes.txt"], b""))
    with pytest.raises(TooLarge, match="limit of 3 files and folders"):
        read_corpus(OnDisk(), str(tmp_path))
    with pytest.raises(TooLarge, match="limit of 3 files and folders"), corpus.corpus_entries(tmp_path):
        pass


def test_members_that_share_their_bytes():
    with pytest.raises(BadInput, match=r"a\.zip: .* overlap"):
        entries(repeated_entry(2), "a.zip")


def test_a_member_larger_than_it_states():
    (entry,) = entries(stating_size(zipped({"tts/u.wav": bytes(2**20)}), 10), "a.zip")
    with pytest.raises(BadInput, match=r"tts/u\.wav: damaged inside the zip"):
        entry.read()


def test_a_name_of_200_characters_is_the_longest():
    assert len(clips(zipped({f"tts/{'u' * 200}.wav": b""}), "a.zip").files) == 1
    with pytest.raises(BadInput, match="1-200 printable characters"):
        clips(zipped({f"tts/{'u' * 201}.wav": b""}), "a.zip")


def test_many_channels_shorten_the_longest_clip(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_SAMPLES", 16_000)
    with pytest.raises(TooLarge, match="limit of 2 s"):
        decoding.decode_audio(wav(np.zeros((2001, 8)), 1000), "x")


def test_a_table_of_the_most_columns_is_read():
    assert len(ratings(columns(16_383) + b"a" + b",3" * 16_383, "wide.csv").rows) == 16_383


def test_a_workbook_that_would_take_gigabytes():
    with pytest.raises(BadInput, match=r"far\.xlsx: .*limit of 2048 MB of memory"):
        ratings(workbook(CU1000000=1), "far.xlsx")


def test_a_workbook_that_takes_too_long(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_SECONDS", 0)
    with pytest.raises(TooLarge, match=r"slow\.xlsx: .*limit of 0 s"):
        ratings(workbook(), "slow.xlsx")


def test_the_numbers_of_a_matlab_file(monkeypatch):
    monkeypatch.setattr(matlab, "MAX_VALUES", 99)
    savemat(file := io.BytesIO(), {"s": {"a": np.zeros(50, "i1"), "b": np.zeros(50, "i1")}})
    with pytest.raises(TooLarge, match="limit of 99 numbers"):
        decode_ema(file.getvalue(), "a.mat")


def test_a_models_description(monkeypatch):
    monkeypatch.setattr(model_files, "MAX_ABOUT_BYTES", 9)
    with pytest.raises(TooLarge, match="model's description"):
        model(model_files.ModelFile("inversion", 1, {}, {}).encode(), "a.model")


@pytest.mark.parametrize("limit", ["MAX_PAIRS", "MAX_CORPUS_BYTES"])
def test_a_corpus(monkeypatch, limit):
    monkeypatch.setattr(corpus, limit, 1)
    with pytest.raises(TooLarge, match="limit"):
        corpus.pair_files(as_entries(dict.fromkeys(["a.wav", "a.ema", "b.wav", "b.ema"], b"x")))


def test_the_frames_of_cepstra(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((120_001, 2), np.float32))
    with pytest.raises(TooLarge, match="limit of 120,000 frames"):
        read_cepstra(tmp_path / "a.npy", width=None)
