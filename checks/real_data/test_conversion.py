"""Voice conversion between CMU ARCTIC's bdl and slt: 80 sentences to train, 20 to test."""

import numpy as np
import pytest
import soundfile

import earmark
from benchmarks.peers import pysptk, pyworld
from earmark.offline.convert import Analysis, analyse_files, convert_files, fit

LEAST_MCD_REDUCTION = {"gmm": 0.2, "blfw": 0.1}


@pytest.fixture(scope="module")
def training(data):
    return {name: analyse_files(sorted((data / "arctic" / name).iterdir())[:80]) for name in ("bdl", "slt")}


def held_out(data, speaker, folder):
    folder.mkdir()
    for path in sorted((data / "arctic" / speaker).iterdir())[80:]:
        (folder / path.name).symlink_to(path)
    return folder


def mean_mcd(reference, test):
    scores = [row["mcd"] for row in earmark.score(reference, test, metrics="mcd")]
    assert len(scores) == 20
    return np.mean(scores)


def mean_f0(folder):
    """By DIO, which the conversion does not use."""
    f0 = np.concatenate([pyworld.dio(*soundfile.read(path))[0] for path in folder.iterdir()])
    return f0[f0 > 0].mean()


@pytest.mark.parametrize(("source", "target"), [("bdl", "slt"), ("slt", "bdl")])
def test_converted_speech_is_nearer_the_target(data, training, tmp_path, source, target):
    pairs = list(zip(training[source], training[target], strict=True))
    converters = {tmp_path / method: fit(pairs, method=method) for method in LEAST_MCD_REDUCTION}
    sources, targets = (held_out(data, speaker, tmp_path / speaker) for speaker in (source, target))
    convert_files(converters, {path.stem: path for path in sources.iterdir()})
    before, wanted_f0 = mean_mcd(targets, sources), mean_f0(targets)
    for folder in converters:
        after, f0 = mean_mcd(targets, folder), mean_f0(folder)
        print(
            f"{source}-{target} {folder.name}: mcd {before:.2f} to {after:.2f}, F0 {f0:.1f}/{wanted_f0:.1f}"
        )
        assert after <= (1 - LEAST_MCD_REDUCTION[folder.name]) * before
        assert f0 == pytest.approx(wanted_f0, rel=0.05)
        for original in sources.iterdir():
            samples, _ = soundfile.read(folder / f"{original.stem}.wav")
            assert len(samples) == soundfile.info(original).frames
            assert 0.05 < np.abs(samples).max() < 0.96


@pytest.mark.parametrize("alpha", [-0.12, 0.07])
def test_blfw_recovers_a_known_warp_of_real_speech(training, alpha):
    def warped(one):
        cepstra = pysptk.freqt(np.pad(one.cepstra, ((0, 0), (1, 0))), 24, alpha)[:, 1:]
        return Analysis(cepstra, one.f0, one.spoken)

    learnt = fit([(one, warped(one)) for one in training["bdl"][:10]], method="blfw").cepstral_map
    assert learnt.alphas == pytest.approx(alpha, abs=0.002)
    assert np.abs(learnt.scalings).max() < 0.03


@pytest.mark.parametrize("method", LEAST_MCD_REDUCTION)
def test_the_posters_smallest_systems_still_convert(data, training, tmp_path, method):
    pairs = list(zip(training["bdl"], training["slt"], strict=True))[:10]
    sources, targets = (held_out(data, speaker, tmp_path / speaker) for speaker in ("bdl", "slt"))
    converters = {tmp_path / "out": fit(pairs, method=method, mixtures=64)}
    convert_files(converters, {path.stem: path for path in sources.iterdir()})
    before, after = mean_mcd(targets, sources), mean_mcd(targets, tmp_path / "out")
    print(f"{method} 10_64: mcd {before:.2f} to {after:.2f}")
    assert after <= (1 - LEAST_MCD_REDUCTION[method]) * before
