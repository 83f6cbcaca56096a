"""What the methods beyond the first four play and ask."""

import io
from collections import Counter
from datetime import timedelta
from random import Random

import numpy as np
import pyloudnorm
import pytest
import soundfile

from earmark.services.listening.answering import Given, save_ratings
from earmark.storage.schema import listeners, now, trials
from tests.support.answering import opened, stored
from tests.support.api import AUTH, Experiment
from tests.support.sounds import corpus, voice, wav

pytestmark = pytest.mark.parametrize("database_url", [None])


def test_a_mushra_page_has_the_hidden_reference_and_both_anchors_equally_loud(client):
    noise = np.random.default_rng(0).normal(0, 0.05, 44_100)
    files = {"reference/u.wav": wav(noise, 44_100), "codec/u.wav": wav(voice(seconds=0.5))}
    experiment = Experiment.opened(client, "mushra", files, practice_trials=0)
    listener = experiment.join()
    page = listener.page()["trials"]
    assert len({trial["audio"][0]["url"] for trial in page}) == 1
    assert page[0]["choices"] == list(range(101))
    for trial in page:
        reference, own = (soundfile.read(io.BytesIO(clip))[0] for clip in listener.hear(trial))
        assert pyloudnorm.Meter(44_100).integrated_loudness(own) == pytest.approx(-23, abs=0.2)
        energy = np.cumsum(np.abs(np.fft.rfft(own)) ** 2)
        top_khz = int(np.searchsorted(energy, 0.999 * energy[-1]) // 1000)
        listener.rate(trial, 100 if np.array_equal(own, reference) else top_khz if len(own) == 44_100 else 50)
    heard = {row["system"]: row["rating"] for row in experiment.table("ratings")}
    assert heard == {"reference": "100", "anchor35": "3", "anchor70": "7", "codec": "50"}


def test_mushra_needs_no_reference_makes_no_anchor_that_cuts_nothing_and_stops_at_twelve(client):
    for systems, sliders, buttons in ((("alpha", "beta"), 2, 1), (("reference", "beta"), 3, 2)):
        page = opened(client, "mushra", systems, 1).join().page()["trials"]
        assert (len(page), len(page[0]["audio"])) == (sliders, buttons)
    crowded = Experiment.draft(client, "mushra")
    crowded.upload(corpus(["reference", *"abcdefghijk"], 1))
    assert "13 sliders" in crowded.call("POST", "/open").json()["detail"]


@pytest.mark.parametrize(("method", "settings"), [("mushra", {"sentences": 10}), ("mos", {"max_trials": 40})])
@pytest.mark.parametrize("wave", [1, 40])
def test_coverage_stays_even_when_a_third_drop_out_and_are_replaced(
    client, context, monkeypatch, method, settings, wave
):
    clip = wav(voice(seconds=0.1))
    files = {f"{system}/u{u}.wav": clip for system in "abcd" for u in range(100)}
    experiment, rng = Experiment.opened(client, method, files, practice_trials=0, **settings), Random(wave)
    monkeypatch.setattr("earmark.services.listening.joining.Random", lambda: rng)
    quits = rng.sample([True] * 13 + [False] * 27, 40) + [False] * 13
    for start in range(0, len(quits), wave):
        for listener, quitting in [(experiment.join(), own) for own in quits[start : start + wave]]:
            first, token = listener.page()["trials"][0]["id"], listener.url.rpartition("/")[2]
            answers = [Given(token, first + at, 3) for at in range(rng.randrange(40) if quitting else 40)]
            assert not any(save_ratings(context, answers))
        with context.db.write() as connection:
            connection.execute(listeners.update().values(seen_at=now() - timedelta(hours=1)))
    counts = Counter((row["system"], row["utterance"]) for row in experiment.table("ratings"))
    assert (experiment.status()["listeners"]["finished"], len(counts)) == (40, 400)
    assert max(counts.values()) - min(counts.values()) <= 2


def test_a_transcriber_never_meets_a_sentence_twice_nor_its_text(client, context):
    experiment = opened(client, "transcription", utterances=8, max_trials=3, gold_trials=1, trapping_trials=1)
    for _ in range(8):
        answered = experiment.join().answer(lambda _: "The quick, FOXES sat down")
        assert "quick" not in str(answered)
        with context.db.read() as connection:
            own = trials.select().where(trials.c.listener_id == stored(context, answered[0]).listener_id)
            heard = [
                (row.utterance, row.kind) for row in connection.execute(own) if "effect" not in row.clips[0]
            ]
        tested = [utterance for utterance, kind in heard if kind not in {"volume", "practice"}]
        assert len(tested) == len(set(tested)) == 5
        assert not {utterance for utterance, kind in heard if kind in {"volume", "practice"}} & set(tested)
    # "the 3 quick foxes ran": one deletion, one substitution and one insertion in five words.
    assert {(float(row["rating"]), row["transcript"]) for row in experiment.table("ratings")} == {
        (60, "The quick, FOXES sat down")
    }
    assert "text" in experiment.call("PATCH", json={"texts": {"utt0": "only one"}}).json()["detail"]


def test_transcribers_cover_every_stimulus_evenly(client):
    experiment = opened(client, "transcription", practice_trials=0)
    for _ in range(6):
        experiment.join().answer(lambda _: "")
    ratings = experiment.table("ratings")
    assert set(Counter((row["listener"], row["system"]) for row in ratings).values()) == {2}
    assert set(Counter((row["system"], row["utterance"]) for row in ratings).values()) <= {1, 2, 3}


def test_each_question_has_its_own_scale_and_they_share_the_clips(client):
    questions = [
        {"name": "similarity", "text": "Same voice?"},
        {
            "name": "natural",
            "text": "Natural?",
            "low": 1,
            "high": 5,
            "step": 0.5,
            "labels": ["No", "So-so", "Yes"],
        },
    ]
    experiment = opened(client, "similarity", max_trials=3, practice_trials=0, questions=questions)
    listener = experiment.join()
    voice_like, natural = listener.page()["trials"]
    assert voice_like["audio"] == natural["audio"]
    assert (voice_like["choices"], natural["choices"]) == ([1, 2, 3, 4], [1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5])
    assert natural["labels"] == ["No", "", "", "", "So-so", "", "", "", "Yes"]
    assert listener.rate(voice_like, 4.5).status_code == 422
    listener.answer(lambda trial: trial["choices"][-2])
    answers = Counter((row["question_name"], row["rating"]) for row in experiment.table("ratings"))
    assert answers == {("similarity", "3"): 3, ("natural", "4.5"): 3}


@pytest.mark.parametrize(
    ("method", "scale", "cause"),
    [
        ("mos", {"low": 5, "high": 1}, "must lead from 5 up to 1"),
        ("mos", {"high": 2, "step": 0.3}, "steps of 0.3"),
        ("mos", {"high": 4, "labels": ["a", "b", "c"]}, "do not spread evenly"),
        ("preference", {"high": 7}, "scale of preference is fixed"),
        ("transcription", {}, "one question"),
    ],
)
def test_a_scale_that_cannot_be_is_refused(client, method, scale, cause):
    asked = {"name": "x", "method": method, "questions": [{"name": "q", "text": "Q?", **scale}]}
    response = client.post("/api/v1/experiments", json=asked, headers=AUTH)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True)
