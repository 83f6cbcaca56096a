"""The metrics on real speech, other tools' values and real file formats."""

from collections import defaultdict

import numpy as np
import pytest
import soundfile
import soxr

import earmark
from benchmarks.peers import pysptk
from earmark.errors import BadInput
from earmark.formats.tracks.contours import read_contour
from earmark.formats.tracks.labels import read_events
from earmark.metrics.summary import mcd_over_frames
from earmark.offline.resynth import resynth
from tests.support.api import rows_of
from tests.support.sounds import wav, write_folder

CHANGES = {
    "quieter": lambda x: wav(x * 10 ** (-12 / 20)),
    "padded": lambda x: wav(np.pad(x, 8000)),
    "delayed": lambda x: wav(np.pad(x, (37, 0))),
    "48k": lambda x: wav(soxr.resample(x, 1, 3), 48_000),
    "float": lambda x: wav(x, subtype="FLOAT"),
    "24bit": lambda x: wav(x, subtype="PCM_24"),
    "stereo": lambda x: wav(np.column_stack([x, x])),
}


def test_changes_that_nobody_hears(data, tmp_path):
    for path in (data / "arctic/slt").iterdir():
        samples, _ = soundfile.read(path)
        write_folder(
            tmp_path, {f"{name}/{path.stem}.wav": change(samples) for name, change in CHANGES.items()}
        )
    rows = earmark.score(data / "arctic/slt", *tmp_path.iterdir(), jobs=None)
    assert len(rows) == 700
    for name in CHANGES:
        worst = {
            m: max(r[m] for r in rows if r["system"] == name) for m in ("mcd", "f0_rmse", "lsd", "vuv_error")
        }
        print(name, worst)
        assert (worst["mcd"] < 0.2, worst["f0_rmse"] < 3) == (True, True), (name, worst)


@pytest.mark.parametrize("speaker", ["slt", "bdl"])
def test_resynthesised_twenty_hertz_higher(data, tmp_path, speaker):
    for path in sorted((data / "arctic" / speaker).iterdir())[:12]:
        f0 = pysptk.swipe(soundfile.read(path)[0] * 32768, 16_000, 80, 60, 600, otype="f0")
        for system, hz in (("same", 0), ("higher", 20)):
            write_folder(
                tmp_path, {f"{system}/{path.stem}.f0": "\n".join(map(str, f0 + hz * (f0 > 0))).encode()}
            )
    out = tmp_path / "out"
    resynth(data / "arctic" / speaker, [tmp_path / "same", tmp_path / "higher"], out=out, frame_ms=5)
    for reference in ("same", "reference"):
        readings = [row["f0_rmse"] for row in earmark.score(out / reference, out / "higher")]
        print(speaker, reference, np.mean(readings), min(readings), max(readings))
        assert len(readings) == 12
        assert 19 < min(readings) <= max(readings) < 21


@pytest.mark.parametrize("preset", ["espnet", "pymcd", "versa"])
def test_presets_equal_the_tools(data, preset):
    published = rows_of((data / "mcd_presets.csv").read_text())
    assert len(published) == 8
    for row in published:
        expected = {c.removeprefix(f"{preset}_"): float(v) for c, v in row.items() if c.startswith(preset)}
        (scores,) = earmark.score(data / row["reference"], data / row["test"], preset=preset)
        assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=0.001)


def test_pymcd_on_all_of_arctic(data):
    """The values are those of pymcd 0.2.1 with librosa 0.11.0."""
    arctic = data / "arctic"
    rows = earmark.score(arctic / "tts_pair/natural_slt", arctic / "tts_pair/merlin_slt", preset="pymcd")
    expected = [6.147489, 5.643829, 7.201184, 5.540739, 6.061424]
    assert [row["mcd"] for row in rows] == pytest.approx(expected, abs=1e-4)
    rows = earmark.score(arctic / "slt", arctic / "bdl", preset="pymcd", jobs=None)
    assert sum(row["mcd"] for row in rows) == pytest.approx(894.7991, abs=1e-3)


@pytest.mark.parametrize(
    ("folder", "align", "expected"),
    [("aligned-synth-examples", "none", 5.308880), ("synth-examples", "auto", 5.883106)],
)
def test_ready_cepstra_equal_their_authors_figures(data, folder, align, expected):
    mgc = data / "formats/mgc"
    rows = earmark.score(mgc / "ref-examples", mgc / folder, cepstra_width=40, align=align)
    assert mcd_over_frames(rows) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(
    ("corpus", "metric", "n", "least"), [("tts", "mcd", 180, 0.75), ("codec", "lsd", 112, 0.53)]
)
def test_agreement_with_listeners(data, corpus, metric, n, least):
    ratings = defaultdict(list)
    for row in rows_of((data / corpus / "ratings.csv").read_text()):
        ratings[row["system"], row["utterance"]].append(float(row["rating"]))
    audio = data / corpus / "audio"
    rows = earmark.score(audio / "reference", *audio.iterdir(), metrics=metric, jobs=None)
    means = [np.mean(ratings[row["system"], row["utterance"]]) for row in rows]
    assert len(rows) == n
    assert np.corrcoef([row[metric] for row in rows], means)[0, 1] <= -least


def test_tilt_labels_and_parameters_mark_the_same_events(data):
    labelled, shaped = (read_events(data / f"formats/speech_tools/kdt_001.{kind}") for kind in ("il", "tilt"))
    assert (
        [event.label for event in labelled]
        == [event.label for event in shaped]
        == ["a", "afb", "a", "a", "afb"]
    )
    for one, other in zip(labelled, shaped, strict=True):
        assert (other.start, other.end) == pytest.approx((one.start, one.end), abs=0.11)


def test_forms_of_one_file_agree(data):
    formats = data / "formats"
    for first, second in [
        ("tobi/test.TextGrid", "tobi/test.utf16.TextGrid"),
        ("htk/arctic_a0009_phone.lab", "htk/arctic_a0009_state.lab"),
    ]:
        assert read_events(formats / first) == read_events(formats / second) != []
    (row,) = earmark.score(formats / "praat/mary.PitchTier", formats / "praat/mary_longfile.PitchTier")
    assert (row["f0_rmse"], row["vuv_error"]) == (0, 0)
    # Praat's contour against Earmark's of the same recording.
    (row,) = earmark.score(formats / "praat/mary.wav", formats / "praat/mary.PitchTier")
    assert (row["f0_rmse"] < 4, row["f0_gross_error"]) == (True, 0)


def test_every_file_reads_or_is_refused_with_its_cause(data):
    def as_input(path):
        (row,) = earmark.score(path, path, cepstra_width=40, frame_ms=5)
        if not row["signature"]:
            raise BadInput(row["note"])

    read = defaultdict(set)
    for path in (path for path in (data / "formats").rglob("*") if path.is_file()):
        for reader in (as_input, read_contour, read_events):
            try:
                reader(path)
                read[reader].add(path)
            except BadInput as refusal:
                assert str(refusal).startswith(str(path))

    def named(*patterns):
        return {path for pattern in patterns for path in (data / "formats").rglob(pattern)}

    assert read[read_contour] == named("*.f0", "*.lf0", "*.PitchTier")
    assert read[as_input] == read[read_contour] | named("*.wav", "*.mgc")
    needs_a_tier_or_times = named("bobby_words*", "mary*", "phrase01.lab")
    assert (
        read[read_events] == named("*.lab", "*.il", "*.tilt", "*.ton", "*.TextGrid") - needs_a_tier_or_times
    )
    assert [e.label for e in read_events(data / "formats/praat/mary.TextGrid", tier="word")][:2] == [
        "mary",
        "rolled",
    ]
