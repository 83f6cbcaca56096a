import numpy as np
import pytest
from scipy import linalg, signal

from earmark.errors import Undefined
from earmark.formats.ema.reader import Ema
from earmark.voice.inversion.accuracy import accuracy
from earmark.voice.inversion.frames import Frames, Utterance, analyse, positions_at
from earmark.voice.inversion.gsc import Gsc
from earmark.voice.inversion.perceptron import Perceptron
from earmark.voice.inversion.smoothing import Smoothing, tune_smoothing
from earmark.voice.inversion.training import split_by_sentence
from tests.support.sounds import voice


def frames(first_coefficients):
    count = len(first_coefficients)
    cepstra = np.outer(first_coefficients, np.eye(1, 24)).astype(np.float32)
    return Frames(np.arange(count) / 100, cepstra, count / 100)


@pytest.mark.parametrize(("cutoff", "weight"), [(3, 0.01), (8, 1), (20, 50)])
def test_gsc_equals_least_squares_on_its_criterion(cutoff, weight):
    """Minimises |h * x|^2 + C sum p (x - neighbour)^2 outright, with scipy's filter on the mirrored x."""
    rng, n, neighbours = np.random.default_rng(0), 12, 5
    training, positions, heard = rng.normal(size=40), rng.normal(10, 3, (40, 1)), rng.normal(size=n)
    gsc = Gsc.of([Utterance("s", frames(training), positions)], neighbours)
    solved = Smoothing(np.array([cutoff]), np.array([weight])).apply(gsc.invert(frames(heard)))

    impulse = signal.sosfilt(signal.butter(5, cutoff, "high", fs=100, output="sos"), np.eye(1, 400 * n)[0])
    filtering = linalg.circulant(impulse.reshape(-1, 2 * n).sum(axis=0))
    rows = [filtering @ np.vstack([np.eye(n), np.eye(n)[::-1]]) / np.sqrt(2)]
    wanted = [np.zeros(2 * n)]
    for frame, distances in enumerate(np.abs(heard[:, None] - training)):
        nearest = np.argsort(distances)[:neighbours]
        root = np.sqrt(weight / distances[nearest] / (1 / distances[nearest]).sum())
        rows.append(np.outer(root, np.eye(n)[frame]))
        wanted.append(root * positions[nearest, 0])
    np.testing.assert_allclose(solved[:, 0], linalg.lstsq(np.vstack(rows), np.hstack(wanted))[0], atol=1e-4)


@pytest.mark.parametrize("length", [1, 2, 51])
def test_smoothing_keeps_a_constant_constant(length):
    smoothing = Smoothing(np.array([1.5, 20]), np.array([0.001, 100]))
    np.testing.assert_allclose(smoothing.apply(np.full((length, 2), 10.0)), 10)


def test_each_channel_gets_the_smoothing_that_suits_it():
    truth = np.sin(2 * np.pi * np.outer(np.arange(600) / 100, [1, 10]))
    rough = truth + np.random.default_rng(0).normal(0, 0.5, truth.shape)
    holed = truth.copy()
    holed[200:260] = np.nan
    tuned = tune_smoothing([rough], [holed])
    slow, fast = (tuned.apply(rough) - truth).std(axis=0)
    assert slow < 0.16
    assert fast < 0.33
    assert tuned.cutoffs[0] < tuned.cutoffs[1] / 3


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in [(4, 5), (6, 5), (6, 2)]]
    inputs, targets = rng.normal(size=(7, 3)), rng.normal(size=(7, 2))
    dropout = rng.choice([0, 1.5], (2, 7, 5), p=[0.3, 0.7])

    def loss():
        values = inputs
        for layer, scale in zip(layers, dropout, strict=False):
            values = (values @ layer[:-1] + layer[-1]).clip(0) * scale
        return ((values @ layers[2][:-1] + layers[2][-1] - targets) ** 2).sum() / 2 / 7

    for layer, gradient in zip(layers, Perceptron(layers).gradients(inputs, targets, dropout), strict=True):
        for at in np.ndindex(layer.shape):
            before = loss()
            layer[at] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[at], abs=1e-3)


@pytest.mark.parametrize(("sentences", "length", "held"), [(3, 10, 3), (20, 10, 20), (150, 500, 30)])
def test_folds_hold_out_whole_sentences(sentences, length, held):
    one = frames(np.zeros(length)), np.zeros((length, 1))
    folds = split_by_sentence([Utterance(str(n % sentences), *one) for n in range(2 * sentences)])
    for fold in folds:
        assert not {u.sentence for u in fold.training} & {u.sentence for u in fold.held_out}
        assert len(fold.training) + len(fold.held_out) == 2 * sentences
    assert sum(len(fold.held_out) for fold in folds) == 2 * held


def test_a_click_before_noise_is_not_where_speech_starts():
    samples = np.pad(voice(), 8000) + np.random.default_rng(0).normal(0, 0.002, 32_000)
    samples[100:140] += 0.1 * (-1) ** np.arange(40)
    times = analyse(samples.astype(np.float32), 16_000).times
    assert (times[0], times[-1]) == pytest.approx((0.5, 1.5), abs=0.11)


def test_ema_is_low_passed_onto_the_frames_and_masked_where_absent():
    times = np.arange(400) / 500
    track = np.sin(2 * np.pi * 4 * times) + np.sin(2 * np.pi * 60 * times)
    track[(times > 0.405) & (times < 0.495)] = np.nan
    positions = positions_at(frames(np.zeros(100)), Ema(times, track[:, None], ("tt_x",)), ["tt_x"])[:, 0]
    assert np.flatnonzero(np.isnan(positions)).tolist() == [*range(41, 50), *range(80, 100)]
    np.testing.assert_allclose(positions[10:30], np.sin(2 * np.pi * 4 * np.arange(10, 30) / 100), atol=0.005)


@pytest.mark.parametrize("seconds", [0.4, 2.5])
def test_ema_of_quite_another_length_does_not_pair(seconds):
    times = np.arange(0, seconds, 0.005)
    with pytest.raises(Undefined, match="do not pair"):
        positions_at(frames(np.zeros(100)), Ema(times, times[:, None], ("tt_x",)), ["tt_x"])


def test_accuracy_pools_the_measured_frames():
    estimates = [np.array([[1.0, 5], [2, 5]]), np.array([[9.0, 5], [3, 5]])]
    measured = [np.array([[1.0, 4], [3, 6]]), np.array([[0, np.nan], [2, 5]])]
    a, b = accuracy("ab", estimates, measured)
    assert (a.rmse, a.correlation, a.sd) == pytest.approx((np.sqrt(2 / 3), 0.5, np.sqrt(2 / 3)))
    assert b.correlation is None
