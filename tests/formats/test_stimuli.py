import io

import pytest

from earmark.errors import BadInput
from earmark.formats.stimuli import find_in_folder, find_in_upload
from tests.support.sounds import write_folder, zipped


def names_in(data):
    return [(file.system, file.utterance) for file in find_in_upload(io.BytesIO(data), "a.zip", None).files]


def test_ordinary_clutter(tmp_path):
    paths = [
        "x/y/tts/u10.WAV",
        "x/y/tts/u2.flac",
        "x/y/cafe\u0301/好.wav",
        "x/y/tts/.hidden.wav",
        "x/README.txt",
    ]
    files = dict.fromkeys([*paths, "__MACOSX/x/y/tts/._u2.flac", "x/.DS_Store"], b"")
    expected = [("café", "好"), ("tts", "u2"), ("tts", "u10")]
    assert names_in(zipped(files)) == expected
    found = find_in_folder(write_folder(tmp_path / "in", files))
    assert [(file.system, file.utterance) for file in found.files] == expected
    assert found.ignored == ["in/x/README.txt"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_that_the_zip_does_not_mark_as_utf8(encoding):
    raw = "für".encode(encoding)
    stand_in = b"Q" * len(raw)
    assert names_in(zipped({f"{stand_in.decode()}/u.wav": b""}).replace(stand_in, raw)) == [("für", "u")]


def test_backslashes():
    assert names_in(zipped({"all\\tts\\u.wav": b""})) == [("tts", "u")]


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["../tts/u.wav"], "leaves"),
        (["/tts/u.wav"], "leaves"),
        (["C:\\tts\\u.wav"], "leaves"),
        (["tts/u.wav", "a\\..\\..\\notes.txt"], "leaves"),
        (["tts/u.wav", "tts/u.flac"], "two files with one name, tts/u"),
        (["a/anna/u1.wav", "b/anna/u2.wav"], "two folders for one system"),
        (["u.wav"], "not in a system's folder"),
        (["all/stray.wav", "all/tts/u.wav"], "stray.wav: not in a system's folder"),
        (["tts/notes.txt"], "no audio files"),
    ],
)
def test_refused_layouts(paths, cause):
    with pytest.raises(BadInput, match=cause):
        names_in(zipped(dict.fromkeys(paths, b"")))


def test_a_folder_that_links_to_itself_is_read_once(tmp_path):
    write_folder(tmp_path, {"tts/u.wav": b""})
    (tmp_path / "tts/loop").symlink_to(tmp_path)
    assert len(find_in_folder(tmp_path).files) == 1
