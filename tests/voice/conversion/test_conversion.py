"""The methods on arrays, against dense algebra, SciPy, SPTK and maps that are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.peers import pysptk
from earmark.errors import BadInput
from earmark.formats.model_files import ModelFile, decode_model_file
from earmark.voice.conversion.analysis import Analysis
from earmark.voice.conversion.blfw import WarpAndScale, warp
from earmark.voice.conversion.converter import decode_converter
from earmark.voice.conversion.gmm import likeliest_trajectory, with_deltas
from earmark.voice.conversion.mixture import Mixture, fit_mixture
from earmark.voice.conversion.pitch import PitchMap
from earmark.voice.conversion.training import fit

METHODS = ["gmm", "blfw"]
DECAY = 1 / np.arange(1, 25)


def freqt(cepstra, alpha):
    return pysptk.freqt(np.pad(cepstra, ((0, 0), (1, 0))), 24, alpha)[:, 1:]


def sentence(seed, frames=120, f0=(100, 125)):
    """Cepstra that glide between random points. Every third frame is unvoiced."""
    points = np.random.default_rng(seed).normal(size=(24, 12))
    cepstra = np.column_stack([np.interp(np.linspace(0, 11, frames), range(12), row) for row in points])
    return Analysis(cepstra * DECAY, np.resize([*f0, 0.0], frames), np.arange(frames))


@pytest.mark.parametrize("frames", [1, 2, 3, 17])
def test_mlpg_equals_a_dense_solve(frames):
    rng = np.random.default_rng(frames)
    means, variances = rng.normal(size=(frames, 6)), rng.uniform(0.1, 2, (frames, 6))
    window = np.vstack([np.eye(frames), (np.eye(frames, k=1) - np.eye(frames, k=-1))[1:-1] / 2])
    for d in range(3):
        mean, variance = (np.concatenate([both[:, d], both[1:-1, 3 + d]]) for both in (means, variances))
        dense = np.linalg.solve(window.T / variance @ window, window.T / variance @ mean)
        assert likeliest_trajectory(means, variances)[:, d] == pytest.approx(dense)


def test_mlpg_undoes_the_deltas():
    assert with_deltas(np.array([[0.0], [1], [4]])).tolist() == [[0, 0.5], [1, 2], [4, 1.5]]
    cepstra = sentence(0).cepstra
    assert likeliest_trajectory(with_deltas(cepstra), np.ones((120, 48))) == pytest.approx(cepstra)


def test_posteriors_equal_scipys():
    rng = np.random.default_rng(0)
    roots, frames = rng.normal(size=(3, 4, 2, 2)), rng.normal(size=(20, 4, 2))
    mixture = Mixture(np.array([0.2, 0.3, 0.5]), rng.normal(size=(3, 4, 2)), roots @ roots.mT + np.eye(2))
    joint = np.tile(mixture.weights, (20, 1))
    for m, f in np.ndindex(3, 4):
        joint[:, m] *= stats.multivariate_normal(mixture.means[m, f], mixture.covariances[m, f]).pdf(
            frames[:, f]
        )
    assert mixture.posteriors(frames) == pytest.approx(joint / joint.sum(axis=1, keepdims=True))


def test_em_recovers_a_known_mixture():
    rng = np.random.default_rng(0)
    means, covariances = [[-2, 0], [2, 1]], [[[1, 0.8], [0.8, 1]], [[0.5, -0.3], [-0.3, 2]]]
    frames = np.vstack([*map(rng.multivariate_normal, means, covariances, [6000, 14_000])])
    mixture = fit_mixture(frames[:, None], 2)
    order = mixture.weights.argsort()
    assert mixture.weights[order] == pytest.approx([0.3, 0.7], abs=0.01)
    assert mixture.means[order, 0] == pytest.approx(np.array(means), abs=0.05)
    assert mixture.covariances[order, 0] == pytest.approx(np.array(covariances), abs=0.07)


def test_the_warp_equals_sptks():
    cepstra, alphas = sentence(0, frames=9).cepstra, np.linspace(-0.4, 0.4, 9)
    expected = np.vstack([freqt(frame[None], alpha) for frame, alpha in zip(cepstra, alphas, strict=True)])
    assert warp(cepstra, alphas) == pytest.approx(expected, abs=1e-12)


def test_blfw_recovers_a_warp_for_each_class_of_sound():
    low, high = (sentence(seed).cepstra + np.eye(24)[0] * tilt for seed, tilt in enumerate([-6, 6]))
    target = np.vstack([freqt(low, -0.1), freqt(high, 0.15)])
    learnt = WarpAndScale.fit(np.vstack([low, high]), target, 2, None)
    assert learnt.alphas[learnt.mixture.means[:, 0, 0].argsort()] == pytest.approx([-0.1, 0.15], abs=1e-4)
    assert learnt.scalings == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("method", "change"),
    [("gmm", lambda c: 0.7 * c + DECAY), ("blfw", lambda c: freqt(c, 0.1) + 0.2 * DECAY)],
    ids=METHODS,
)
def test_a_known_change_is_learnt_from_sentences_at_another_speed(method, change):
    slow = [sentence(seed, frames=170) for seed in range(20)]
    pairs = [(sentence(seed), replace(one, cepstra=change(one.cepstra))) for seed, one in enumerate(slow)]
    new = sentence(99)
    error = fit(pairs, method=method, mixtures=2).convert(new).cepstra - change(new.cepstra)
    # Not exact: the GMM also learns the smaller deltas of the slower speaker.
    assert np.linalg.norm(error) < 0.15 * np.linalg.norm(new.cepstra - change(new.cepstra))


def test_log_f0_takes_the_targets_mean_and_spread():
    converter = fit([(sentence(0, f0=(100, 200)), sentence(0, f0=(150, 600)))], method="gmm")
    converted = converter.convert(replace(sentence(1, frames=5), f0=np.array([100, 0, 150, 200, 600.0])))
    assert converted.f0 == pytest.approx([150, 0, 150 * 1.5**2, 600, 1000])


def test_a_sentences_f0_level_carries_over_only_if_the_speakers_share_it():
    low, high = np.array([80.0, 125]), np.array([160.0, 250])
    style = PitchMap.fit([low, high] * 2, [2 * low, 2 * high] * 2)
    drift = PitchMap.fit([low, high] * 2, [2 * low, 2 * low, 2 * high, 2 * high])
    assert style.convert(high) == pytest.approx(2 * high)
    assert drift.convert(high) == pytest.approx(2 * np.sqrt(low * high), rel=0.002)


def test_global_variance_restores_what_the_gmm_smooths_away():
    def unpredictable(seed):
        return replace(sentence(seed), cepstra=sentence(seed).cepstra + sentence(seed + 100).cepstra)

    pairs = [(sentence(seed), unpredictable(seed)) for seed in range(20)]
    wanted = np.mean([target.cepstra.var(axis=0) for _, target in pairs], axis=0)

    def share(global_variance):
        converter = fit(pairs, method="gmm", mixtures=1, global_variance=global_variance)
        converted = [converter.convert(sentence(seed)).cepstra for seed in range(200, 240)]
        return np.mean(np.var(converted, axis=1) / wanted)

    assert share(False) < 0.7
    assert share(True) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_more_mixtures_than_distinct_frames_and_a_monotone(method):
    still = Analysis(np.tile(DECAY, (400, 1)), np.full(400, 100.0), np.arange(400))
    data = fit([(still, still)], method=method, mixtures=16, global_variance=True).encode()
    converted = decode_converter(data, "m").convert(still)
    assert converted.cepstra == pytest.approx(still.cepstra, abs=1e-4)
    assert converted.f0 == pytest.approx(100)


def test_the_mixtures_suit_the_amount_of_speech():
    pairs = [(sentence(seed), sentence(seed)) for seed in range(12)]
    assert [fit(pairs[:count], method="gmm").mixtures for count in (1, 12)] == [1, 8]
    with pytest.raises(
        BadInput, match=r"1\.2 s of parallel speech is too little for 13 mixtures.*at most 12"
    ):
        fit(pairs[:2], method="gmm", mixtures=13)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_is_the_same_every_time_and_after_saving(method):
    pairs = [(sentence(seed), sentence(seed + 1, f0=(200, 300))) for seed in range(3)]
    first, second = (fit(pairs, method=method, mixtures=3, global_variance=True) for _ in range(2))
    assert first.encode() == second.encode()
    saved, kept = (one.convert(sentence(9)) for one in (decode_converter(first.encode(), "m"), first))
    assert (saved.cepstra, saved.f0) == (pytest.approx(kept.cepstra), pytest.approx(kept.f0))


# Version 1 of the format, written out: every later release must open these and do the same.
SHARED = {"weights": [1.0], "log_f0_means": np.log([100, 200]), "log_f0_deviations": [0.1, 0.1]}
SHARED |= {"f0_level_share": 1.0, "variance_gains": np.ones(24)}
VERSION_1 = {
    "gmm": SHARED
    | {"means": np.tile([0.0, 0], (1, 48, 1)), "covariances": np.tile([[1, 0.5], [0.5, 1]], (1, 48, 1, 1))},
    "blfw": SHARED
    | {"means": np.zeros((1, 24, 1)), "covariances": np.ones((1, 24, 1, 1))}
    | {"alphas": [0.1], "scalings": [DECAY]},
}


@pytest.mark.parametrize(
    ("method", "change"), [("gmm", lambda c: c / 2), ("blfw", lambda c: freqt(c, 0.1) + DECAY)], ids=METHODS
)
def test_the_first_format_keeps_its_meaning(method, change):
    data = ModelFile("conversion", 1, {"method": method}, VERSION_1[method]).encode()
    converted = decode_converter(data, "m").convert(sentence(0))
    assert converted.cepstra == pytest.approx(change(sentence(0).cepstra))
    assert converted.f0[:3] == pytest.approx([200, 250, 0])


@pytest.mark.parametrize("method", METHODS)
def test_any_damaged_array_is_named(method):
    data = fit([(sentence(0), sentence(1))], method=method, mixtures=2).encode()
    file = decode_model_file(data, "m", kind="conversion", version=1)
    for key, array in file.arrays.items():
        others = {name: other for name, other in file.arrays.items() if name != key}
        wrong = [array * np.nan, array + 1e9, array[..., None], array.astype(str)]
        wrong += [-array] * (key in {"weights", "covariances", "log_f0_deviations"})
        for arrays in [others, *(others | {key: value} for value in wrong)]:
            with pytest.raises(BadInput, match=f"m: the model is damaged: its {key}"):
                decode_converter(replace(file, arrays=arrays).encode(), "m")
