"""What an experiment serves, and what it says about that."""

import io

import numpy as np
import pyloudnorm
import soundfile

from earmark.services.experiments import lifecycle
from earmark.services.listening.clips import playback_notes


def served(experiment, path, **more):
    system, utterance = path.removesuffix(".wav").split("/")
    response = experiment.call("GET", "/audio", params={"system": system, "utterance": utterance} | more)
    return soundfile.read(io.BytesIO(response.content))


def loudness(clip):
    samples, rate = clip
    return pyloudnorm.Meter(rate).integrated_loudness(samples)


def peak(clip):
    return np.abs(clip[0]).max()


def marks(experiment):
    cells = [cell for row in experiment.call("GET", "/stimuli").json()["rows"] for cell in row]
    return {f"{c['system']}/{c['utterance']}": c["problems"] for c in cells if c["seconds"] and c["problems"]}


def notes(context, experiment):
    with context.db.read() as connection:
        return playback_notes(connection, lifecycle.get(context, experiment.id))
