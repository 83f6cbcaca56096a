"""Similarity on 1-5 (SMOS), and CMOS against one anchor."""

from collections import Counter

import pytest

from earmark.errors import BadInput
from earmark.offline.analyze import analyze
from tests.support.api import Experiment
from tests.support.reports import assert_analyze_agrees
from tests.support.sounds import corpus, voice, wav

SYSTEMS = ("reference", "base", "ours", "rival")


@pytest.fixture
def database_url():
    return None


def agreed_report(experiment, tmp_path):
    for name in ("ratings", "scores"):
        (tmp_path / f"{name}.csv").write_bytes(experiment.call("GET", f"/{name}.csv").content)
    assert_analyze_agrees(report := experiment.report(), tmp_path / "ratings.csv", tmp_path / "scores.csv")
    return report


def test_smos_plays_the_prompt_and_is_rated_up_to_5(client, tmp_path):
    table = b"utterance,prompt\nutt0,prompts/p.wav\nutt1,prompts/p.wav\n"
    files = corpus(["ours"], 2) | {"prompts/p.wav": wav(voice()), "utterances.csv": table}
    settings = {"scale": "1-5", "language": "de", "practice_trials": 0, "gold_trials": 1}
    experiment = Experiment.opened(client, "similarity", files, **settings)
    assert experiment.report()["scale"] == [1, 5]
    for rating in (5, 4, 3):
        trials = experiment.join().answer(lambda _, rating=rating: rating)
    assert trials[0]["choices"] == [1, 2, 3, 4, 5]
    report = agreed_report(experiment, tmp_path)
    # A gold trial plays the prompt twice, which deserves 4 or 5.
    assert [listener["included"] for listener in report["listeners"]] == [True, True, False]
    assert (report["scale"], report["systems"][0]["mean"], report["rates"]) == ([1, 5], 4.5, [])
    assert "1 = Gar nicht ähnlich" in experiment.table("ratings")[0]["test_labels"]


def test_a_question_of_its_own_starts_from_the_chosen_scale(client):
    questions = [{"name": "voice", "text": "How alike?", "step": 2}]
    experiment = Experiment.opened(client, "similarity", scale="1-5", questions=questions)
    assert experiment.join().page()["trials"][0]["choices"] == [1, 3, 5]


def ratings_file(tmp_path, ratings, **columns):
    """Four listeners take turns. The first half of the ratings are of `near`, and the rest of `far`."""
    rows = [
        [f"L{at % 4}", "near" if at < len(ratings) / 2 else "far", f"u{at % (len(ratings) // 2)}", rating]
        for at, rating in enumerate(ratings)
    ]
    lines = [
        ["listener", "system", "utterance", "rating", *columns],
        *([*r, *columns.values()] for r in rows),
    ]
    (tmp_path / "r.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return tmp_path / "r.csv"


def test_ratings_that_plainly_reach_5_are_smos(tmp_path):
    ratings = [5, 5, 4, 5] * 2 + [1, 1, 1, 2] * 2
    report = analyze(ratings_file(tmp_path, ratings), method="similarity").to_dict()
    assert (report["scale"], [one["mean"] for one in report["systems"]]) == ([1, 5], [1.25, 4.75])
    assert "near sounds more like the reference's speaker than far" in " ".join(report["summary"])
    own = ratings_file(tmp_path, ratings, question_name="effort", test_labels="5 = Most")
    assert "near is rated higher than far" in " ".join(analyze(own, method="similarity").to_dict()["summary"])
    assert analyze(ratings_file(tmp_path, [4, 3, 2, 1]), method="similarity").to_dict()["scale"] == [1, 4]


@pytest.mark.parametrize(
    ("ratings", "cause"),
    [
        ([5, 4, 2, 1], "the rating 5 is off the scale 1-4"),
        ([5, 5] + [4, 1] * 50, "the rating 5 is off the scale 1-4(.|\n)*--scale 1-5"),
        ([5, 5, 7, 1], "the rating 7 is off the scale 1-5"),
    ],
)
def test_a_slip_does_not_choose_the_scale(tmp_path, ratings, cause):
    with pytest.raises(BadInput, match=cause):
        analyze(ratings_file(tmp_path, ratings), method="similarity")


@pytest.mark.parametrize(
    ("settings", "pairs"),
    [
        ({"anchor": "ours"}, {"base ours", "ours rival"}),
        ({"anchor": "ours", "include_reference": True}, {"base ours", "ours rival", "ours reference"}),
        ({"anchor": "reference"}, {"base reference", "ours reference", "reference rival"}),
        ({}, {"base ours", "ours rival", "base rival"}),
    ],
)
def test_each_system_meets_only_the_anchor_and_on_both_sides(client, settings, pairs):
    experiment = Experiment.opened(client, "cmos", corpus(SYSTEMS, 2), practice_trials=0, **settings)
    for _ in range(2):
        experiment.join().answer()
    rows = experiment.table("ratings")
    played = Counter((row["system_a"], row["system_b"]) for row in rows)
    assert played == {tuple(pair.split()[::side]): 2 for pair in pairs for side in (1, -1)}
    assert rows[0].get("test_anchor") == settings.get("anchor")


def test_the_anchor_of_a_single_pair_stands_at_0_also_in_the_export(client, tmp_path):
    """Without the setting, the reference would."""
    files = corpus(["reference"], 2, seconds=0.6) | corpus(["ours"], 2)
    experiment = Experiment.opened(client, "cmos", files, anchor="ours", practice_trials=0)

    def reference_by_2(listener, trial):
        a, b = map(len, listener.hear(trial))  # the reference's clips are the longer ones
        return 2 if b > a else -2

    for listener in (experiment.join() for _ in range(2)):
        listener.answer(lambda trial, who=listener: reference_by_2(who, trial))
    report = agreed_report(experiment, tmp_path)
    assert {one["system"]: one["mean"] for one in report["systems"]} == {"ours": 0, "reference": 2}


def test_an_unknown_anchor_keeps_the_test_from_opening(client):
    experiment = Experiment.draft(client, "cmos", anchor="best")
    assert experiment.upload(corpus()).is_success
    refusal = experiment.call("POST", "/open").json()["detail"]
    assert refusal == "the anchor 'best' is not among the systems: alpha, beta, reference"
