import numpy as np
from scipy import signal

from benchmarks.peers import pysptk
from earmark.dsp.level import prepare
from earmark.dsp.spectral.cepstra import mel_cepstra, power_to_cepstra


def test_the_matrix_product_equals_sp2mc():
    envelope = np.exp(np.random.default_rng(0).normal(-5, 3, (6, 449)))
    np.testing.assert_allclose(
        power_to_cepstra(envelope, order=24, alpha=0.42), pysptk.sp2mc(envelope, 24, 0.42), atol=1e-10
    )


def test_a_filter_adds_its_own_cepstrum():
    pulses = np.tile(np.eye(128)[0] / 2, 125)
    plain, filtered = (prepare(x, 16_000) for x in (pulses, signal.lfilter([1, -0.5], 1, pulses)))
    before, after = (
        mel_cepstra(speech, np.full(len(speech.times), 125.0))[100] for speech in (plain, filtered)
    )
    _, response = signal.freqz([1, -0.5], worN=np.linspace(0, 7000, 449), fs=16_000)
    np.testing.assert_allclose(after - before, pysptk.sp2mc(np.abs(response) ** 2, 24, 0.42)[1:], atol=0.003)
