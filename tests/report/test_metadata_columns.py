"""Speakers, steps and the user's columns reach the report, and are never metrics."""

import numpy as np
import pandas as pd
import pytest

import earmark
from earmark.errors import BadInput
from tests.support.sounds import corpus, write_folder

SYSTEMS, SAID = ("run_1000", "run_2000", "run_3000"), [f"utt{u}" for u in range(4)]
RATINGS = pd.DataFrame(
    [
        (f"L{who}", system, said, 1 + (s + u * who) % 5)
        for who in range(3)
        for s, system in enumerate(SYSTEMS)
        for u, said in enumerate(SAID)
    ],
    columns=["listener", "system", "utterance", "rating"],
)
NUMBERS = ("length", "mcd", "duration", "note", "model", "pesq", "test set")
UTTERANCES = pd.DataFrame(
    {"utterance": SAID, "speaker": [19, 19, 26, 26]} | {name: [3, 5, 8, 13] for name in NUMBERS}
)


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    """With rows for the reference, which nobody rated."""
    folder = write_folder(tmp_path_factory.mktemp("audio"), corpus(("reference", *SYSTEMS), 4))
    return pd.DataFrame(earmark.score(folder, utterances=UTTERANCES, metrics="mcd,duration,clipped"))


def metrics_of(report):
    return list(dict.fromkeys(c["metric"] for c in report["correlations"]))


def through_a_workbook(table, folder):
    table.to_excel(folder / "scores.xlsx", index=False)
    return folder / "scores.xlsx"


def through_pandas(table, folder):
    """The missing step of the reference turns the others into 1000.0."""
    table.sample(frac=1, random_state=0).sort_index(axis=1).to_csv(folder / "scores.csv", sep=";")
    return folder / "scores.csv"


@pytest.mark.parametrize("saved", [lambda table, _: table, through_a_workbook, through_pandas])
def test_only_metrics_are_correlated_and_one_added_by_hand(scores, tmp_path, saved):
    added = scores.assign(my_model=np.arange(len(scores)) ** 2)
    report = earmark.analyze(RATINGS, scores=saved(added, tmp_path)).to_dict()
    assert sorted(metrics_of(report)) == ["clipped", "duration", "mcd", "my_model"]
    assert report["steps"] == {"run_1000": 1000, "run_2000": 2000, "run_3000": 3000}
    assert report["utterances"][3] == {"utterance": "utt3", "speaker": "26"} | {
        name.replace(" ", "_"): "13" for name in NUMBERS
    }
    assert "speaker" not in report["reading"]


def test_without_the_list_a_column_that_all_systems_share_is_still_no_metric(scores):
    table = scores.drop(columns=["metadata_columns", "model"]).assign(my_model=np.arange(len(scores)) ** 2)
    report = earmark.analyze(RATINGS, scores=table).to_dict()
    assert metrics_of(report) == ["mcd", "duration", "clipped", "my_model"]
    assert "`length`" in report["reading"].partition("ignored in the scores")[2]


def test_the_references_rows_are_neither_unjoined_nor_taken_for_a_system(scores):
    report = earmark.analyze(RATINGS, scores=scores).to_dict()
    assert (report["unjoined"], report["reference"]) == ([], None)
    assert {c["n"] for c in report["correlations"]} == {12, 3}


def test_a_system_that_never_clips_is_not_the_reference(scores):
    """Its `clipped` of 0 is no distance."""
    clipping = scores[["system", "utterance", "signature"]].assign(
        clipped=(scores.system != "run_1000") * 0.1
    )
    assert earmark.analyze(RATINGS, scores=clipping).questions[0].reference is None


@pytest.mark.parametrize("sign", [1, -1])
def test_a_metric_without_a_direction_has_no_expected_sign(scores, sign):
    means = RATINGS.groupby(["system", "utterance"]).rating.mean().rename("mean")
    rows = scores.join(means, on=["system", "utterance"])
    long = rows[["system", "utterance", "signature"]].assign(duration=9 + sign * rows["mean"] ** 1.2)
    report = earmark.analyze(RATINGS, scores=long)
    assert [(c.pearson * sign > 0.9, c.sign_as_expected) for c in report.questions[0].correlations] == [
        (True, None)
    ] * 2
    assert "duration only describes a clip and has no better direction" in " ".join(
        report.questions[0].summary
    )


def test_an_identical_control_has_no_duration_of_zero(scores):
    controls = RATINGS[RATINGS.system == "run_1000"].assign(rating=1, control=1)
    ratings = pd.concat([RATINGS, controls]).assign(rating=lambda table: table.rating - 1)
    found = earmark.analyze(ratings, scores=scores, no_screening=True).questions[0].correlations
    assert {c.metric: c.n for c in found if c.level == "stimulus"} == {
        "mcd": 16,
        "duration": 12,
        "clipped": 12,
    }


def test_progress_does_not_count_the_references_rows(scores):
    waiting = scores.copy()
    waiting.loc[waiting.system == "run_1000", ["mcd", "note"]] = [np.nan, "mcd: not scored yet"]
    assert "8 of 12 clips are scored" in earmark.analyze(RATINGS, scores=waiting).questions[0].notes[0]


def test_another_tools_speaker_step_and_duration_are_no_metrics():
    table = RATINGS[RATINGS.listener == "L0"][["system", "utterance"]]
    table = table.assign(**{name: np.arange(12) ** 2 for name in ("speaker", "step", "duration", "utmos")})
    assert metrics_of(earmark.analyze(RATINGS, scores=table).to_dict()) == ["utmos"]
    beside_ratings = RATINGS.merge(table.drop(columns="speaker"))
    assert metrics_of(earmark.analyze(beside_ratings).to_dict()) == ["utmos"]
    means = table.assign(mos=np.linspace(1, 5, 12))
    assert metrics_of(earmark.analyze(means).to_dict()) == ["utmos"]


def test_the_table_of_utterances_tells_its_columns_from_metrics():
    table = RATINGS[RATINGS.listener == "L0"][["system", "utterance"]].merge(
        UTTERANCES[["utterance", "length"]]
    )
    table["pesq"] = np.sqrt(np.arange(12))  # the utterances have a column of this name, with other numbers
    assert metrics_of(earmark.analyze(RATINGS, scores=table).to_dict()) == ["length", "pesq"]
    report = earmark.analyze(RATINGS, scores=table, utterances=UTTERANCES)
    assert (metrics_of(report.to_dict()), report.questions[0].metadata.utterances["utt2"].speaker) == (
        ["pesq"],
        "26",
    )


def test_utterances_join_names_with_a_suffix_and_must_match_some(tmp_path):
    (tmp_path / "kaldi").mkdir()
    (tmp_path / "kaldi/text").write_text("utt0 Hello there\nunused Goodbye\n")
    (tmp_path / "kaldi/utt2spk").write_text("utt0 anna\nunused ben\n")
    report = earmark.analyze(
        RATINGS.assign(utterance=RATINGS.utterance + ".wav"), utterances=tmp_path / "kaldi"
    )
    assert report.to_dict()["utterances"] == [
        {"utterance": "utt0.wav", "speaker": "anna", "text": "Hello there"}
    ]
    with pytest.raises(BadInput, match="utt0, unused, but the utterances are xutt0"):
        earmark.analyze(RATINGS.assign(utterance="x" + RATINGS.utterance), utterances=tmp_path / "kaldi")


def test_the_report_does_not_overwrite_the_table_of_utterances(tmp_path):
    UTTERANCES.to_csv(tmp_path / "stimuli.csv", index=False)
    with pytest.raises(BadInput, match="would overwrite"):
        earmark.analyze(RATINGS, utterances=tmp_path / "stimuli.csv", csv=tmp_path)
