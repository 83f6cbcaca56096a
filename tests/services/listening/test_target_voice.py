"""Which voice a similarity test plays as the Reference. The voices are told apart by the served audio."""

import io
from collections import Counter

import numpy as np
import pytest
import soundfile
from scipy import signal

from tests.support.api import AUTH, Experiment
from tests.support.hearing import loudness
from tests.support.sounds import voice, wav

F0 = {"ann": 220, "bob": 100}
SPEAKERS = {f"utt{n}": "ann" if n < 2 else "bob" for n in range(4)}
PROMPT_SECONDS = 0.9


@pytest.fixture
def database_url():
    return None


def speech(systems):
    """A clip's length names its utterance: 0.5 s for utt0, and 0.05 s more for each."""
    return {
        f"{system}/{name}.wav": wav(voice((F0[speaker] + s,) * 2, 0.5 + 0.05 * n))
        for s, system in enumerate(systems)
        for n, (name, speaker) in enumerate(SPEAKERS.items())
    }


def table(column, cell, speakers=SPEAKERS):
    rows = (f"{name},{cell.format(speaker)}" for name, speaker in speakers.items())
    return {"utterances.csv": "\n".join([f"utterance,{column}", *rows])}


def prompted(speakers=SPEAKERS):
    """Unlike the systems' clips, they are faint, at 22 kHz, and FLAC."""
    clips = {name: voice((f0, f0), PROMPT_SECONDS, 22_050) / 10 for name, f0 in F0.items()}
    files = {f"prompts/{name}.flac": wav(samples, 22_050, "FLAC") for name, samples in clips.items()}
    return files | table("prompt", "prompts/{}.flac", speakers)


def heard(data):
    """The speaker, and the length in seconds."""
    samples, rate = soundfile.read(io.BytesIO(data))
    similarity = signal.correlate(samples, samples)[len(samples) - 1 :]
    f0 = rate / (rate // 300 + np.argmax(similarity[rate // 300 : rate // 80]))
    return min(F0, key=lambda name: abs(F0[name] - f0)), round(len(samples) / rate, 2)


def pairs(experiment, listeners=1):
    """The Reference and the Sample of every trial."""
    found = []
    for listener in (experiment.join() for _ in range(listeners)):
        listener.answer(lambda trial, hear=listener.hear: found.append([*map(heard, hear(trial))]) or 4)
    return found


def test_another_sentence_is_of_the_same_speaker(client):
    files = speech(("reference", "tts")) | table("speaker", "{}")
    found = pairs(Experiment.opened(client, "similarity", files, other_sentence=True, practice_trials=0), 12)
    assert Counter(reference[0] == sample[0] for reference, sample in found) == {True: 96}
    assert all(reference[1] != sample[1] for reference, sample in found)


def test_practice_gold_and_traps_keep_to_the_speaker_too(client):
    files = speech(("reference", "tts")) | table("speaker", "{}")
    settings = {"other_sentence": True, "max_trials": 2, "gold_trials": 2, "trapping_trials": 2}
    found = pairs(Experiment.opened(client, "similarity", files, **settings), 3)
    assert Counter(reference[0] == sample[0] for reference, sample in found) == {True: 3 * 8}


def test_an_unnamed_speaker_is_never_given_another_sentence(client):
    files = speech(("reference", "tts")) | table("speaker", "{}", {"utt0": "ann"})
    del files["reference/utt3.wav"]
    experiment = Experiment.opened(client, "similarity", files, other_sentence=True, practice_trials=0)
    assert all(reference == sample for reference, sample in pairs(experiment))
    assert {row["utterance"] for row in experiment.table("ratings")} == {"utt0", "utt1", "utt2"}


@pytest.mark.parametrize("systems", [("tts", "other"), ("reference", "tts")])
def test_every_kind_of_trial_plays_the_utterances_prompt(client, systems):
    settings = {"max_trials": 4, "gold_trials": 2, "trapping_trials": 2, "other_sentence": True}
    experiment = Experiment.opened(client, "similarity", speech(systems) | prompted(), **settings)
    found = pairs(experiment, 2)
    assert experiment.status()["n_ratings"] == 8
    assert len(found) == 2 * (2 + 4 + 2 + 2)
    assert all(reference == (sample[0], PROMPT_SECONDS) for reference, sample in found)
    assert sum(sample[1] == PROMPT_SECONDS for _, sample in found) == 2 * 2  # gold: the prompt twice


def test_a_prompt_has_the_tests_format_and_level_and_no_name(client):
    experiment = Experiment.opened(client, "similarity", speech(["tts"]) | prompted(), practice_trials=0)
    listener = experiment.join()
    page = listener.page()
    clips = [soundfile.read(io.BytesIO(data)) for data in listener.hear(page["trials"][0])]
    assert [(rate, loudness((samples, rate))) for samples, rate in clips] == [
        (22_050, pytest.approx(-23, abs=0.2))
    ] * 2
    assert not [
        word
        for word in ("prompt", "ann", "bob", "tts", "utt")
        if word in str(page["trials"][0]["audio"]).replace(listener.url, "")
    ]
    previewed = experiment.call("GET", "/preview").json()[0]["trials"][0]["audio"][0]["url"]
    assert heard(client.get(previewed, headers=AUTH).content)[1] == PROMPT_SECONDS


def test_prompts_do_not_change_how_other_methods_play(client):
    listener = Experiment.opened(client, "mos", speech(["tts"]) | prompted()).join()
    assert soundfile.info(io.BytesIO(listener.hear(listener.page()["trials"][0])[0])).samplerate == 16_000


def test_without_a_prompt_the_reference_serves_and_the_grid_says_so(client):
    files = speech(("reference", "tts")) | prompted({"utt0": "ann"})
    experiment = Experiment.opened(client, "similarity", files, practice_trials=0, include_reference=False)
    assert sorted((sample[1], reference[1]) for reference, sample in pairs(experiment)) == [
        (0.5, PROMPT_SECONDS),
        (0.55, 0.55),
        (0.6, 0.6),
        (0.65, 0.65),
    ]
    grid = experiment.call("GET", "/stimuli").json()
    assert [(row[0]["system"], [*row[0]["problems"]]) for row in grid["rows"]] == [("(prompt)", [])] + [
        ("(prompt)", ["missing"])
    ] * 3


def test_a_custom_gold_trial_can_name_the_prompt(client):
    gold = [{"system": ["(prompt)", "tts"], "utterance": "utt3", "answer": 4}]
    experiment = Experiment.opened(
        client, "similarity", speech(["tts"]) | prompted(), practice_trials=0, gold_clips=gold
    )
    assert pairs(experiment).count([("bob", PROMPT_SECONDS), ("bob", 0.65)]) == 1
    assert "utt3" not in {row["utterance"] for row in experiment.table("ratings")}
