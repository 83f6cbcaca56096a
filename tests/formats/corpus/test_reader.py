import io
from contextlib import ExitStack

import pytest

from earmark.errors import BadInput, TooLarge, Unclear
from earmark.formats.corpus.arguments import system_names
from earmark.formats.corpus.reader import read_corpus
from earmark.formats.corpus.records import Utterance
from earmark.formats.corpus.sources import NoSuchFile, OnDisk, Uploaded
from earmark.formats.corpus.steps import read_steps
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.tables.sheets import File
from tests.support.sounds import write_folder, zipped


def clips(paths):
    """Each file holds its path."""
    return {f"{path}.wav": path.encode() for path in paths.split()}


def upload(files, name="a.zip"):
    return Uploaded(io.BytesIO(zipped(files) if isinstance(files, dict) else files), name)


def names(corpus):
    return " ".join(f"{file.system}/{file.utterance}" for file in corpus.files)


@pytest.fixture(params=["folder", "zip on disk", "upload"])
def read(request, tmp_path):
    """The same files must give the same corpus in all three."""
    with ExitStack() as closing:

        def read_files(files, **options):
            if request.param == "upload":
                return read_corpus(upload(files), **options)
            if request.param == "folder":
                return read_corpus(OnDisk(), str(write_folder(tmp_path / "in", files)), **options)
            write_folder(tmp_path, {"a.zip": zipped(files)})
            return read_corpus(OnDisk(tmp_path, closing), "a.zip", **options)

        yield read_files


def test_ordinary_clutter(read):
    paths = [
        "x/y/tts/u10.WAV",
        "x/y/tts/u2.flac",
        "x/y/cafe\u0301/好.wav",
        "x/y/tts/.hidden.wav",
        "x/README.txt",
    ]
    corpus = read(dict.fromkeys([*paths, "__MACOSX/x/y/tts/._u2.flac", "x/.DS_Store"], b""))
    assert names(corpus) == "café/好 tts/u2 tts/u10"
    assert [path.removeprefix("in/") for path in corpus.ignored] == ["x/README.txt"]


@pytest.mark.parametrize(
    ("paths", "expected", "speakers"),
    [
        ("all/alder/u1 all/birch/u1 all/birch/u2", "alder/u1 birch/u1 birch/u2", ""),
        ("all/alder/u1", "alder/u1", ""),
        ("mp3/u1 wav/u1", "mp3/u1 wav/u1", ""),
        ("all/alder/wav/u1 all/birch/wav/u1 all/reference/u1", "alder/u1 birch/u1 reference/u1", ""),
        ("alder/wav/u1", "alder/u1", ""),
        ("alder/samples/u1 birch/final/wav/u1", "alder/u1 birch/u1", ""),
        ("alder/ann/a1 alder/ben/b1 birch/ann/a1 gt/b1", "alder/a1 alder/b1 birch/a1 gt/b1", "ann ben"),
        ("a/ann/u1 a/ben/u1 a/ben/u2 b/ann/u1", "a/ann_u1 a/ben_u1 a/ben_u2 b/ann_u1", "ann ben ben"),
        ("a/wav/ann/u a/wav/ben/u b/ann/wav/u gt/ben_u", "a/ann_u a/ben_u b/ann_u gt/ben_u", "ann ben"),
        ("a/spk1/u1 b/spk2/u1", "a/spk1_u1 b/spk2_u1", "spk1 spk2"),
    ],
)
def test_layouts(read, paths, expected, speakers):
    corpus = read(clips(paths))
    assert names(corpus) == expected
    assert [u.speaker for u in corpus.utterances.values() if u.speaker] == speakers.split()


def test_a_shared_stem_keeps_each_speakers_audio(read):
    corpus = read(clips("a/ann/u a/ben/u b/ben/u b/ann/u"))
    assert [(f.system, f.utterance, f.entry.read()) for f in corpus.files[1:3]] == [
        ("a", "ben_u", b"a/ben/u"),
        ("b", "ann_u", b"b/ann/u"),
    ]


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        ("spk1/u1 spk2/u1", "spk1, spk2 look like speakers"),
        ("alder/p225/p225_1 alder/p226/p226_1", "p225, p226 look like speakers"),
        ("121/121-7-0 1089/1089-5-0", "121, 1089 look like speakers"),
        ("old/alder/u1 old/birch/u1 new/cedar/u1 new/elm/u1", "could be new, old, or .* alder, birch"),
        ("clean/alder/u1 clean/reference/u1 noisy/alder/u1", "could be clean, noisy, or .* alder, reference"),
    ],
)
def test_folders_with_two_readings_are_asked_about(read, paths, cause):
    with pytest.raises(Unclear, match=cause):
        read(clips(paths))


def test_the_table_shows_that_folders_are_speakers(read):
    with pytest.raises(Unclear, match="ann, ben look like speakers"):
        read(clips("ann/a ben/b") | {"utterances.csv": b"utterance,speaker\na,ann\nb,ben"})


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["../tts/u.wav"], "leaves"),
        (["/tts/u.wav"], "leaves"),
        (["C:\\tts\\u.wav"], "leaves"),
        (["tts/u.wav", "a\\..\\..\\notes.txt"], "leaves"),
        (["tts/u.wav", "tts/u.flac"], "two files with one name, tts/u"),
        (["tts/u.wav", "tts/wav/u.wav", "b/u.wav"], "two files with one name, tts/u"),
        (["caf\u00e9/u1.wav", "cafe\u0301/u2.wav"], "two folders for one system"),
        (["u.wav"], "not in a system's folder"),
        (["all/stray.wav", "all/tts/u.wav"], "stray.wav: not in a system's folder"),
        (["a/u.wav", "a/old/u2.wav", "b/u.wav"], "a/u.wav: beside speakers' folders"),
        (["a/x/1/u.wav", "a/y/2/v.wav", "b/u.wav"], "too many folders deep"),
        (["tts/notes.txt"], "no audio files"),
    ],
)
def test_refused_layouts(paths, cause):
    with pytest.raises(BadInput, match=cause):
        read_corpus(upload(dict.fromkeys(paths, b"")))


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_that_the_zip_does_not_mark_as_utf8(encoding):
    raw = "für".encode(encoding)
    stand_in = b"Q" * len(raw)
    data = zipped({f"{stand_in.decode()}/u.wav": b""}).replace(stand_in, raw)
    assert names(read_corpus(upload(data))) == "für/u"


def test_backslashes():
    assert names(read_corpus(upload({"all\\tts\\u.wav": b""}))) == "tts/u"


def test_links(tmp_path):
    write_folder(tmp_path, clips("tts/u"))
    (tmp_path / "tts/loop").symlink_to(tmp_path)
    assert names(read_corpus(OnDisk(), str(tmp_path))) == "tts/u"
    (tmp_path / "tts/v.wav").symlink_to(tmp_path / "gone")
    with pytest.raises(BadInput, match=r"v\.wav: not a regular file, or a link to nothing"):
        read_corpus(OnDisk(), str(tmp_path))


def test_an_upload_of_one_system():
    assert names(read_corpus(upload(b"", "C:\\u.wav"), system="a")) == "a/u"
    assert names(read_corpus(upload(clips("spk1/u spk2/u")), system="a")) == "a/spk1_u a/spk2_u"
    assert names(read_corpus(upload(clips("a/ann/u a/ben/u")), system="a")) == "a/ann_u a/ben_u"
    for paths in ("ann/u ben/v", "birch/wav/u cedar/wav/v", "birch/u"):
        with pytest.raises(BadInput, match=r"its folders name the systems, .* but `system` says a"):
            read_corpus(upload(clips(paths)), system="a")


def test_systems_given_one_by_one(tmp_path):
    write_folder(tmp_path, clips("x/spk1/u x/spk2/u lr=0.1/spk1_u e/wav/spk2_u"))
    corpus = read_corpus(OnDisk(tmp_path), "mine=x", "lr=0.1", "e", "other=lr=0.1")
    assert names(corpus) == "e/spk2_u lr=0.1/spk1_u mine/spk1_u mine/spk2_u other/spk1_u"
    with pytest.raises(BadInput, match="y: no such file or folder"):
        read_corpus(OnDisk(tmp_path), "mine=y")


def test_folders_of_one_name_are_named_by_what_tells_them_apart(tmp_path):
    def named(*folders):
        return " ".join(system_names([tmp_path / folder for folder in folders]))

    assert named("gt/wav", "alder/out/wav", "birch/out/wav", "cedar", "cedar") == "gt alder birch cedar cedar"
    assert (named("alder/wav"), named("codecs/wav", "codecs/mp3")) == ("alder", "wav mp3")
    with pytest.raises(Unclear, match="may be two systems, or two speakers of alder"):
        named("gt/anna", "alder/anna", "alder/ben")


TABLE = b"""utterance,text,speaker,prompt,Test set
u1,One,ann,%b/u1.wav,easy
u2,Two,ben,%b/u2.wav,
u3,Three,,x.wav,"""


@pytest.mark.parametrize(
    ("systems", "prompts"), [("audio/", "prompts"), ("", "prompts"), ("", "voices"), ("", "voices/16k")]
)
def test_a_table_among_the_audio_and_its_prompts(read, systems, prompts):
    files = clips(f"{systems}a/u1 {systems}a/u2 {systems}b/u1 {prompts}/u1 {prompts}/u2")
    corpus = read(files | {"utterances.csv": TABLE % (prompts.encode(), prompts.encode())})
    assert (names(corpus), corpus.ignored) == ("a/u1 a/u2 b/u1", [])
    assert list(corpus.utterances.values()) == [
        Utterance("u1", "One", "ann", f"{prompts}/u1.wav", columns={"test_set": "easy"}),
        Utterance("u2", "Two", "ben", f"{prompts}/u2.wav"),
    ]
    assert corpus.prompts[f"{prompts}/u2.wav"].read() == f"{prompts}/u2".encode()
    found, table, left_out = corpus.summary()
    assert found == "Found 3 clips of 2 utterances, from 2 systems: a (2), b (1)."
    assert table.startswith("Read 2 texts, 2 speakers, 2 prompts, the column test_set from ")
    assert f"{prompts} is taken for prompts" in left_out
    with pytest.raises(TooLarge, match="5 audio files"):
        corpus.check_limits(max_files=4, max_bytes=1000)


@pytest.mark.parametrize(
    ("system", "rows", "options"),
    [
        ("gt", "u1,gt/u2.wav\nu2,gt/u1.wav", {}),
        ("reference", "u1,reference/u1.wav\nu2,reference/u2.wav", {}),
        ("gt", "u1,gt/u1.wav\nu2,gt/u2.wav", {"reference": "gt"}),
    ],
)
def test_a_system_whose_clips_are_the_prompts_stays(read, system, rows, options):
    files = clips(f"a/u1 a/u2 {system}/u1 {system}/u2") | {
        "utterances.csv": f"utterance,prompt\n{rows}".encode()
    }
    corpus = read(files, **options)
    assert (list(corpus.systems), len(corpus.prompts)) == (["a", system], 2)


def test_without_a_table_prompts_are_a_system_only_beside_the_systems():
    assert names(read_corpus(upload(clips("audio/a/u audio/b/u prompts/u")))) == "a/u b/u"
    assert names(read_corpus(upload(clips("a/u prompt/u")))) == "a/u prompt/u"


@pytest.mark.parametrize(
    ("table", "prompts"),
    [
        ("utterance,text,prompt\nann_u,A,p/ann.wav\nben_u,B,p/ben.wav", ["p/ann.wav", "p/ben.wav"]),
        ("utterance,text,speaker,prompt\nu,A,ann,p/ann.wav\nu,B,ben,p/ben.wav", ["p/ann.wav", "p/ben.wav"]),
        ("path,text\nann/u.wav,A\nben/u.wav,B", [None, None]),
    ],
)
def test_a_table_tells_speakers_with_one_stem_apart(table, prompts):
    files = clips("a/ann/u a/ben/u b/ann/u p/ann p/ben" if prompts[0] else "a/ann/u a/ben/u b/ann/u")
    found = read_corpus(upload(files | {"utterances.csv": table.encode()})).utterances.values()
    assert [(u.text, u.speaker, u.prompt) for u in found] == list(
        zip("AB", ["ann", "ben"], prompts, strict=True)
    )


def test_a_stems_text_serves_every_speaker_but_its_prompt_does_not():
    table = b"utterance,text,speaker,prompt\nu,Hi,ann,p/ann.wav"
    found = read_corpus(upload(clips("a/ann/u a/ben/u b/ann/u p/ann") | {"utterances.csv": table})).utterances
    assert [(u.text, u.speaker, u.prompt) for u in found.values()] == [
        ("Hi", "ann", "p/ann.wav"),
        ("Hi", "ben", None),
    ]


def test_an_uploaded_table_leads_only_into_the_upload(tmp_path, monkeypatch):
    monkeypatch.chdir(write_folder(tmp_path, clips("mine")))
    for path in (tmp_path / "mine.wav", "mine.wav", f"../{tmp_path.name}/mine.wav", "~/mine.wav"):
        table, listing = f"utterance,prompt\nu,{path}".encode(), f"u {path}".encode()
        with pytest.raises(NoSuchFile, match=r"the prompt .* no such file in a\.zip"):
            read_corpus(upload(clips("a/u") | {"utterances.csv": table}))
        with pytest.raises(NoSuchFile, match="did not come with it"):
            read_corpus(upload(table, "t.csv")).table.prompt_entry(str(path))
        with pytest.raises(BadInput, match=r"wav\.scp, line 1: .* no such file in a\.zip"):
            read_corpus(upload({"a/wav.scp": listing}))


def test_a_table_that_came_apart_from_its_audio():
    source = upload(clips("top/a/u top/b/u top/voices/v"))
    table = read_utterances(File("t.csv", b"utterance,prompt\nu,../voices/v.wav"), source)
    corpus = read_corpus(source, utterances=table)
    assert (names(corpus), corpus.prompts["../voices/v.wav"].read()) == ("a/u b/u", b"top/voices/v")
    with pytest.raises(BadInput, match="its lines start with u, but the utterances are w"):
        read_corpus(upload(clips("a/w")), utterances=table)


def test_files_of_texts_are_used_only_when_asked_for(read):
    files = clips("a/u") | {"texts.txt": b"u Hello"}
    assert [read(files, find_texts=asked).utterances["u"].text for asked in (False, True)] == [None, "Hello"]


def test_systems_that_are_lists(read):
    lists = {"a/wav.scp": b"u1 ../clips/x y.wav\n", "b/wav.scp": b"u1\tclips/z.wav\r\n"}
    espnet = {"c/wav/u1.wav": b"c", "c/wav/wav.scp": b"u1 /cluster/u1.wav"}
    corpus = read(lists | espnet | {"clips/x y.wav": b"a", "clips/z.wav": b"b"})
    assert (names(corpus), [file.entry.read() for file in corpus.files]) == (
        "a/u1 b/u1 c/u1",
        [b"a", b"b", b"c"],
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("v touch ran |", "a command, which Earmark never runs"),
        ("v sox u.wav -t wav - | ", "a command"),
        ("v feats.ark:17", "a place in a Kaldi archive"),
        ("v", "no path after 'v'"),
        ("v gone.wav", ".*gone.wav: No such file"),
        ("u other.wav", "'u' has another value on line 1"),
    ],
)
def test_bad_lines_of_a_wav_scp(tmp_path, monkeypatch, line, cause):
    monkeypatch.chdir(write_folder(tmp_path, clips("u") | {"a/wav.scp": f"u u.wav\n{line}".encode()}))
    with pytest.raises(BadInput, match=f"^a/wav.scp, line 2: {cause}"):
        read_corpus(OnDisk(), "a/wav.scp")
    assert not (tmp_path / "ran").exists()


def test_where_a_lists_paths_start(tmp_path, monkeypatch):
    monkeypatch.chdir(write_folder(tmp_path, clips("wav/u") | {"lists/alder.scp": b"u wav/u.wav"}))
    (file,) = read_corpus(OnDisk(), "lists/alder.scp").files
    assert (file.system, file.entry.read()) == ("alder", b"wav/u")
    write_folder(tmp_path, clips("lists/wav/u"))
    with pytest.raises(Unclear, match="and in the working folder"):
        read_corpus(OnDisk(), "lists/alder.scp")


@pytest.mark.parametrize(
    ("systems", "steps"),
    [
        ("run_500 run_50000 reference", [500, 50_000]),
        ("v2_100k_ema v2_200k_ema", [100_000, 200_000]),
        ("epoch=3 epoch=12", [3, 12]),
        ("checkpoint-8000 checkpoint-16000", [8000, 16_000]),
        ("epoch=1-step=900 epoch=1-step=1800", [900, 1800]),
        ("a_1000 a_2500 b_1000 b_3000", [1000, 2500, 1000, 3000]),
        *[(names, []) for names in ("sys1 sys2", "S01 S02", "team101 team102", "run_50000 other_60000")],
        *[
            (names, [])
            for names in ("hifi_22050 hifi_44100", "hifi_16k hifi_24k", "opus_6000bps opus_9000bps")
        ],
        *[(names, []) for names in ("vcc2018 vcc2020", "seed1234 seed4321", "sleep1 sleep2")],
    ],
)
def test_steps(systems, steps):
    assert list(read_steps(systems.split()).values()) == steps


def test_steps_are_never_taken_silently():
    corpus = read_corpus(upload(clips("run_1000/u run_2k/u")))
    assert [system.step for system in corpus.systems.values()] == [2000, 1000]
    assert "training steps: run_2k = 2000, run_1000 = 1000." in corpus.summary()[1]
