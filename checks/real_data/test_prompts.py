"""A similarity test on YourTTS's audio plays each speaker's own prompt."""

import csv
import io
from collections import Counter

import numpy as np
import soundfile
import soxr

from tests.support.api import AUTH, Experiment
from tests.support.processes import Server, earmark

RATE = 16_000


def shape(audio):
    """The first second, scaled so that the product of two is their correlation."""
    samples, rate = soundfile.read(audio)
    start = soxr.resample(samples, rate, RATE)[:RATE]
    return np.pad(start, (0, RATE - len(start))) / np.linalg.norm(start)


def identify(served, shapes):
    heard = shape(io.BytesIO(served))
    name = max(shapes, key=lambda name: shapes[name] @ heard)
    assert shapes[name] @ heard > 0.99
    return name


def test_each_trial_plays_the_prompt_of_its_samples_speaker(data, tmp_path):
    folder = data / "yourtts"
    with (folder / "utterances.csv").open(encoding="utf-8") as file:
        rows = {row["utterance"]: row for row in csv.DictReader(file)}
    prompts = {row["prompt"]: shape(folder / row["prompt"]) for row in rows.values()}
    samples = {path: shape(path) for path in folder.glob("audio/*/*.flac")}
    with Server(tmp_path) as server:
        options = ("--utterances", folder / "utterances.csv", "--method", "similarity")
        made = earmark("create", folder / "audio", *options, env=server.env)
        assert made.returncode == 0, made.stderr
        (listed,) = server.client.get("/api/v1/experiments", headers=AUTH).json()
        experiment, played = Experiment(server.client, listed["id"]), []
        for listener in (experiment.join() for _ in range(5)):
            listener.answer(lambda trial, hear=listener.hear: played.append(hear(trial)) or 4)
    pairs = [(identify(prompt, prompts), identify(sample, samples)) for prompt, sample in played]
    assert Counter(prompt == rows[sample.stem]["prompt"] for prompt, sample in pairs) == {True: 5 * 62}
    assert {sample for _, sample in pairs} == samples.keys()
    assert len({rows[sample.stem]["speaker"] for _, sample in pairs}) == len(prompts) == 10
