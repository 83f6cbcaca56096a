import io
from collections import Counter

import numpy as np
import pytest
import soundfile

from earmark.methods import all_methods
from earmark.storage.schema import items
from tests.support.answering import attentive, opened, stored
from tests.support.api import Experiment
from tests.support.sounds import corpus

on_sqlite = pytest.mark.parametrize("database_url", [None])


def loads(context):
    with context.db.read() as connection:
        return sum(row.load for row in connection.execute(items.select()))


def verdicts(experiment):
    return [(row["left_out"], row["reason"]) for row in experiment.table("listeners")]


@on_sqlite
@pytest.mark.parametrize("method", all_methods())
def test_who_fails_gold_or_trapping_trials_is_screened_out_in_every_method(client, context, method):
    experiment = opened(client, method, gold_trials=2, trapping_trials=1, max_trials=6, practice_trials=0)
    for fails in ((), ["gold"], ["trap"]):
        experiment.join().answer(attentive(context, fails))
    assert verdicts(experiment) == [
        ("0", "finished, and passed the checks"),
        ("1", "failed 2 of 2 gold trials"),
        ("1", "failed 1 of 1 trapping trials"),
    ]
    ratings = experiment.table("ratings")
    assert loads(context) == sum(row["listener"] == "L001" for row in ratings) == len(ratings) / 3
    assert Counter(row["passed"] for row in experiment.table("checks")) == {"1": 6, "0": 3}
    _, failed_gold, trapped = experiment.report()["listeners"]
    assert (failed_gold["included"], trapped["included"]) == (False, False)
    assert "failed 2 of 2 gold trials" in failed_gold["reason"]


@on_sqlite
def test_checks_fall_at_random_and_only_a_traps_words_tell_it_from_a_trial(client, context):
    experiment = opened(client, "mos", gold_trials=1, trapping_trials=1, max_trials=6, practice_trials=0)
    places = set()
    for _ in range(6):
        listener = experiment.join()
        seen = {stored(context, t).kind: (at, t) for at, t in enumerate(listener.answer())}
        (place, gold), (_, trap), (_, usual) = seen["gold"], seen["trap"], seen["scored"]
        places.add(place)
        assert {key for key in gold if gold[key] != usual[key]} == {"id", "audio"}
        assert f"answer “{stored(context, trap).expected[0]} " in trap["question"]
    assert len(places) > 1
    ruined, clean = (soundfile.read(io.BytesIO(listener.hear(trial)[0]))[0][:4000] for trial in (gold, usual))
    flatness = [
        np.exp(np.log(power).mean()) / power.mean() for power in np.abs(np.fft.rfft([ruined, clean])) ** 2
    ]
    assert flatness[0] > 5 * flatness[1]


def quietest(listener, trial, *, loudspeakers):
    sound, rate = soundfile.read(io.BytesIO(listener.hear(trial)[0]))
    at_the_ear = sound.mean(axis=1) if loudspeakers else sound[:, 0]
    return 1 + int(np.argmin([at_the_ear[int(at * rate) :][:rate].std() for at in (0, 1.5, 3)]))


def test_the_headphone_check_allows_one_miss_and_ends_the_test_for_loudspeakers(client, context):
    experiment = opened(client, "mos", headphone_check=True, max_trials=3, screen_out_code="SORRY")
    listeners = [experiment.join() for _ in range(3)]
    for listener, misses in zip(listeners, (1, 2, 6), strict=True):
        for at in range(6):
            (trial,) = listener.page()["trials"]
            listener.rate(trial, quietest(listener, trial, loudspeakers=at < misses))
    assert listeners[0].page()["stage"] == "practice"
    for listener in listeners[1:]:
        assert listener.page()["ending"] == {"screened_out": True, "code": "SORRY", "url": None, "note": None}
    assert listeners[2].rate({"id": trial["id"] + 1}, 3).status_code == 409
    assert verdicts(experiment) == [
        ("0", "still at it"),
        ("1", "failed the headphone check, with 4 of 6 right"),
        ("1", "failed the headphone check, with 0 of 6 right"),
    ]
    assert loads(context) == 3


def test_flags_are_opt_in_and_can_be_turned_on_and_off_afterwards(client, context):
    experiment = opened(client, "preference", utterances=10, practice_trials=0)
    for seconds, answers in ((5, "ab" * 5), (0.1, "ab" * 5), (5, ["equal"] * 10), (5, ["equal", *"b" * 9])):
        listener = experiment.join()
        for answer in answers:
            listener.rate(listener.page()["trials"][0], answer, seconds=seconds)
    assert ({left_out for left_out, _ in verdicts(experiment)}, loads(context)) == ({"0"}, 40)
    flags = ("flag_fast", "flag_same", "flag_side")
    experiment.call("PATCH", json=dict.fromkeys(flags, True))
    assert verdicts(experiment)[1:] == [
        ("1", "answered too fast on 10 of 10 trials"),
        ("1", "always gave the same answer"),
        ("1", "chose side B on 9 of 9 trials"),
    ]
    assert (experiment.status()["listeners"]["screened_out"], loads(context)) == (3, 10)
    experiment.call("PATCH", json=dict.fromkeys(flags, False))
    assert (experiment.status()["listeners"]["finished"], loads(context)) == (4, 40)


@on_sqlite
def test_the_experimenters_own_check_clips_are_not_rated_otherwise(client, context):
    files = corpus(("alpha", "beta"), 3) | corpus(("checks",), 2)
    own = {
        "gold_clips": [{"system": ["checks", "alpha"], "utterance": "utt0", "answer": "-3"}],
        "trapping_clips": [{"system": "checks", "utterance": "utt1", "answer": 2}],
    }
    experiment = Experiment.opened(client, "cmos", files, **own)
    experiment.join().answer(lambda trial: -2)
    checks = {(c["check"], c["systems"], c["expected"], c["passed"]) for c in experiment.table("checks")}
    assert checks == {("gold", "checks; alpha", "-3", "1"), ("trap", "checks; checks", "2", "0")}
    rated = {
        (row[side], row["utterance"])
        for row in experiment.table("ratings")
        for side in ("system_a", "system_b")
    }
    assert rated == {(system, f"utt{u}") for system in ("alpha", "beta") for u in (1, 2)}
    for change, cause in (({"utterance": "nope"}, "not among the stimuli"), ({"answer": 9}, "not an answer")):
        draft = Experiment.draft(client, "cmos", trapping_clips=[own["trapping_clips"][0] | change])
        draft.upload(files)
        assert cause in draft.call("POST", "/open").json()["detail"]
