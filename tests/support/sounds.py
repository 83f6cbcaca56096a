"""Synthetic speech with a known F0, as samples, files and zips."""

import io
import zipfile
from importlib.resources import files

import numpy as np
import soundfile
from scipy import signal

VOWELS = [(700, 1200, 2600), (300, 2300, 3000), (450, 800, 2800), (550, 1800, 2500), (330, 900, 2300)]


def voice(f0=(120, 180), seconds=1.0, rate=16_000, vowels=VOWELS, timing=1.0):
    """Harmonics under formants that glide through `vowels`. `timing` other than 1 bends the time axis."""
    n = int(seconds * rate)
    progress = np.linspace(0, 1, n) ** timing

    def glide(values):
        return np.interp(progress, np.linspace(0, 1, len(values)), values)

    pitch = glide(f0)
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    formants = [glide(track) for track in np.transpose(vowels)]
    samples = np.zeros(n)
    for k in range(1, int(6500 / max(f0))):
        gain = sum(1 / (1 + ((k * pitch - formant) / 120) ** 2) for formant in formants) + 0.3 / k
        samples += gain * np.sin(k * phase) / np.sqrt(k)
    return 0.3 * samples / np.abs(samples).max() * signal.windows.tukey(n, 0.04 / seconds)


def demo_speech(system="reference"):
    """The path of a clip of the demo's synthetic speech."""
    return min(files("earmark.services.demo").glob(f"audio/*/{system}/*.flac"))


def wav(samples, rate=16_000, format="WAV", subtype=None):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format=format, subtype=subtype)
    return buffer.getvalue()


def corpus(systems=("reference", "alpha", "beta"), utterances=3, seconds=0.3):
    """Files by path. System number s is 12 s Hz above the first; utterances differ in length."""
    return {
        f"{system}/utt{u}.wav": wav(voice((120 + 12 * s + u, 170 + 12 * s), seconds + 0.01 * u))
        for s, system in enumerate(systems)
        for u in range(utterances)
    }


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def write_folder(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
