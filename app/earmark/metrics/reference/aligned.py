"""PESQ, STOI and SI-SDR. They compare the two sounds moment by moment, so they suit codecs and vocoders."""

import math
import warnings
from functools import partial

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.delay import constant_delay, without_delay
from earmark.dsp.level import RATE, resample
from earmark.errors import Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.pair import Pair

_LONGEST_FOR_PESQ = 30  # seconds: its C code overruns a table of 50 bursts of speech


def _aligned(pair: Pair, rate: int) -> tuple[Floats, Floats]:
    """The reference, and the clip without its delay."""
    if (delay := constant_delay(pair.reference.speech, pair.test.speech)) is None:
        raise Undefined("the clip is not aligned in time with the reference, even after a constant delay")
    reference, test = (resample(s.samples, s.rate, rate).astype(float) for s in (pair.reference, pair.test))
    return reference, without_delay(reference, test, rate, delay)


def _pesq(pair: Pair) -> Score:
    import pesq

    if pair.reference.seconds > _LONGEST_FOR_PESQ:
        raise Undefined(f"PESQ takes clips of up to {_LONGEST_FOR_PESQ} s")
    try:
        return Score(pesq.pesq(RATE, *_aligned(pair, RATE), "wb"))
    except (pesq.NoUtterancesError, pesq.BufferTooShortError) as error:
        raise Undefined("there is too little speech for PESQ") from error


def _stoi(pair: Pair) -> Score:
    from pystoi import stoi

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Not enough STFT frames")  # it would return 0.00001
        try:
            return Score(stoi(*_aligned(pair, RATE), RATE))
        except RuntimeWarning as error:
            raise Undefined("STOI needs at least 0.4 s of speech") from error


def _si_sdr(pair: Pair) -> Score:
    """Le Roux et al. (2019), at the reference's rate and without the means."""
    reference, test = (samples - samples.mean() for samples in _aligned(pair, pair.reference.rate))
    target = (test @ reference) / (reference @ reference) * reference
    if not (distortion := np.sum((test - target) ** 2)):
        raise Undefined("the clip is a copy of the reference, so the ratio is infinite")
    return Score(10 * math.log10(target @ target / distortion))


_metric = partial(Metric, version=1, identical=None, higher_is_closer=True, is_default=False)
METRICS = (
    _metric("pesq", "PESQ, wide band", compute=_pesq, packages=("pesq",)),
    _metric("stoi", "STOI", compute=_stoi, packages=("pystoi",)),
    _metric("si_sdr", "Scale-invariant SDR (dB)", compute=_si_sdr),
)
