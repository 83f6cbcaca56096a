"""Inversion and Estimation Error on real articulograph data. With -s it prints what it measured."""

from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np
import pytest
import soxr
from scipy.io import loadmat

from earmark.errors import Undefined
from earmark.formats.audio.decoding import decode_audio, read_audio
from earmark.formats.ema.corpus import corpus_entries, pair_files
from earmark.formats.ema.reader import read_ema
from earmark.offline import convert as convert_files
from earmark.offline.inversion_training import evaluate, train_on
from earmark.voice.inversion import INVERTERS
from earmark.voice.inversion.frames import analyse, measured_frames, positions_at
from earmark.voice.inversion.measures import compare
from earmark.voice.inversion.summary import mutual_information
from tests.support.sounds import wav

OTHER = {"female": "male", "male": "female"}
MOST_RMSE = {"female": {"gsc": 2.35, "mlp": 2.2}, "male": {"gsc": 3.2, "mlp": 2.85}}

each_speaker = pytest.mark.parametrize("speaker", OTHER)
each_method = pytest.mark.parametrize("method", INVERTERS)


@cache
def trained(folder, method):
    with corpus_entries(folder / "train") as entries:
        return train_on(entries, method=method)


def heard(model, audio):
    return model.estimate(audio.mono(), audio.rate)


@pytest.fixture(scope="module")
def converted(data, tmp_path_factory):
    """A folder of the other speaker's test sentences, turned into this one's voice by a GMM."""

    @cache
    def convert(speaker):
        source, target, out = (
            data / "ema" / OTHER[speaker],
            data / "ema" / speaker,
            tmp_path_factory.mktemp("gmm"),
        )
        convert_files.train(
            source / "train", target / "train", method="gmm", out=out / "m", utterances=24, jobs=1
        )
        convert_files.apply(out / "m", source / "test", out=out, jobs=1)
        return out

    return convert


def test_a_real_mocha_track(data):
    path = data / "formats/mocha/fsew0_001.ema"
    ema, audio = read_ema(path), read_audio(path.with_suffix(".wav"))
    assert " ".join(ema.channels) == "li_x li_y ul_x ul_y ll_x ll_y tt_x tt_y tb_x tb_y td_x td_y v_x v_y"
    np.testing.assert_allclose(ema.times, np.arange(966) / 500, atol=1e-6)
    rows = np.frombuffer(path.read_bytes()[-966 * 22 * 4 :], "<f4").reshape(966, 22)
    np.testing.assert_allclose(ema.positions[:, [6, 12]], rows[:, [2 + 4, 2 + 12]] / 100, rtol=1e-6)
    frames = analyse(audio.mono(), audio.rate)
    # By its .lab. The file opens with a click, and its last /s/ fades into the noise.
    assert frames.times[[0, -1]] == pytest.approx([0.35, 1.67], abs=0.15)
    assert measured_frames(positions_at(frames, ema, ema.channels)).all()


def test_a_real_haskins_file_equals_scipys_reading(data):
    with corpus_entries(data / "formats/haskins") as entries:
        ((stem, pair),) = pair_files(entries).pairs.items()
        audio, ema = pair.read()
    sound, *sensors = loadmat(data / f"formats/haskins/{stem}.mat", simplify_cells=True)[stem]
    assert (audio.rate, len(ema.channels)) == (44_100, 2 * len(sensors))
    np.testing.assert_allclose(audio.mono(), sound["SIGNAL"], atol=1e-6)
    np.testing.assert_allclose(ema.times, np.arange(262) / 100)
    for sensor in sensors:
        columns = [ema.channels.index(f"{sensor['NAME'].lower()}_{axis}") for axis in "xy"]
        np.testing.assert_array_equal(ema.positions[:, columns], sensor["SIGNAL"][:, [0, 2]])


@each_speaker
def test_rmse_on_the_test_sentences(data, speaker):
    rmse = {}
    for method in INVERTERS:
        model = trained(data / "ema" / speaker, method)
        assert model.n_sentences == 12
        with corpus_entries(data / "ema" / speaker / "test") as entries:
            rmse[method] = fmean(row.rmse for row in evaluate(model, entries).accuracy)
    print(speaker, rmse)
    assert all(rmse[method] <= most for method, most in MOST_RMSE[speaker].items())
    assert min(rmse, key=rmse.get) == INVERTERS[0]


@each_speaker
@each_method
def test_conversion_raises_ee_and_lowers_information(data, converted, speaker, method):
    model = trained(data / "ema" / speaker, method)
    systems = {"natural": [], "converted": [], "wrong": []}
    for path in sorted((data / "ema" / speaker / "test").glob("*.flac")):
        style, sentence = path.stem[:2], int(path.stem[2:])
        wrong = path.with_stem(f"{style}{13 + sentence % 4}")
        tests = [heard(model, read_audio(p)) for p in (path, converted(speaker) / f"{path.stem}.wav", wrong)]
        for pairs, test in zip(systems.values(), tests, strict=True):
            pairs.append(compare(model, tests[0], test, read_ema(path.with_suffix(".ema"))))
    ee = {system: fmean(pair.ee for pair in pairs) for system, pairs in systems.items()}
    bits = {system: mutual_information([p.evidence() for p in pairs]) for system, pairs in systems.items()}
    print(speaker, method, ee, bits["converted"], f"wrong: {bits['wrong'].after:.3f}")
    assert ee["natural"] < ee["converted"] < ee["wrong"]
    assert bits["converted"].before > bits["converted"].after > bits["wrong"].after


@each_speaker
@each_method
def test_gain_padding_and_rate_hardly_move_any_files_ee(data, speaker, method):
    model = trained(data / "ema" / speaker, method)
    moves = {"gain": [], "padding": [], "rate": []}
    for path in sorted((data / "ema" / speaker / "test").glob("*.flac")):
        audio, ema = read_audio(path), read_ema(path.with_suffix(".ema"))
        x, target = audio.mono(), heard(model, audio)
        files = (
            wav(x * 10 ** (-12 / 20)),
            wav(np.pad(x, 8037)),
            wav(soxr.resample(x, 1, 3), 48_000, subtype="FLOAT"),
        )
        for own, file in zip(moves.values(), files, strict=True):
            own.append(abs(compare(model, target, heard(model, decode_audio(file, "")), ema).ee_excess))
    print(
        speaker,
        method,
        {change: f"mean {fmean(own):.3f}, most {max(own):.3f}" for change, own in moves.items()},
    )
    assert max(map(max, moves.values())) < 0.05


def refusals(model, folder):
    """Why each recording of the folder has no EE against itself; empty if it has one."""
    reasons = []
    for path in sorted(folder.glob("*.flac")):
        own = heard(model, read_audio(path))
        try:
            compare(model, own, own, read_ema(path.with_suffix(".ema")))
            reasons.append("")
        except Undefined as why:
            reasons.append(str(why))
    return reasons


@each_speaker
@each_method
def test_ee_is_only_for_new_recordings_of_the_models_speaker(data, speaker, method):
    own, other = data / "ema" / speaker, data / "ema" / OTHER[speaker]
    model = trained(own, method)
    assert refusals(model, own / "test") == [""] * 28
    assert {why[:39] for why in refusals(model, own / "train")} == {"the model was trained on this reference"}
    assert {why[:29] for why in refusals(model, other / "test")} == {"the EMA is of another speaker"}
    without_fingerprints = replace(model, fingerprints=None)
    assert refusals(without_fingerprints, own / "test") == [""] * 28
    share = fmean(map(bool, refusals(without_fingerprints, own / "train")))
    print(speaker, method, f"without fingerprints, {share:.0%} of the training recordings are refused")
    assert share > (0.99 if method == "gsc" else 0.5)
