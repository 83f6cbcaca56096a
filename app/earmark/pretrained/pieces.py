"""What a model hears of a clip: one rate and level, no padding, and pieces that it can take."""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from earmark.dsp.arrays import Singles
from earmark.dsp.level import FRAME_SECONDS, HOP, Speech
from earmark.pretrained.files import in_package
from earmark.pretrained.running import load_onnx

_GAIN = 0.5  # from the active level of `Speech` to -26 dBFS, the usual level of speech tests
_SILENCE_DB = -45
_MARGIN_FRAMES = 20
_SHORTEST, _LONGEST, _SHORTEST_LAST, _PAUSE = (round(s / FRAME_SECONDS) for s in (10, 30, 2, 0.4))

_VAD_FRAME, _VAD_CONTEXT = 512, 64
_VAD_FRAMES_OF_SPEECH = 3


def whole(speech: Speech) -> Singles:
    """Without the silence at its ends."""
    sounding = np.flatnonzero(speech.levels > _SILENCE_DB)
    start, stop = max(sounding[0] - _MARGIN_FRAMES, 0), sounding[-1] + _MARGIN_FRAMES
    return (_GAIN * speech.samples[start * HOP : stop * HOP]).astype(np.float32)


def spoken_pieces(speech: Speech) -> list[Singles]:
    """Of up to 30 s, cut in pauses. Recognisers invent words for silence and noise, so those are left out."""
    near_sound = np.convolve(speech.levels > _SILENCE_DB, np.ones(2 * _PAUSE + 1))[_PAUSE:-_PAUSE] > 0
    levels = speech.levels[near_sound]
    kept = near_sound.repeat(HOP)[: len(speech.samples)]
    samples = (_GAIN * speech.samples[kept]).astype(np.float32)
    cuts = [0]
    while len(levels) - cuts[-1] > _LONGEST:
        start, stop = cuts[-1] + _SHORTEST, min(cuts[-1] + _LONGEST, len(levels) - _SHORTEST_LAST)
        energy = np.convolve(10 ** (levels[start:stop] / 10), np.ones(_PAUSE), "valid")
        cuts.append(start + int(energy.argmin()) + _PAUSE // 2)
    pieces = (samples[start * HOP : stop * HOP] for start, stop in pairwise([*cuts, len(levels)]))
    return [piece for piece in pieces if _has_speech(piece)]


def _has_speech(samples: Singles) -> bool:
    """By Silero's voice activity detector: about 0.1 s of speech anywhere is enough."""
    padded = np.pad(samples, (_VAD_CONTEXT, _VAD_FRAME))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _VAD_CONTEXT + _VAD_FRAME)[::_VAD_FRAME]
    state = np.zeros((1, 1, 128), np.float32)
    chances = _detector().run(None, {"input": frames.copy(), "h": state, "c": state})[0]
    return bool(np.count_nonzero(chances > 0.5) >= _VAD_FRAMES_OF_SPEECH)


@cache
def _detector() -> Any:
    # Importing the package would import torch, and set it to one thread.
    return load_onnx(in_package("silero_vad", "data/silero_vad_16k_sequence.onnx"))
