"""Haskins .mat files: one struct array with a NAME, an SRATE and a SIGNAL for each sensor and the audio."""

import io
import zlib

import numpy as np
from numpy.typing import NDArray
from scipy.io import matlab

from earmark.errors import BadInput
from earmark.formats.audio import Audio, decode_audio, encode_wav

_AUDIO = "audio"
_AXES = {"x": 0, "y": 2}  # front to back, and the vertical, which MOCHA calls y


def read_sensors(data: bytes, name: str) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    """The times, and each channel in mm."""
    signals = _signals(data, name)
    sensors = {sensor: own for sensor, own in signals.items() if own[1].ndim == 2 and own[1].shape[1] >= 3}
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


def read_own_audio(data: bytes, name: str) -> Audio:
    if not (found := _signals(data, name).get(_AUDIO)):
        raise BadInput(f"{name}: holds no AUDIO, and no audio file has its stem")
    rate, signal = found
    if not np.isfinite(signal).all():
        raise BadInput(f"{name}: some samples of its AUDIO are NaN or infinite")
    # By way of a WAV, it meets the same limits as any audio.
    return decode_audio(encode_wav(signal.ravel() / np.abs(signal).max(initial=1), round(rate)), name)


def _signals(data: bytes, name: str) -> dict[str, tuple[float, NDArray[np.float64]]]:
    try:
        variables = matlab.loadmat(io.BytesIO(data), simplify_cells=True)
    except NotImplementedError as error:
        raise BadInput(f"{name}: a MATLAB 7.3 file cannot be read; save it with -v7") from error
    except (matlab.MatReadError, OSError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise BadInput(f"{name}: not a MATLAB file, or a truncated one") from error
    records = [one for value in variables.values() for one in (value if isinstance(value, list) else [value])]
    signals = {}
    for record in records:
        if isinstance(record, dict) and record.keys() >= {"NAME", "SRATE", "SIGNAL"}:
            sensor = str(record["NAME"]).strip().lower()
            if sensor in signals:
                raise BadInput(f"{name}: two sensors are named {record['NAME']}")
            try:
                signals[sensor] = float(record["SRATE"]), np.asarray(record["SIGNAL"], np.float64)
            except (TypeError, ValueError) as error:
                raise BadInput(f"{name}: the SRATE or SIGNAL of {record['NAME']} is not numeric") from error
            if not 1 <= signals[sensor][0] <= 1e6:
                raise BadInput(f"{name}: the SRATE of {record['NAME']} is not a sample rate")
    if not signals:
        raise BadInput(f"{name}: not in the Haskins layout: found no struct with NAME, SRATE and SIGNAL")
    return signals
