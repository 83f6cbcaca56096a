"""Any amount of distinct audio, cut from the demo's synthetic speech."""

from functools import cache
from importlib.resources import files

import numpy as np
import soundfile

from tests.support.sounds import wav

SYSTEMS = ("reference", "robotic", "smoothed", "vocoded", "wobbly")
_RATE = 16_000


@cache
def _recording(system):
    clips = sorted(files("earmark.services.demo").glob(f"audio/quality/{system}/*.flac"))
    return np.concatenate([soundfile.read(clip, dtype="int16")[0] for clip in clips])


def stimuli(utterances, seconds, *, first=0):
    """Files by path. Each utterance starts elsewhere in the recording, so no two share a score."""
    span = np.arange(int(seconds * _RATE))
    return {
        f"{system}/u{number}.wav": wav(_recording(system).take(span + 1009 * number, mode="wrap"), _RATE)
        for system in SYSTEMS
        for number in range(first, first + utterances)
    }
