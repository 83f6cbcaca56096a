"""The constant delay between two versions of one recording, if they have one."""

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.level import FRAME_SECONDS, Speech

_WINDOW, _REACH = 150, 50  # frames: each 0.75 s of speech is looked for within 0.25 s of where it should be
_TOLERANCE = 0.05  # by how much the correlation may be higher elsewhere
_SHARE_IN_PLACE = 0.9

_SEARCH_SECONDS = 0.015  # around the delay of the envelopes
_SAME_WAVEFORM = 0.3  # under this correlation a peak is chance, as with a vocoder that makes its own phase


def constant_delay(reference: Speech, test: Speech) -> float | None:
    """In seconds. It goes by the envelopes, which noise and coding change less than they do the spectra."""
    from scipy.signal import correlate

    ours, theirs = (10 ** (speech.levels / 20) for speech in (reference, test))
    shift = int(correlate(theirs - theirs.min(), ours - ours.min()).argmax()) - len(ours) + 1
    in_place, weights = [], []
    for start in range(0, len(ours), _WINDOW // 2):
        window = excerpt(ours, start, _WINDOW)
        around = excerpt(theirs, start + shift - _REACH, _WINDOW + 2 * _REACH)
        fits = _standardised(np.lib.stride_tricks.sliding_window_view(around, _WINDOW)) @ _standardised(
            window
        )
        in_place.append(fits[_REACH] >= fits.max() - _TOLERANCE)
        weights.append(window.std())  # a window without rises and falls cannot tell
    if np.average(in_place, weights=weights) < _SHARE_IN_PLACE:
        return None
    return float(test.times[0] - reference.times[0]) + shift * FRAME_SECONDS


def without_delay(reference: Floats, test: Floats, rate: int, seconds: float) -> Floats:
    """`test` at the reference's length. If their waveforms match, the delay is refined to the sample."""
    from scipy.signal import correlate

    reach = round(_SEARCH_SECONDS * rate)
    around = excerpt(test, round(seconds * rate) - reach, len(reference) + 2 * reach)
    products = np.abs(correlate(around, reference, "valid"))
    has_peak = products.max() > _SAME_WAVEFORM * np.linalg.norm(around) * np.linalg.norm(reference)
    return excerpt(around, int(products.argmax()) if has_peak else reach, len(reference))


def excerpt(values: Floats, start: int, length: int) -> Floats:
    """With zeros where it lies outside the values.

    >>> excerpt(np.array([1.0, 2.0]), -1, 4).tolist()
    [0.0, 1.0, 2.0, 0.0]
    """
    inside = values[max(start, 0) : max(start + length, 0)]
    before = min(max(-start, 0), length)
    return np.pad(inside, (before, length - before - len(inside)))


def _standardised(windows: Floats) -> Floats:
    centred = windows - windows.mean(axis=-1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-12))
