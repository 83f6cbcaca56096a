"""Metrics of another package, which write down what is done with them."""

import os
from pathlib import Path

import numpy as np

from earmark.metrics import Metric, Model, Score

NAMES = ("level", "level_to_voice", "level_to_prompt", "words", "undeclared")
BAD_RATE = 8001


def note(event):
    with Path(os.environ["PLUG_IN_LOG"]).open("a") as log:
        print(event, file=log)


def load(options):
    note("load")
    return lambda recording: float(np.abs(recording.samples).max())


def run(peak, recordings):
    note(f"batch {len(recordings)}")
    if any(recording.rate == BAD_RATE for recording in recordings):
        raise ValueError("odd rate")
    if any(recording.rate == BAD_RATE + 1 for recording in recordings):
        os._exit(1)
    return [peak(recording) for recording in recordings]


PEAK = Model(load, run, batch_size=4)


def count_words(pair):
    note("words")
    return Score(len(pair.text.split()), details={"heard_as": pair.test.language or ""})


level = Metric("level", "Peak", 1, lambda pair: Score(PEAK.output(pair.test)), inputs=(), model=PEAK)
level_to_voice = Metric(
    "level_to_voice",
    "Peak over the voice's",
    1,
    lambda pair: Score(PEAK.output(pair.test) / PEAK.output(pair.voice)),
    inputs=("voice",),
    model=PEAK,
)
level_to_prompt = Metric(
    "level_to_prompt",
    "Peak over the prompt's",
    1,
    lambda pair: Score(np.abs(pair.test.samples).max() / np.abs(pair.prompt.samples).max()),
    inputs=("prompt",),
)
words = Metric("words", "Words", 1, count_words, inputs=("text", "language"), details=("heard_as",))
undeclared = Metric(
    "undeclared", "Reads too much", 1, lambda pair: Score(len(pair.text)), inputs=(), model=PEAK
)
