"""The peers of the speed benchmark: `python peers.py espnet|versa|pymcd REFERENCE_FOLDER TEST_FOLDER...`.

pymcd is the package itself. The other two are their definitions in stock calls, a pair at a time, as those
tools work. The tests take their expected values from these functions.
"""

import csv
import sys
import warnings
from pathlib import Path

import numpy as np
import soundfile
import soxr
from fastdtw import fastdtw
from scipy import signal
from scipy.spatial.distance import euclidean

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*pkg_resources")
    import pysptk
    import pyworld

DECIBELS = 10 * np.sqrt(2) / np.log(10)


def along_path(first, second):
    return np.array(fastdtw(first, second, dist=euclidean)[1]).T


def mean_distance(first, second):
    rows, columns = along_path(first, second)
    return DECIBELS * np.linalg.norm(first[rows] - second[columns], axis=1).mean()


def at_rate(path, rate):
    samples, file_rate = soundfile.read(path)
    if file_rate == rate:
        return samples
    resampled = soxr.resample(samples, file_rate, rate)
    return np.pad(
        resampled, (0, int(np.ceil(len(samples) * (rate / file_rate))) - len(resampled))
    )  # as librosa


def espnet(reference, test):
    rate = soundfile.info(test).samplerate
    order, alpha = {16_000: (23, 0.42), 22_050: (34, 0.45), 24_000: (34, 0.46)}[rate]
    window = pysptk.sptk.hamming(1024)

    def cepstra(path):
        frames = np.lib.stride_tricks.sliding_window_view(at_rate(path, rate) * 32768, 1024)[::256]
        return np.array([pysptk.mcep(frame * window, order, alpha, eps=1e-6, etype=1) for frame in frames])

    return {"mcd": mean_distance(cepstra(test), cepstra(reference))}


def versa(reference, test):
    """Without the D4C analysis that VERSA runs and never uses."""
    rate = min(soundfile.info(path).samplerate for path in (reference, test))

    def analyse(path):
        taps = signal.firwin(255, 70 / (rate // 2), pass_zero=False)
        samples = signal.lfilter(taps, 1, at_rate(path, rate) * 32767)
        f0, times = pyworld.harvest(samples, rate, f0_floor=40, f0_ceil=800, frame_period=5)
        envelope = pyworld.cheaptrick(samples, f0, times, rate, fft_size=1024)
        cepstra, power = pysptk.sp2mc(envelope, 39, 0.466), np.trapezoid(envelope)
        return cepstra[10 * np.log10(power / power.mean()) > -20], cepstra[f0 > 0], f0[f0 > 0]

    (test_loud, test_voiced, test_f0), (loud, voiced, f0) = analyse(test), analyse(reference)
    rows, columns = along_path(test_voiced, voiced)
    return {
        "mcd": mean_distance(test_loud, loud),
        "f0_rmse": np.sqrt(np.mean((test_f0[rows] - f0[columns]) ** 2)),
        "f0_corr": np.corrcoef(test_f0[rows], f0[columns])[0, 1],
    }


def pymcd(reference, test):
    from pymcd.mcd import Calculate_MCD

    return {"mcd": Calculate_MCD("dtw").calculate_mcd(str(reference), str(test))}


if __name__ == "__main__":
    peer = {"espnet": espnet, "versa": versa, "pymcd": pymcd}[sys.argv[1]]
    references, *systems = map(Path, sys.argv[2:])
    writer = csv.DictWriter(sys.stdout, ["system", "utterance", "mcd", "f0_rmse", "f0_corr"])
    writer.writeheader()
    for path in (path for system in systems for path in sorted(system.iterdir())):
        writer.writerow(
            {"system": path.parent.name, "utterance": path.stem} | peer(references / path.name, path)
        )
