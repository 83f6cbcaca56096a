"""The intonation test's examples. No worker runs here, so nothing is scored unless a test does it."""

import io

import numpy as np
import soundfile

from tests.support.api import AUTH, Experiment
from tests.support.sounds import voice, wav
from tests.support.working import score_here

MELODIES = {"reference": (120, 180), "near": (125, 180), "far": (180, 120)}


def melodies():
    """The length tells the clip. far/u1 departs most, but for noise, which has no melody."""
    files = {
        f"{system}/u{u}.wav": wav(voice(f0 if u else (120, 175 + s), 0.5 + 0.1 * s + 0.01 * u))
        for s, (system, f0) in enumerate(MELODIES.items())
        for u in range(2)
    }
    return files | {"broken/u0.wav": wav(np.random.default_rng(0).normal(0, 0.05, 16_000))}


def examples_of(client, page, headers=None):
    def seconds(button):
        return soundfile.info(io.BytesIO(client.get(button["url"], headers=headers).content)).duration

    return [(own["rating"], *map(seconds, own["audio"])) for own in page["introduction"]["examples"]]


def test_everyone_gets_the_most_different_pair_before_and_after_scoring(context, client):
    experiment = Experiment.opened(client, "intonation", melodies())
    assert experiment.status()["scoring"]["done"] == 0
    expected = [(0, 0.51, 0.51), (None, 0.51, 0.71)]
    assert examples_of(client, experiment.join().page()) == expected
    experiment.join().answer()
    score_here(context, experiment)
    for action in ("/close", "/open"):
        assert experiment.call("POST", action).is_success
    assert examples_of(client, experiment.join().page()) == expected


def test_a_change_before_the_first_rating_chooses_anew(client):
    experiment = Experiment.opened(client, "intonation", melodies())
    assert experiment.call("DELETE", "/stimuli", params={"system": "far"}).is_success
    assert examples_of(client, experiment.join().page()) == [(0, 0.51, 0.51), (None, 0.51, 0.61)]
    assert experiment.call(
        "PATCH", json={"examples": [{"system": "near", "utterance": "u0", "score": 1}]}
    ).is_success
    assert examples_of(client, experiment.join().page()) == [(1, 0.5, 0.6)]


def test_a_drafts_preview_has_the_examples_that_listeners_will_get(client):
    experiment = Experiment.draft(client, "intonation")
    experiment.upload(melodies())
    first = experiment.call("GET", "/preview").json()[0]
    assert examples_of(client, first, AUTH) == [(0, 0.51, 0.51), (None, 0.51, 0.71)]
