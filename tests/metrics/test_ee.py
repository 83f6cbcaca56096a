"""EE through `earmark score` and `analyze`, on a corpus whose articulation drives its sound."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import earmark
from earmark.errors import BadInput
from earmark.formats.audio.decoding import read_audio
from earmark.formats.ema.reader import read_ema
from earmark.formats.tables.table import write_csv
from earmark.offline.inversion_training import evaluate, train_on
from tests.support import processes
from tests.support.articulation import CHANNELS, articulated, articulated_corpus, as_entries, mocha_track
from tests.support.sounds import wav, write_folder

SENTENCES = (21, 22, 23)


@pytest.fixture(scope="module")
def model():
    return train_on(as_entries(articulated_corpus(8)), method="gsc")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model):
    voices = {"reference": {}, "natural": {}, "other": {"speaker": 2}, "wrong": {"seed": 1}}
    files = {
        f"{s}/{n}": data
        for s, how in voices.items()
        for n, data in articulated_corpus(SENTENCES, **how).items()
    }
    return write_folder(tmp_path_factory.mktemp("ee"), files | {"model": model.encode()})


def score(folder, *systems, **options):
    options = {"inversion": folder / "model", "ema": folder / "reference", "metrics": "ee"} | options
    return earmark.score(folder / "reference", *(folder / system for system in systems), **options)


def test_natural_speech_is_at_the_floor_and_a_wrong_sentence_farthest(folder, model):
    rows = score(folder, "natural", "other", "wrong")
    natural, other, wrong = np.reshape([row["ee"] for row in rows], (3, 3))
    assert (natural < other).all() and (other < wrong).all()
    assert [row["ee_excess"] for row in rows] == pytest.approx(
        [row["ee"] - row["ee_floor"] for row in rows], abs=2e-6
    )
    ema = read_ema(folder / "reference/s21.ema")
    smooth = signal.sosfiltfilt(signal.butter(5, 25, fs=200, output="sos"), ema.positions, axis=0)
    estimate = model.estimate(read_audio(folder / "reference/s21.wav").mono(), 16_000)
    measured = np.transpose([np.interp(estimate.times, ema.times, channel) for channel in smooth.T])
    by_hand = np.linalg.norm(estimate.positions - measured, axis=1).mean()
    assert (rows[0]["ee"], rows[0]["ee_excess"]) == (
        pytest.approx(by_hand, abs=0.01),
        0,
    )


def test_without_measured_ema_there_is_only_ee_estimated(folder, tmp_path):
    rows = score(folder, "natural", "wrong", ema=None, metrics=None, plot=tmp_path)
    assert [column for column in rows[0] if column.startswith("ee")] == ["ee_estimated"]
    assert rows[0]["ee_estimated"] == 0 < rows[3]["ee_estimated"]
    assert sorted(path.name for path in (tmp_path / "wrong").glob("s21*")) == ["s21.ema.png", "s21.png"]
    with pytest.raises(BadInput, match="give --inversion and --ema"):
        score(folder, "natural", ema=None)


def test_missing_or_damaged_ema_costs_its_own_utterance(folder, tmp_path):
    good = (folder / "reference/s21.ema").read_bytes()
    write_folder(
        tmp_path, {"ema/s21.ema": good, "ema/s22.ema": good[:999], "quiet/s21.wav": wav(np.zeros(4000))}
    )
    first, cut, absent = score(folder, "other", ema=tmp_path / "ema", metrics="mcd,ee")
    assert (first["ee"] > 0, cut["ee"], absent["ee"], cut["mcd"] > 0) == (True, None, None, True)
    assert "s22.ema" in cut["note"] and "no EMA file" in absent["note"]
    assert score(folder, tmp_path / "quiet")[0]["note"] == "the file is silent"


def test_the_terminal_and_the_report_have_the_articulatory_tables(folder, tmp_path):
    systems = {"natural": 5, "other": 3, "wrong": 1}
    options = ["--inversion", folder / "model", "--ema", folder / "reference", "--metrics=ee"]
    result = processes.earmark("score", *(folder / name for name in ["reference", *systems]), *options)
    (tmp_path / "scores.csv").write_text(result.stdout)
    ratings = [
        {"listener": who, "system": system, "utterance": f"s{n}", "rating": rating}
        for who in "ab"
        for system, rating in systems.items()
        for n in SENTENCES
    ]
    (tmp_path / "ratings.csv").write_text(write_csv(list(ratings[0]), ratings))
    report = earmark.analyze(
        tmp_path / "ratings.csv", scores=tmp_path / "scores.csv", html=tmp_path / "r.html"
    ).to_dict()

    per_stimulus = {c["metric"]: c for c in report["correlations"] if c["level"] == "stimulus"}
    assert set(per_stimulus) == {"ee", "ee_excess"}
    assert (per_stimulus["ee"]["pearson"] < -0.8, per_stimulus["ee"]["sign_as_expected"]) == (True, True)
    table = [row for row in report["articulators"] if row["system"] == "wrong"]
    assert tuple(row["channel"] for row in table) == CHANNELS
    (largest,) = (row for row in table if row["largest"])
    assert f"* {100 * (largest['rmse_tv'] / largest['rmse_tt'] - 1):.1f}" in result.stderr
    natural, _, wrong = report["mutual_information"]
    assert natural["after"] == natural["before"] == wrong["before"] > wrong["after"]
    assert f"{wrong['before']:.3f} bits before, {wrong['after']:.3f} after" in result.stderr
    assert "Movement of tt_y in other/s21" in (tmp_path / "r.html").read_text()

    (tmp_path / "scores.csv").write_text(result.stdout.replace(",eJ", ",eK", 1))
    with pytest.raises(BadInput, match=r"scores.csv, natural: its ee_evidence is damaged"):
        earmark.analyze(tmp_path / "ratings.csv", scores=tmp_path / "scores.csv")


def test_another_speakers_ema_gives_no_score(folder, tmp_path):
    for number in SENTENCES:
        _, times, positions = articulated(number)
        write_folder(tmp_path, {f"s{number}.ema": mocha_track(times, positions + 40 * (number != 23))})
    *shifted, unshifted = score(folder, "other", ema=tmp_path, metrics="ee,mcd", plot=tmp_path / "plots")
    assert unshifted["ee"] > 0
    for row in shifted:
        assert (row["ee"], row["ee_floor"], row["ee_excess"], row["mcd"] > 0) == (None, None, None, True)
        assert "the EMA is of another speaker or session than the model" in row["note"]


@pytest.fixture
def heard(tmp_path):
    """A training sentence under another name, quieter and in another format; then a new one."""
    for name, number in (("a", 3), ("b", 21)):
        samples, times, positions = articulated(number)
        files = {
            f"{name}.flac": wav(samples / 2, format="FLAC"),
            f"{name}.ema": mocha_track(times, positions),
        }
        write_folder(tmp_path / "reference", files)
    return tmp_path


@pytest.mark.parametrize(("metric", "measured"), [("ee", True), ("ee_estimated", False)])
def test_a_training_recording_gives_no_score(model, heard, metric, measured):
    (heard / "model").write_bytes(model.encode())
    trained, new = score(heard, "reference", metrics=metric, ema=heard / "reference" if measured else None)
    assert (trained[metric], new[metric] is not None) == (None, True)
    assert "the model was trained on this reference" in trained["note"]


def test_a_model_without_fingerprints_is_judged_by_its_fit(model, heard):
    (heard / "model").write_bytes(replace(model, fingerprints=None).encode())
    trained, new = score(heard, "reference")
    assert (trained["ee"], new["ee"] > 0) == (None, True)
    assert "as if it was trained on it" in trained["note"]


def test_a_models_test_leaves_its_training_recordings_out(model):
    mixed, new = (evaluate(model, as_entries(articulated_corpus(some))) for some in ([2, 3, 21], [21]))
    assert mixed.accuracy == new.accuracy
    assert "Left out, since the model was trained on them: s02, s03." in mixed.notes
    with pytest.raises(BadInput, match="trained on all of these recordings, such as s01"):
        evaluate(model, as_entries(articulated_corpus(2)))
