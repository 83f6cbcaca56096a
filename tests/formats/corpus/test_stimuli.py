import io

import pytest

from earmark.errors import BadInput
from earmark.formats.corpus.layouts import system_names
from earmark.formats.corpus.stimuli import find_in_folder, find_in_upload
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
        (["a/anna/u1.wav", "b/anna/u2.wav"], "a/anna/u1.wav lies in a folder within a folder"),
        (["caf\u00e9/u1.wav", "cafe\u0301/u2.wav"], "two folders for one system"),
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


@pytest.mark.parametrize(
    ("paths", "way_out"),
    [
        ("all/alder/wav/u1 all/birch/wav/u1", "alder/u1"),
        ("all/alder/wav/u1 all/reference/u1", "alder/u1"),
        ("alder/wav/u1", "alder/u1"),
        ("alder/anna/u1 alder/ben/u1 birch/anna/u1 birch/ben/u1", "alder/anna_u1"),
        ("alder/anna/a1 alder/ben/b1 birch/anna/a1 birch/ben/b1", "alder/anna_a1"),
        ("alder/anna/a1 birch/ben/b1", "alder/a1"),
        ("alder/spk1/a1 alder/spk2/b1", "alder/spk1_a1"),
    ],
)
def test_a_folder_inside_a_systems_folder_is_no_system(tmp_path, paths, way_out):
    files = dict.fromkeys((f"{path}.wav" for path in paths.split()), b"")
    for find in (lambda: names_in(zipped(files)), lambda: find_in_folder(write_folder(tmp_path, files))):
        with pytest.raises(BadInput, match=f"If alder is the system, .* as {way_out}.wav"):
            find()


def test_systems_may_be_called_like_inner_folders():
    for systems in (["mp3", "wav"], ["spk1", "spk2"]):
        assert names_in(zipped({f"{system}/u.wav": b"" for system in systems})) == [(s, "u") for s in systems]


def test_a_zips_folders_do_not_overrule_the_system_that_was_named():
    with pytest.raises(BadInput, match="such as ben, but `system` says alder"):
        find_in_upload(io.BytesIO(zipped({"anna/a.wav": b"", "ben/b.wav": b""})), "a.zip", "alder")


def test_folders_of_one_name_are_named_by_what_tells_them_apart(tmp_path):
    folders = ["gt/wav", "alder/out/wav", "birch/out/wav", "cedar", "cedar"]
    assert system_names([tmp_path / f for f in folders]) == ["gt", "alder", "birch", "cedar", "cedar"]
    with pytest.raises(BadInput, match="may be two systems, or two speakers of alder"):
        system_names([tmp_path / folder for folder in ("gt/anna", "alder/anna", "alder/ben")])
