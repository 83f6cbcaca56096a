"""Mel-cepstra of WORLD's spectral envelope."""

from functools import cache

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.level import FRAME_SECONDS, RATE, Speech
from earmark.dsp.native import pysptk, pyworld

_ORDER = 24
_ALPHA = 0.42
_FFT = 1024
_BINS = 7000 * _FFT // RATE + 1  # above 7 kHz, resamplers differ more than voices do
_FLOOR = 1e-6  # 60 dB under each frame's peak
_F0_WITHOUT_VOICE = 160.0


def mel_cepstra(speech: Speech, f0: Floats) -> Floats:
    """c1-c24 of the spoken frames."""
    voiced = np.flatnonzero(f0)
    frames = speech.spoken
    pitch = np.interp(frames, voiced, f0[voiced]) if len(voiced) else np.full(len(frames), _F0_WITHOUT_VOICE)
    envelope = pyworld.cheaptrick(speech.samples, pitch, frames * FRAME_SECONDS, RATE, fft_size=_FFT)
    band = envelope[:, :_BINS]
    return envelope_to_cepstra(band + _FLOOR * band.max(axis=1, keepdims=True))[:, 1:]


def envelope_to_cepstra(envelope: Floats) -> Floats:
    """`pysptk.sp2mc` as one matrix product: it is linear in the log spectrum."""
    return np.log(envelope) @ _cepstral_basis(envelope.shape[1])


@cache
def _cepstral_basis(bins: int) -> Floats:
    return np.asarray(pysptk.sp2mc(np.exp(np.eye(bins)), _ORDER, _ALPHA))
