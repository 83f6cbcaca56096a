"""A synthetic corpus in which articulation is known to drive the sound.

Three gestures (opening, fronting and rounding) move the coils, and set the first three formants.
"""

from pathlib import PurePosixPath

import numpy as np

from earmark.formats.corpus.sources import Entry
from tests.support.sounds import wav

RATE = 16_000
EMA_RATE = 200
SILENCE = 0.15  # seconds at either end
# Where each coil rests, then its mm per unit of each gesture.
COILS = {
    "ll_x": (10, -1, 0, 3),
    "ll_y": (-25, -5, 0, 2),
    "tt_x": (20, 0, -6, 1),
    "tt_y": (-10, -6, 2, 0),
    "tb_x": (40, 1, -7, 0),
    "tb_y": (-5, -4, 4, 0),
}
CHANNELS = tuple(COILS)
SPEAKERS = [(110, 1.0), (200, 1.15), (150, 1.07)]  # F0 in Hz, and what the tract's length does to formants


def articulated_corpus(sentences, *, speaker=0, seed=0, seconds=1.5):
    """Files by name: s01.wav, s01.ema and so on. `sentences` is a count, or the sentences' numbers.

    A sentence's articulation depends on its number, `seed` and `seconds`, not on the speaker.
    """
    files = {}
    for number in range(1, sentences + 1) if isinstance(sentences, int) else sentences:
        samples, times, positions = articulated(number, speaker=speaker, seed=seed, seconds=seconds)
        files[f"s{number:02}.wav"] = wav(samples, RATE)
        files[f"s{number:02}.ema"] = mocha_track(times, positions)
    return files


def articulated(number, *, speaker=0, seed=0, seconds=1.5):
    """One sentence's samples, and its EMA's times and positions in mm. The speech lasts `seconds`."""
    rng = np.random.default_rng([seed, number])
    times = np.arange(round((seconds + 2 * SILENCE) * EMA_RATE)) / EMA_RATE
    # Whole cycles have no mean, which the inverter could not hear: it removes each utterance's.
    hertz = np.maximum(1, np.round(rng.uniform(1, 5, (3, 4, 1)) * seconds)) / seconds
    waves = np.sin(2 * np.pi * (hertz * times + rng.random((3, 4, 1))))
    gestures = np.tanh(waves.sum(axis=1) / 2)
    table = np.array(list(COILS.values()))
    positions = table[:, 0] + gestures.T @ table[:, 1:].T + rng.normal(0, 0.2, (len(times), len(COILS)))
    return _sound(times, gestures, *SPEAKERS[speaker], rng), times, positions


def _sound(times, gestures, f0, scale, rng):
    clock = np.arange(len(times) * RATE // EMA_RATE) / RATE
    pitch = f0 * (1 + 0.08 * np.sin(2 * np.pi * (0.7 * times + rng.random())))
    formants = scale * (np.array([[520], [1550], [2750]]) + np.array([[220], [550], [-350]]) * gestures)
    phase = 2 * np.pi * np.cumsum(np.interp(clock, times, pitch)) / RATE
    samples = np.zeros(len(clock))
    for k in range(1, int(7000 / f0)):
        gain = (1 / (1 + ((k * pitch - formants) / 130) ** 2)).sum(axis=0) + 0.02
        samples += np.interp(clock, times, gain / np.sqrt(k)) * np.sin((k * phase).astype(np.float32))
    samples = 0.3 * samples / np.abs(samples).max() + rng.normal(0, 3e-4, len(clock))
    return samples * np.clip((np.minimum(clock, clock[-1] - clock) - SILENCE) / 0.02, 0, 1)


def mocha_track(times, positions, channels=CHANNELS, *, big_endian=False, present=1):
    header = [
        "EST_File Track",
        "DataType binary",
        f"ByteOrder {'10' if big_endian else '01'}",
        f"NumFrames {len(times)}",
        f"NumChannels {len(channels)}",
        "BreaksPresent true",
        *(f"Channel_{number} {channel}" for number, channel in enumerate(channels)),
        "EST_Header_End\n",
    ]
    rows = np.column_stack([times, np.broadcast_to(present, len(times)), 100 * np.asarray(positions)])
    return "\n".join(header).encode() + rows.astype(">f4" if big_endian else "<f4").tobytes()


def as_entries(files):
    return [Entry(PurePosixPath(name), len(data), lambda data=data: data) for name, data in files.items()]
