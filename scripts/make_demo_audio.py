"""Writes the demo's audio: sentences spoken by Piper's ljspeech voice, then changed with WORLD.

    pip install piper-tts huggingface_hub     # beside Earmark; nothing else needs them
    python scripts/make_demo_audio.py

Piper samples its durations and noise, so each run gives slightly different speech.
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy import ndimage, signal

from earmark.dsp.arrays import Floats
from earmark.dsp.pitch.f0 import world

OUT = Path(__file__).parents[1] / "app/earmark/services/demo/audio"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE = 16_000
SENTENCES = {
    "ferry": "The early ferry leaves at nine.",
    "lemons": "Did you remember the lemons?",
    "garden": "Rain fell on the garden all morning.",
    "piano": "Nobody moved the old piano.",
    "window": "Maria opened a window and waved.",
    "museum": "We were alone in the museum.",
}
INTONATION_SENTENCES = 5  # times four systems: the 20 pairs of Clark and Dusterhoff


class Vocoded:
    """WORLD's parameters of one sentence, to be spoken again with changes."""

    def __init__(self, speech: Floats) -> None:
        self.f0, times = world().harvest(speech, RATE, f0_floor=110, f0_ceil=500)
        self.envelope = world().cheaptrick(speech, self.f0, times, RATE)
        self.aperiodicity = world().d4c(speech, self.f0, times, RATE)
        voiced = np.flatnonzero(self.f0)
        pitch = np.interp(np.arange(len(self.f0)), voiced, np.log(self.f0[voiced]))
        self.centre = np.median(pitch[voiced])
        self.melody = ndimage.gaussian_filter1d(pitch, 3) - self.centre

    def speak(self, melody: Floats, *, blur: tuple[float, float] = (0, 0), buzz: bool = False) -> Floats:
        f0 = np.where(self.f0 > 0, np.exp(self.centre + melody), 0)
        envelope = np.exp(ndimage.gaussian_filter(np.log(self.envelope), blur))
        aperiodicity = self.aperiodicity**4 if buzz else self.aperiodicity
        return world().synthesize(f0, envelope, aperiodicity, RATE)


def degraded(speech: Floats, world: Vocoded, rng: np.random.Generator) -> dict[str, Floats]:
    muffle = signal.butter(2, 1800, fs=RATE, output="sos")
    jitter = ndimage.gaussian_filter1d(rng.normal(0, 0.2, len(world.f0)), 2)
    return {
        "reference": speech,
        "vocoded": world.speak(world.melody),
        "smoothed": world.speak(0.6 * world.melody, blur=(3, 4)),
        "wobbly": signal.sosfilt(muffle, world.speak(world.melody + jitter, blur=(2, 6))),
        "robotic": world.speak(0.05 * world.melody, blur=(6, 14), buzz=True),
    }


def reintoned(world: Vocoded) -> dict[str, Floats]:
    """A continuum from the sentence's own melody to its opposite, all through the same vocoder."""
    ramp = np.linspace(-0.2, 0.3, len(world.melody))
    return {
        "reference": world.speak(world.melody),
        "subdued": world.speak(0.7 * world.melody),
        "flat": world.speak(0.15 * world.melody),
        "rising": world.speak(0.4 * world.melody + 0.7 * ramp),
        "inverted": world.speak(-0.8 * world.melody + 0.6 * ramp),
    }


def write(folder: str, utterance: str, versions: dict[str, Floats]) -> None:
    for system, speech in versions.items():
        path = OUT / folder / system / f"{utterance}.flac"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, 0.5 * speech / np.abs(speech).max(), RATE, "PCM_16", compression_level=1)


def main() -> None:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    voice = PiperVoice.load(model, config)
    rng = np.random.default_rng(0)
    for number, (utterance, text) in enumerate(SENTENCES.items()):
        spoken = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
        speech = np.pad(soxr.resample(spoken.astype(np.float64), voice.config.sample_rate, RATE), RATE // 10)
        world = Vocoded(speech)
        write("quality", utterance, degraded(speech, world, rng))
        if number < INTONATION_SENTENCES:
            write("intonation", utterance, reintoned(world))


if __name__ == "__main__":
    main()
