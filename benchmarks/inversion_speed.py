"""Inversion with a MOCHA-sized model, on one core: speed beside a plain scipy search, and training's memory.

    python benchmarks/inversion_speed.py SPEAKER_FOLDER

The folder holds train/ and test/, each with audio and EMA. The training files are repeated at slightly
different speeds until they make 150,000 frames, and given MOCHA's 14 channels. For Linux and macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from earmark.formats.ema.corpus import corpus_entries, pair_files
from earmark.voice.inversion import INVERTERS
from earmark.voice.inversion.frames import analyse
from earmark.voice.inversion.model import decode_model

FRAMES = 150_000
CHANNELS = [f"{coil}_{axis}" for coil in ("li", "ul", "ll", "tt", "tb", "td", "v") for axis in "xy"]
TEST_FILES = 8
LEAST_SPEED, MOST_MEGABYTES = 20, 2000


def read_pairs(folder):
    with corpus_entries(folder) as entries:
        return [pair.read() for pair in pair_files(entries).pairs.values()]


def write_large_corpus(pairs, folder):
    rng, frames = np.random.default_rng(0), 0
    for number, (audio, ema) in enumerate(cycle(pairs)):
        stretch = rng.uniform(0.92, 1.08)
        samples = soxr.resample(audio.mono(), 1, stretch)
        soundfile.write(folder / f"s{number}.wav", samples, audio.rate, subtype="FLOAT")
        positions = ema.positions.take(range(len(CHANNELS)), axis=1, mode="wrap")
        rows, header = np.column_stack([ema.times * stretch, positions]), ",".join(["time", *CHANNELS])
        np.savetxt(folder / f"s{number}.csv", rows, "%.5f", ",", header=header, comments="")
        if (frames := frames + len(analyse(samples, audio.rate).times)) > 1.002 * FRAMES:
            return


def train(corpus, method, out):
    """CPU seconds and peak megabytes of the whole command."""
    command = [
        sys.executable,
        "-m",
        "earmark",
        "inversion",
        "train",
        corpus,
        "--out",
        out,
        "--method",
        method,
    ]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("Training failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )


class PlainSearch:
    """GSC's step with every distance from scipy."""

    def __init__(self, gsc):
        self.gsc, self.points = gsc, gsc.mfccs.astype(float)

    def invert(self, frames):
        distances = cdist(frames.mfccs, self.points)
        nearest = np.argpartition(distances, self.gsc.count)[:, : self.gsc.count]
        weights = 1 / np.take_along_axis(distances, nearest, axis=1)
        return np.einsum("fn,fnc->fc", weights, self.gsc.positions[nearest]) / weights.sum(axis=1)[:, None]


def invert(model, audios):
    """Times real time, from samples to smooth trajectories; and the trajectories."""
    started = time.process_time()
    positions = [model.estimate(audio.mono(), audio.rate).positions for audio in audios]
    return sum(audio.seconds for audio in audios) / (time.process_time() - started), np.concatenate(positions)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    threadpool_limits(1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    audios = [audio for audio, _ in read_pairs(folder / "test")[:TEST_FILES]]
    models, speeds, peaks = {}, [], []
    with tempfile.TemporaryDirectory() as scratch:
        (corpus := Path(scratch, "corpus")).mkdir()
        write_large_corpus(read_pairs(folder / "train"), corpus)
        for method in INVERTERS:
            seconds, megabytes = train(corpus, method, out := Path(scratch, method))
            model = models[method] = decode_model(out.read_bytes(), method)
            peaks.append(megabytes)
            print(
                f"{method}: trained on {model.n_frames:,} frames in {seconds:.0f} CPU s "
                f"and {megabytes:.0f} MB; the file has {out.stat().st_size / 1e6:.1f} MB"
            )
    speeds.append(invert(models["mlp"], audios)[0])
    print(f"mlp: {speeds[-1]:.0f} x real time")
    for count in (20, 200):
        gsc = replace(models["gsc"].inverter, count=count)
        speed, own = invert(replace(models["gsc"], inverter=gsc), audios)
        plain_speed, plain = invert(replace(models["gsc"], inverter=PlainSearch(gsc)), audios)
        speeds.append(speed)
        print(
            f"gsc, {count} neighbours: {speed:.0f} x real time; with cdist {plain_speed:.1f} x; "
            f"ratio {speed / plain_speed:.1f}; estimates within {np.abs(own - plain).max():.1g} mm"
        )
    if min(speeds) < LEAST_SPEED or max(peaks) > MOST_MEGABYTES:
        sys.exit(f"The aim is {LEAST_SPEED} x real time, and training in {MOST_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
