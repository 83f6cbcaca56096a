"""The column `round` of an export, and exports that are given together."""

import pandas as pd
import pytest

import earmark
from earmark.errors import BadInput
from earmark.formats.ratings.batches import read_files
from earmark.offline.ratings.options import Options
from earmark.offline.ratings.reading import RatingFiles

MEANS = {1: {"old": 4, "poor": 2}, 2: {"old": 3, "new": 5}, 3: {"poor": 1, "newer": 4}}


def export(rounds=(1, 2), day=1, **columns):
    """Two listeners a round, each with four ratings."""
    rows = [
        (f"L{number}{who}", system, f"u{u}", mean, number, 2 * s + u, f"2030-01-0{day}T0{number}:0{who}:0{u}")
        for number in rounds
        for who in (1, 2)
        for s, (system, mean) in enumerate(MEANS[number].items())
        for u in (1, 2)
    ]
    names = ["listener", "system", "utterance", "rating", "round", "position", "answered_at"]
    return pd.DataFrame(rows, columns=names).assign(test_method="mos", **columns)


def means(report):
    return {(row["measure"], row["system"]): row["mean"] for row in report.to_dict()["results"] if row["n"]}


def procedures(*tables):
    return [intake.procedure for intake in RatingFiles(read_files(tables)).read(Options())]


def test_each_round_is_a_measure_and_an_anchor_is_traced_to_its_last_round():
    report = earmark.analyze({"Naturalness": export((1, 2, 3))})
    assert means(report) == {
        (f"Naturalness round {number}", system): mean
        for number, own in MEANS.items()
        for system, mean in own.items()
    }
    notes = [" ".join(question.notes) for question in report.questions]
    assert "poor by -1.00 (2.00 in round 1, 1.00 now)" in notes[0] and "moved" not in notes[2]
    assert "`round`" not in report.reading.partition("ignored")[2]


def test_only_an_export_has_rounds():
    pooled = {("mos", "old"): 3.5, ("mos", "poor"): 2, ("mos", "new"): 5}
    foreign = earmark.analyze(export().drop(columns="test_method"))
    assert means(foreign) == pooled and "ignored: `round`" in foreign.reading
    assert means(earmark.analyze(export(), ignore="round")) == pooled
    # Before there were rounds, an utterance table's column could have that name in the export.
    assert means(earmark.analyze(export(metadata_columns="round"))) == pooled
    with pytest.raises(BadInput, match="the round 'pilot' is not a whole number"):
        earmark.analyze(export().assign(round="pilot"))


def test_of_two_exports_of_one_test_the_later_one_counts():
    early = export([1], finished=0, test_budget=20).drop(columns="round")
    for both in ([early, later := export(finished=1, test_budget=40)], [later, early]):
        assert [(one.round, one.budget) for one in procedures(*both)] == [(2, 40), (1, 40)]
        assert all(listener.finished for listener in earmark.analyze(both).questions[1].listeners)


def test_tests_that_could_stop_early_are_not_pooled():
    first, second = (export([1], day, test_budget=20, test_looks=5) for day in (1, 2))
    assert procedures(first)[0].look == 2  # 8 of 20 ratings
    with pytest.raises(BadInput, match="give each as NAME=FILE"):
        earmark.analyze([first, second])
