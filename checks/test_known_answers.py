"""Published and independently computed figures."""

import json

import pytest

import earmark
from tests.support import processes
from tests.support.api import rows_of


def means(report):
    return {row["system"]: row["mean"] for row in report["systems"]}


def test_score_and_analyze_the_speedyspeech_test(data, tmp_path):
    scored = processes.earmark("score", data / "tts/audio/reference", *(data / "tts/audio").iterdir())
    assert len(rows_of(scored.stdout)) == 180
    (tmp_path / "scores.csv").write_text(scored.stdout)
    options = ["--scale", "0-100", "--scores", tmp_path / "scores.csv", "--json"]
    report = json.loads(processes.earmark("analyze", data / "tts/ratings.csv", *options).stdout)
    assert means(report) == pytest.approx(
        {
            "reference": 97.845,
            "speedyspeech": 75.25,
            "tacotron2": 62.8675,
            "speedyspeech_griffinlim": 47.06,
            "deepvoice3": 43.63,
        }
    )
    assert (report["friedman"]["chi2"], report["friedman"]["df"]) == (pytest.approx(135.86, abs=0.005), 4)
    (mcd,) = (c for c in report["correlations"] if (c["metric"], c["level"]) == ("mcd", "stimulus"))
    assert (mcd["n"], mcd["pearson"] <= -0.70) == (180, True)


def test_blizzard_and_vcc(data):
    expected = rows_of((data / "ratings/blizzard_expected.csv").read_text())
    for panel in ("blizzard_crowd", "blizzard_lab"):
        report = earmark.analyze(data / f"ratings/{panel}.csv").to_dict()
        assert means(report) == pytest.approx(
            {row["system"]: float(row["mos"]) for row in expected if row["panel"] == panel}
        )
    assert (report["friedman"]["chi2"], report["friedman"]["df"]) == (pytest.approx(541.3376), 17)
    vcc = means(earmark.analyze(data / "ratings/vcc2020_naturalness.csv").to_dict())
    assert (vcc["team10_intra"], vcc["ref"]) == pytest.approx((4.3209, 4.5884), abs=5e-5)
