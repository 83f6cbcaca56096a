"""What is fuzzed. To add a parser, add a line to TARGETS."""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import astuple, dataclass
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
from scipy.io import savemat

from benchmarks.fuzzing.mutation import packed
from earmark.dsp.loudness import Meter
from earmark.errors import BadInput
from earmark.formats.audio.decoding import decode_audio
from earmark.formats.corpus.reader import read_corpus
from earmark.formats.corpus.sources import Uploaded
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.ema.haskins import read_embedded_audio
from earmark.formats.ema.reader import decode_ema
from earmark.formats.model_files import ModelFile
from earmark.formats.ratings.columns import Layout
from earmark.formats.ratings.reader import read_ratings
from earmark.formats.tables.sheets import File
from earmark.formats.tracks.cepstra import read_cepstra
from earmark.formats.tracks.contours import decode_contour
from earmark.formats.tracks.labels import decode_events
from earmark.offline.ratings import reading
from earmark.offline.ratings.options import Options
from earmark.voice.inversion.model import decode_model
from tests.support.articulation import mocha_track
from tests.support.sounds import voice, wav

STEM = "fuzzed"  # in every input's name, so that a message can be seen to name its file
Seeds = list[tuple[str, bytes]]  # suffix and content


@dataclass(frozen=True)
class Target:
    read: Callable[[bytes, str], object]
    seeds: Callable[[], Seeds]
    real: tuple[str, ...] = ()  # the suffixes of real files that serve as seeds too


def _text(suffix: str, *texts: str) -> Seeds:
    return [(suffix, text.encode()) for text in texts]


def _rows(header: str, row: str, count: int = 12) -> str:
    rows = (row.format(i=i, t=i / 100, ms=10 * i, f0=100 + 3 * i, x=i / 2) for i in range(count))
    return "\n".join([header, *rows, ""]).lstrip("\n")


def _label_seeds() -> Seeds:
    return _text(
        ".lab",
        "separator ;\nnfields 1\n#\n0.2 121 sil\n0.5 121 a\n0.9 121 b\n",
        "#\n0.3 121 H*\n0.8 121 L-L%\n",
        "#\n0.3 26 a ; tilt.amp 20 ; tilt.dur 0.2 ; tilt.tilt 0.1 ;\n0.9 26 sil ;\n",
        "0 2000000 x^x-sil+a=b[2]\n2000000 5000000 x^x-sil+a=b[3]\n5000000 9000000 x^sil-a+b=x[2]\n",
        "0.1 0.4 a\n0,5 0,9 b\n",
    )


def _text_grid_seeds() -> Seeds:
    grid = (
        'File type = "ooTextFile"\nObject class = "TextGrid"\nxmin = 0\nxmax = 1\n<exists>\n2 ! tiers\n'
        '"IntervalTier"\n"{}"\n0\n1\n2\n0\n0.4\n"a ""b"""\n0.4\n1\n""\n"TextTier"\n"{}"\n0\n1\n1\n0.3\n"H*"\n'
    )
    return [
        *_text(".TextGrid", grid.format("words", "tones")),
        (".TextGrid", grid.format("tilt", "x").encode("utf-16")),
    ]


def _contour_seeds() -> Seeds:
    est = "EST_File Track\nDataType ascii\nNumFrames 12\nNumChannels 1\nBreaksPresent true\nEST_Header_End"
    tier = 'File type = "ooTextFile"\nObject class = "PitchTier"\n0\n0.2\n12'
    return [
        *_text(
            ".f0", _rows(est, "{t} 1 {f0}"), _rows("", "{f0}"), _rows("", "{t} {f0}"), _rows("", "{f0},5")
        ),
        *_text(".csv", _rows("time_ms,f0,power", '{ms},"{f0},5",1'), "t;f0\n0,1;100\n0,3;NA\n0,5;120\n"),
        *_text(".PitchTier", _rows(tier, "{t}\n{f0}")),
        (".lf0", np.array([-1e10, 4.7, 4.8, 4.9] * 6, "<f4").tobytes()),
    ]


def _cepstra_seeds() -> Seeds:
    frames, file = np.tile(np.linspace(4, 0, 5, dtype="<f4"), (60, 1)), io.BytesIO()
    np.save(file, frames[:4])
    return [(".mgc", frames.tobytes()), (".npy", file.getvalue())]


def _ema_seeds() -> Seeds:
    est = "EST_File Track\nDataType ascii\nNumFrames 12\nNumChannels 1\nChannel_0 tt_x\nEST_Header_End"
    return [
        (".ema", mocha_track(np.arange(12) / 100, np.arange(24).reshape(12, 2), ("tt_x", "tt_y"))),
        *_text(".ema", _rows(est, "{t} {i}00")),
        *_text(".csv", _rows("time_ms,TT x (cm),tt_y,phone", "{ms},{x},{i},a")),
        *_text(".txt", _rows("# t  lip  jaw", "{t}  {x} {i}")),
    ]


def _matlab_seeds() -> Seeds:
    members = [("AUDIO", 8000, voice(seconds=0.1)[:40, None]), ("TT", 100, np.arange(36.0).reshape(12, 3))]
    structs = np.array(members, [(field, "O") for field in ("NAME", "SRATE", "SIGNAL")])
    seeds = []
    for compressed in (False, True):
        savemat(file := io.BytesIO(), {"F01": structs}, do_compression=compressed)
        seeds.append((".mat", b"MATLAB 5.0".ljust(116) + file.getvalue()[116:]))  # without its date
    return seeds


def _model_seeds() -> Seeds:
    shapes = {
        "gsc": {"mfccs": (6, 14), "positions": (6, 1), "neighbours": ()},
        "mlp": {"layer_0": (2, 121, 3), "layer_1": (2, 4, 3), "layer_2": (2, 4, 1)},
    }
    shared = {"cutoffs": 1, "weights": 1, "acoustic_codebooks": (124, 14), "articulatory_codebooks": (124, 1)}
    channel = {"channel": "tt_x", "rmse": 1.0, "correlation": 0.5, "sd": 2.0}
    about = {"frames": 6, "sentences": 3, "channels": [channel], "notes": ["a"]}
    seeds = []
    for method, method_shapes in shapes.items():
        arrays = {name: np.full(shape, 2, np.float32) for name, shape in (shared | method_shapes).items()}
        seeds.append((".model", ModelFile("inversion", 1, about | {"method": method}, arrays).encode()))
    return seeds


def _answers(header: str, row: str) -> str:
    rows = (
        row.format(l=who, u=u, s=system, r=(r := (who * u + at) % 4 + 1), side="ab"[r % 2])
        for who, u, (at, system) in product((1, 2, 3), (1, 2, 3), enumerate(("reference", "one", "two")))
    )
    return "\n".join([header, *rows, ""]).lstrip("\n")


_RATINGS = _answers("listener,system,utterance,rating", "L{l},{s},u{u},{r}")


def _rating_seeds() -> Seeds:
    return _text(
        ".csv",
        _RATINGS,
        _answers(
            "My test, 2\nrater;file;score;note, if any", 'L{l};https://a.example/{s}/{s}_u{u}.wav;{r},0;"a;b"'
        ),
        _answers("worker\tsample\tmos\tfinished\texpected_rating", "L{l}\t{s}_{u}\t{r}\t1\t"),
        _answers("listener,system_a,system_b,utterance,choice", "L{l},{s},base,u{u},{side}"),
        _answers("session_test_id,name,trial_id,rating_stimulus,rating_score", "t,L{l},u{u},{s},9{r}"),
        _answers("trial_id,choice_reference,choice_non_reference,choice_answer", "u{u},ref,{s},correct"),
        "id,one_u1,one_u2,two_u1,two_u2,mean\nA,1,2,3,4,2.5\nB,2,2,5,3,3\nC,1,,4,4,3\nmean,1,2,4,4,3\n",
        "system,mos,mcd\none,3.1,6.2\ntwo,4,5.1\nthree,2.2,7\nfour,3.6,5.5\nfive,1.9,8\n",
    )


def _score_seeds() -> Seeds:
    def once(header: str, row: str) -> str:
        return "\n".join(_answers(header, row).splitlines()[:10])

    return [
        *_text(".csv", once("system,utterance,mcd,f0_rmse", "{s},u{u},{u}.{r},{r}0")),
        *_text(".csv", "system,pesq\nreference,4.5\none,3\ntwo,2.1\nmean,3.2\n"),
        *_text(".jsonl", once("", '{{"key": "{s}/u{u}.wav", "mcd": {u}.{r}, "more": [1], "pesq": NaN}}')),
    ]


def _utterance_seeds() -> Seeds:
    return [
        *_text(".csv", _rows("utterance,text,speaker,prompt,emotion", 'u{i},"Yes, {i}.",s{i},p/{i}.wav,sad')),
        *_text(".jsonl", _rows("", '{{"utterance": "u{i}", "text": "Yes {i}.", "speaker": {i}, "x": {x}}}')),
        *_text(".lst", _rows("", "u{i}|What the prompt says.|prompts/{i}.wav|Yes, {i}.")),
        *_text(".data", _rows("", '( u{i} "Yes, {i}." )')),
        *_text(".txt", _rows("", "u{i} Yes, {i}.")),
    ]


def _workbook_seeds() -> Seeds:
    book = openpyxl.Workbook()
    for line in _RATINGS.splitlines()[:7]:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in line.split(",")])
    book.active.merge_cells("A2:A4")
    book.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:  # the other parts are not read, or hold the date
        parts = {
            name: archive.read(name) for name in archive.namelist() if not re.search("docProps|theme", name)
        }
    return [(".xlsx", packed(parts))]


def _archive_seeds() -> Seeds:
    names = ["all/one/u1.wav", "all/two/ü.flac", "all/notes.txt", "__MACOSX/._u1.wav"]
    return [(".zip", packed(dict.fromkeys(names, b"sound " * 9), stored=way)) for way in (False, True)]


def _audio_seeds() -> Seeds:
    sound = voice(seconds=0.1)[700:900]
    kinds = ("WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "NIST", "FLAC", "MP3")
    return [(".wav", wav(sound, format=kind)) for kind in kinds] + [
        (".wav", wav(np.column_stack([sound, sound]), subtype=subtype)) for subtype in ("FLOAT", "PCM_24")
    ]


def _storable(value: object) -> None:
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


def _labels(data: bytes, name: str) -> None:
    _storable([astuple(event) for event in decode_events(data, name)])


def _utterances(data: bytes, name: str) -> None:
    _storable([astuple(utterance) for utterance in read_utterances(File(name, data)).utterances.values()])


def _contour(data: bytes, name: str) -> None:
    track = decode_contour(data, name)
    times = track.times_within(0.2, frame_ms=10, name=name)
    assert np.isfinite([times, track.f0]).all()


def _cepstra(data: bytes, name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        assert np.isfinite(read_cepstra(Path(folder, name), width=5)).all()


def _matlab(data: bytes, name: str) -> None:
    decode_ema(data, name)
    read_embedded_audio(data, name)


def _report(ratings: File, *scores: File, output: str = "report.json") -> None:
    reading.report_file([ratings], scores, Options(), output).encode()


def _archive(data: bytes, name: str) -> None:
    try:
        found = read_corpus(Uploaded(io.BytesIO(data), name))
        found.check_limits(max_files=10, max_bytes=2**40)
        for file in found.files:
            file.entry.read()
    except BadInput as error:  # it may name a member instead of the zip, and that name may be damaged
        raise BadInput(f"{name}: {error}") from error


def _audio(data: bytes, name: str) -> None:
    audio = decode_audio(data, name)
    meter = Meter(audio.rate, audio.samples.shape[1])
    meter.add(audio.samples)
    _storable(astuple(meter.finish()))


TARGETS = {
    "labels": Target(_labels, _label_seeds, (".lab", ".il", ".tilt", ".ton", ".brk")),
    "textgrids": Target(_labels, _text_grid_seeds, (".textgrid",)),
    "contours": Target(_contour, _contour_seeds, (".f0", ".lf0", ".pitchtier", ".pm")),
    "cepstra": Target(_cepstra, _cepstra_seeds, (".mgc",)),
    "ema": Target(decode_ema, _ema_seeds, (".ema",)),
    "matlab": Target(_matlab, _matlab_seeds, (".mat",)),
    "models": Target(decode_model, _model_seeds, (".model",)),
    "tables": Target(lambda data, name: read_ratings([File(name, data)], Layout()), _rating_seeds),
    "workbooks": Target(lambda data, name: read_ratings([File(name, data)], Layout()), _workbook_seeds),
    "ratings": Target(lambda data, name: _report(File(name, data)), _rating_seeds),
    "scores": Target(
        lambda data, name: _report(File("r.csv", _RATINGS.encode()), File(name, data)), _score_seeds
    ),
    "html": Target(lambda data, name: _report(File(name, data), output="report.html"), _rating_seeds),
    "utterances": Target(_utterances, _utterance_seeds),
    "archives": Target(_archive, _archive_seeds),
    "audio": Target(_audio, _audio_seeds, (".wav",)),
}
