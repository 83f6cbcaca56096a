"""Conversion on files, between two synthetic speakers: the target has higher formants and F0."""

import numpy as np
import pytest
import soundfile
import soxr

import earmark
from benchmarks.peers import pyworld
from earmark.errors import BadInput
from earmark.formats.model_files import ModelFile
from earmark.offline.convert import analyse_files, apply, convert_files, fit, train
from earmark.offline.staging import staged
from tests.support import processes
from tests.support.sounds import VOWELS, voice, wav, write_folder


def said(number, *, target=False, rate=16_000):
    vowels = np.random.default_rng(number).permutation(VOWELS)
    if target:
        return voice((190, 250), 0.8, rate, vowels * 1.18, timing=1.1)
    return voice((100, 130), 0.7, rate, vowels)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    files = {f"m/msak0_{n}.wav": wav(said(n)) for n in (1, 2, 3, 10, 11)}
    files |= {f"f/fsew0_{n}.wav": wav(said(n, target=True)) for n in (1, 2, 3, 10, 12)}
    files |= {"m/msak0_1.ema": b"", "new/u.wav": wav(said(20)), "wanted/u.wav": wav(said(20, target=True))}
    return write_folder(tmp_path_factory.mktemp("corpus"), files)


def train_on(corpus, out, **options):
    defaults = {"method": "gmm", "strip": ["msak0_", "fsew0_"], "jobs": 1}
    return train(corpus / "m", corpus / "f", out=out, **defaults | options)


@pytest.fixture(scope="module")
def model(corpus):
    train_on(corpus, corpus / "model")
    return corpus / "model"


def mcd(reference, test):
    return earmark.score(reference, test, metrics="mcd")[0]["mcd"]


def test_the_two_commands(corpus, tmp_path):
    options = ["--method=blfw", "--mixtures=2", "--strip=msak0_", "--strip=fsew0_", "--out", tmp_path / "m"]
    trained = processes.earmark("convert", "train", corpus / "m", corpus / "f", *options, "--jobs=1")
    assert trained.stdout == f"{tmp_path / 'm'}: blfw, utterances: 4, mixtures: 2\n"
    assert trained.stderr.split()[-2:] == [str(corpus / "m/msak0_11.wav"), str(corpus / "f/fsew0_12.wav")]
    applied = processes.earmark("convert", "apply", tmp_path / "m", corpus / "new", "--out", tmp_path / "out")
    assert (applied.stdout, applied.stderr) == (f"{tmp_path / 'out/u.wav'}\n", "")
    assert mcd(corpus / "wanted", tmp_path / "out") < 0.7 * mcd(corpus / "wanted", corpus / "new")


def test_a_gmm_moves_spectrum_and_f0_and_keeps_length_and_level(corpus, model, tmp_path):
    (written,) = apply(model, corpus / "new/u.wav", out=tmp_path)
    samples, rate = soundfile.read(written)
    f0, _ = pyworld.dio(samples, rate)
    assert f0[f0 > 0].mean() == pytest.approx(220, rel=0.03)
    assert len(samples) == len(said(20))
    assert 20 * np.log10(samples.std() / said(20).std()) == pytest.approx(0, abs=2)
    assert mcd(corpus / "wanted/u.wav", written) < 0.7 * mcd(corpus / "wanted", corpus / "new")


def test_rate_level_offset_and_padding_change_little_and_nothing_clips(model, tmp_path):
    noise = np.random.default_rng(0).normal(0, 1e-3, 11_200)
    plain = said(20) + noise
    files = {
        "plain.wav": wav(plain),
        "stereo.wav": wav(np.column_stack([soxr.resample(plain, 1, 3)] * 2), 48_000),
        "loud.wav": wav(30 * plain, subtype="FLOAT"),
        "offset.wav": wav(plain + 0.3),
        "padded.wav": wav(np.pad(plain, 8000)),
    }
    for path in apply(model, write_folder(tmp_path / "in", files), out=tmp_path / "out", jobs=1):
        assert soundfile.info(path).duration == soundfile.info(tmp_path / "in" / path.name).duration
        assert np.abs(soundfile.read(path)[0]).max() < 0.951
        assert mcd(tmp_path / "out/plain.wav", path) < 1


def test_the_parts_give_what_the_commands_give(corpus, tmp_path):
    trained = train_on(corpus, tmp_path / "model", utterances=3, global_variance=True)
    assert trained.utterances == ["1", "2", "3"]
    sides = (
        analyse_files([corpus / f"{stem}_{n}.wav" for n in (1, 2, 3)]) for stem in ("m/msak0", "f/fsew0")
    )
    pairs = list(zip(*sides, strict=True))
    converters = {tmp_path / name: fit(pairs, method=name, global_variance=True) for name in ("blfw", "gmm")}
    assert converters[tmp_path / "gmm"].encode() == (tmp_path / "model").read_bytes()
    blfw, gmm = convert_files(converters, {"s.1": corpus / "new/u.wav"})
    assert (blfw, gmm) == (tmp_path / "blfw/s.1.wav", tmp_path / "gmm/s.1.wav")
    (alone,) = apply(tmp_path / "model", corpus / "new", out=tmp_path / "alone")
    assert alone.read_bytes() == gmm.read_bytes() != blfw.read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strip": []}, "no recordings share a name; try --strip=msak0_ --strip=fsew0_"),
        ({"utterances": 5}, "utterances must be 1-4"),
        ({"utterances": 0}, "utterances must be 1-4"),
        ({"mixtures": 0}, "mixtures must be 1-256"),
        ({"mixtures": 64}, "/f: .* too little for 64 mixtures"),
        ({"method": "vae"}, "method is one of gmm, blfw"),
        ({"jobs": 0}, "jobs must be 1 or more"),
    ],
)
def test_training_that_cannot_be_done(corpus, tmp_path, options, cause):
    with pytest.raises(BadInput, match=cause):
        train_on(corpus, tmp_path / "model", **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (wav(np.zeros(16_000)), "is silent"),
        (wav(np.random.default_rng(0).normal(0, 0.1, 8000)), "no voiced frame"),
        (wav(said(1)[:800]), "shorter than 100 ms"),
        (wav(said(1), 8000), "16000 Hz or more, and this has 8000"),
        (wav(said(1))[:5000], "truncated"),
        (wav(np.zeros(121 * 16_000), format="FLAC"), "limit of 120 s"),
    ],
    ids=["silent", "unvoiced", "short", "narrow", "truncated", "long"],
)
def test_one_bad_recording_leaves_nothing(model, tmp_path, data, cause):
    folder = write_folder(tmp_path / "in", {"a.wav": wav(said(1)), "b.wav": data})
    with pytest.raises(BadInput, match=f"b.wav: .*{cause}"):
        apply(model, folder, out=tmp_path / "out", jobs=1)
    with pytest.raises(BadInput, match=f"b.wav: .*{cause}"):
        train(folder, folder, method="gmm", out=tmp_path / "out/model", jobs=1)
    assert list((tmp_path / "out").iterdir()) == []


def test_files_that_are_no_conversion_model(corpus, model, tmp_path):
    for data, cause in [
        (model.read_bytes()[:-100], "not an Earmark model"),
        (wav(said(1)), "not an Earmark model"),
        (ModelFile("inversion", 1, {}, {}).encode(), "a model for inversion"),
        (ModelFile("conversion", 2, {}, {}).encode(), "written by a newer Earmark"),
        (ModelFile("conversion", 1, {"method": []}, {}).encode(), "does not know the model's method"),
    ]:
        (tmp_path / "m").write_bytes(data)
        with pytest.raises(BadInput, match=f"/m: .*{cause}"):
            apply(tmp_path / "m", corpus / "new", out=tmp_path / "out")


def test_never_over_a_file(corpus, model, tmp_path):
    with pytest.raises(BadInput, match="model: it exists already"):
        train_on(corpus, model)
    with pytest.raises(BadInput, match=r"u\.wav: it exists already"):
        apply(model, corpus / "new", out=corpus / "new")
    with pytest.raises(BadInput, match="it exists already"), staged(tmp_path, ["late"]) as staging:
        (staging / "late").write_text("ours")
        (tmp_path / "late").write_text("theirs")
    assert (tmp_path / "late").read_text() == "theirs"
