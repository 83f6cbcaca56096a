"""Log-spectral distance, in dB, over the reference's whole band.

The mean, along the exact DTW path, of the RMS difference between two frames' 80 mel bands. Both files are
brought to one level, and frames 40 dB under the loudest are left out.
"""

import math

from earmark.dsp.arrays import Floats
from earmark.dsp.dtw import dtw
from earmark.dsp.level import resample
from earmark.dsp.spectral.mel_bands import BANDS, log_mel_bands
from earmark.metrics.base import Metric, Score
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording


def _bands(recording: Recording, rate: int) -> Floats:
    onset = recording.speech.onset
    return log_mel_bands(resample(recording.samples, recording.rate, rate), rate, onset=onset)


def _lsd(pair: Pair) -> Score:
    reference, test = (side.cached(_bands, pair.reference.rate) for side in (pair.reference, pair.test))
    return Score(dtw(reference, test).mean_distance(reference, test) / math.sqrt(BANDS))


METRIC = Metric(name="lsd", title="Log-spectral distance (dB)", version=1, compute=_lsd)
