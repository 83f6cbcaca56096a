"""VERSA's `mcd_f0` in its dtw mode, as also in seq2seq-vc: Harvest, 39 coefficients with c0, and FastDTW."""

from dataclasses import replace

import numpy as np

from earmark.dsp.arrays import Floats, Mask
from earmark.dsp.dtw import fast_dtw
from earmark.dsp.level import resample_as_librosa
from earmark.dsp.pitch.contours import Contours
from earmark.dsp.pitch.f0 import frame_centres, harvest
from earmark.dsp.spectral.cepstra import DECIBELS, circle_weights, power_to_cepstra
from earmark.dsp.spectral.envelope import envelopes
from earmark.errors import Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording
from earmark.metrics.reference import f0_corr, f0_rmse, mcd

_TAPS = 255
_CUT_HZ = 70
_SIZE = 1024
_MOST_SECONDS = 60  # Harvest's memory grows with the square of the length


def _analysis(recording: Recording, rate: int) -> tuple[Floats, Floats, Mask]:
    """F0, cepstra, and which frames are loud."""
    if len(recording.samples) > _MOST_SECONDS * recording.rate:
        raise Undefined(f"the {recording.role} is longer than this preset's limit of {_MOST_SECONDS} s")
    samples = resample_as_librosa(recording.samples, recording.rate, rate).astype(np.float64) * 32767
    samples = np.convolve(samples, _high_pass(rate))[: len(samples)]
    f0 = harvest(samples, rate, 40, 800)
    envelope = np.concatenate(list(envelopes(samples, rate, frame_centres(len(f0), rate), f0, size=_SIZE)))
    power = envelope @ circle_weights(envelope.shape[1])
    return f0, power_to_cepstra(envelope, order=39, alpha=0.466), power > power.mean() / 100


def _high_pass(rate: int) -> Floats:
    """As `scipy.signal.firwin` makes it: a Hamming-windowed sinc, with a gain of 1 at Nyquist."""
    offsets, cut = np.arange(_TAPS) - _TAPS // 2, _CUT_HZ / (rate // 2)
    taps = (np.sinc(offsets) - cut * np.sinc(cut * offsets)) * np.hamming(_TAPS)
    return taps / (taps @ np.cos(np.pi * offsets))  # type: ignore[no-any-return]


def _both(pair: Pair) -> list[tuple[Floats, Floats, Mask]]:
    rate = min(pair.reference.rate, pair.test.rate)  # VERSA resamples the higher
    return [side.cached(_analysis, rate) for side in (pair.reference, pair.test)]


def _mcd(pair: Pair) -> Score:
    reference, test = (cepstra[loud] for _, cepstra, loud in _both(pair))
    return Score(DECIBELS * float(fast_dtw(test, reference).distances(test, reference).mean()))


def _contours(pair: Pair) -> Contours:
    (reference_f0, reference), (test_f0, test) = ((f0[f0 > 0], c[f0 > 0]) for f0, c, _ in _both(pair))
    if not (len(reference) and len(test)):
        raise Undefined("no frame is voiced in both files")
    path = fast_dtw(test, reference)
    return Contours(None, reference_f0[path.second], test_f0[path.first])


def _as_versa(metric: Metric) -> Metric:
    return replace(metric, version=2, settings=(), needs=("audio",), variant="versa")


METRICS = (
    replace(_as_versa(mcd.METRIC), compute=_mcd),
    replace(_as_versa(f0_rmse.METRICS[0]), compute=lambda pair: f0_rmse.f0_rmse(_contours(pair))),
    replace(_as_versa(f0_corr.METRICS[0]), compute=lambda pair: f0_corr.f0_corr(_contours(pair))),
)
