"""From a recording to the features that conversion changes, and back."""

from dataclasses import dataclass

import numpy as np

from earmark.dsp.arrays import Floats, Indices, Singles
from earmark.dsp.level import FRAME_SECONDS, HOP, RATE, check_audible, high_pass, resample
from earmark.dsp.pitch.f0 import CEILING_HZ, FLOOR_HZ
from earmark.dsp.spectral.cepstra import power_to_cepstra, warped_cosines
from earmark.dsp.spectral.envelope import envelopes
from earmark.errors import Undefined
from earmark.voice.resynthesis import Vocoded, unclipped_gain

# These four are part of the model format: a saved model means nothing under other values.
ORDER = 24
_ALPHA = 0.42
_FLOOR = 1e-6  # 60 dB under each frame's peak
_TOP_HZ = 7400  # above it the envelope is held flat, so that a resampler's roll-off is not learned


@dataclass(frozen=True)
class Analysis:
    """One row every 5 ms."""

    cepstra: Floats  # c1-c24
    f0: Floats  # Hz; 0 is unvoiced
    spoken: Indices  # the frames outside pauses


class Utterance:
    """A recording at 16 kHz, which can be spoken again with other cepstra and F0."""

    def __init__(self, samples: Singles, rate: int) -> None:
        if rate < RATE:
            raise Undefined(f"conversion needs a sample rate of {RATE} Hz or more, and this has {rate}")
        check_audible(samples, rate, "the recording")
        # Rumble and offset would count as power, and come back as audible noise.
        signal = high_pass(resample(samples - samples.mean(), rate, RATE)).astype(np.float32)
        self._voice = voice = Vocoded(signal, RATE, floor_hz=FLOOR_HZ, ceiling_hz=CEILING_HZ)
        frames, voiced = np.arange(len(voice.times)), np.flatnonzero(voice.original_f0)
        pitch = np.interp(frames, voiced, voice.original_f0[voiced])
        power = np.concatenate([*envelopes(voice.signal, RATE, frames * HOP, pitch, size=voice.fft_size)])
        self._power = power.sum(axis=1, keepdims=True)
        top = _TOP_HZ * voice.fft_size // RATE
        power[:, top:] = power[:, top, None]
        power += _FLOOR * power.max(axis=1, keepdims=True)
        spoken = np.intersect1d(frames, np.floor(voice.spoken_times / FRAME_SECONDS + 0.501).astype(np.intp))
        cepstra = power_to_cepstra(power, order=ORDER, alpha=_ALPHA)[:, 1:]
        self.analysis = Analysis(cepstra, voice.original_f0, spoken)

    def speak(self, changed: Analysis) -> Floats:
        """Each frame keeps its power and aperiodicity; the whole is turned down if it would clip."""
        log_power = 2 * changed.cepstra @ warped_cosines(self._voice.fft_size // 2 + 1, ORDER, _ALPHA)[1:]
        # WORLD takes the logarithm again, so no bin may round to 0.
        envelope = np.exp(np.maximum(log_power - log_power.max(axis=1, keepdims=True), -50))
        envelope *= self._power / envelope.sum(axis=1, keepdims=True)
        samples = self._voice.speak(changed.f0, envelope)
        return samples * unclipped_gain(samples)
