"""Haskins .mat files: one struct array with a NAME, an SRATE and a SIGNAL for each sensor and the audio."""

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput
from earmark.formats.audio.decoding import Audio, decode_audio, encode_wav
from earmark.formats.ema.matlab import read_structs

_AUDIO = "audio"
_AXES = {"x": 0, "y": 2}  # front to back, and the vertical, which MOCHA calls y


def read_sensors(data: bytes, name: str) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    """The times, and each channel in mm."""
    sensors = {
        sensor: (rate, signal)
        for sensor, (rate, signal) in _signals(data, name).items()
        if sensor != _AUDIO and signal.ndim == 2 and signal.shape[1] >= 3
    }
    clocks = {(rate, len(signal)) for rate, signal in sensors.values()}
    if len(clocks) != 1:
        fault = "its sensors differ in rate or length" if clocks else "has no sensor with x, y and z"
        raise BadInput(f"{name}: {fault}")
    rate, frames = clocks.pop()
    return np.arange(frames) / rate, {
        f"{sensor}_{axis}": signal[:, column]
        for sensor, (_, signal) in sensors.items()
        for axis, column in _AXES.items()
    }


def read_embedded_audio(data: bytes, name: str) -> Audio:
    if not (found := _signals(data, name).get(_AUDIO)):
        raise BadInput(f"{name}: holds no AUDIO, and no audio file has its stem")
    rate, signal = found
    if signal.size != max(signal.shape, default=0) or not np.isfinite(signal).all():
        raise BadInput(f"{name}: its AUDIO is not one channel of finite samples")
    # Going through a WAV applies the same limits as to any other audio.
    return decode_audio(encode_wav(signal.ravel() / np.abs(signal).max(initial=1), round(rate)), name)


def _signals(data: bytes, name: str) -> dict[str, tuple[float, NDArray[np.float64]]]:
    signals = {}
    for member in read_structs(data, name):
        match member:
            case {"NAME": str(sensor), "SRATE": np.ndarray() as rate, "SIGNAL": np.ndarray() as signal}:
                if rate.size != 1 or not 1 <= rate.item() <= 1e6:
                    raise BadInput(f"{name}: the SRATE of {sensor} is not a sample rate")
                if (key := sensor.strip().lower()) in signals:
                    raise BadInput(f"{name}: two sensors are named {sensor}")
                signals[key] = rate.item(), signal
    if not signals:
        raise BadInput(f"{name}: not in the Haskins layout: found no struct with NAME, SRATE and SIGNAL")
    return signals
