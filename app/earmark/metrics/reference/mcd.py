"""Mel-cepstral distortion (Kubichek 1993), in dB: 10 sqrt(2) / ln 10 times a mean Euclidean distance.

From audio: c1-c24 along the exact DTW path. Level, silence and everything above 7 kHz are left out.
From ready cepstra: every coefficient but c0 and every frame, as in Shannon's `mcd` package.
"""

from dataclasses import replace

import numpy as np

from earmark.dsp.spectral.cepstra import DECIBELS
from earmark.errors import Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.pair import Pair


def _from_audio(pair: Pair) -> Score:
    return Score(DECIBELS * pair.warp.mean_distance(pair.reference.cepstra, pair.test.cepstra))


def _from_ready_cepstra(pair: Pair) -> Score:
    reference, test = pair.cepstra
    if pair.options.align != "none":
        distances, alignment = pair.warp.distances(reference, test), "dtw"
    elif len(reference) == len(test):
        distances, alignment = np.linalg.norm(reference - test, axis=1), "none"
    else:
        raise Undefined(f"{len(reference)} frames against {len(test)} cannot be compared frame by frame")
    details: dict[str, float | str] = {"frames": len(reference), "alignment": alignment}
    return Score(DECIBELS * float(distances.sum()) / len(reference), details=details)


METRIC = Metric("mcd", "Mel-cepstral distortion (dB)", version=1, compute=_from_audio, needs=("cepstra",))
FROM_READY_CEPSTRA = replace(
    METRIC, compute=_from_ready_cepstra, settings=("cepstra_width", "align"), variant="cepstra"
)
