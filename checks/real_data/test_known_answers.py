"""Published and independently computed figures."""

import json

import pytest

import earmark
from tests.support import processes
from tests.support.api import rows_of

SPEEDYSPEECH = {
    "reference": 97.845,
    "speedyspeech": 75.25,
    "tacotron2": 62.8675,
    "speedyspeech_griffinlim": 47.06,
    "deepvoice3": 43.63,
}


def means(report):
    return {row["system"]: row["mean"] for row in report["systems"]}


def test_score_and_analyze_the_speedyspeech_test(data, tmp_path):
    scored = processes.earmark("score", data / "tts/audio/reference", *(data / "tts/audio").iterdir())
    assert len(rows_of(scored.stdout)) == 180
    (tmp_path / "scores.csv").write_text(scored.stdout)
    options = ["--scale", "0-100", "--scores", tmp_path / "scores.csv", "--json"]
    report = json.loads(processes.earmark("analyze", data / "tts/ratings.csv", *options).stdout)
    assert means(report) == pytest.approx(SPEEDYSPEECH)
    assert (report["friedman"]["chi2"], report["friedman"]["df"]) == (pytest.approx(135.86, abs=0.005), 4)
    (mcd,) = (c for c in report["correlations"] if (c["metric"], c["level"]) == ("mcd", "stimulus"))
    assert (mcd["n"], mcd["pearson"] <= -0.70) == (180, True)


def test_the_speedyspeech_test_as_mushra(data):
    """The published means are unscreened. BS.1534's rule is worked out again here."""
    path, low = data / "tts/ratings.csv", {}
    everyone = earmark.analyze(path, method="mushra", no_screening=True).to_dict()
    assert means(everyone) == pytest.approx(SPEEDYSPEECH)
    assert (everyone["friedman"]["chi2"], everyone["friedman"]["df"]) == (pytest.approx(135.86, abs=0.005), 4)
    for row in rows_of(path.read_text()):
        if row["system"] == "reference":
            low.setdefault(row["listener"], []).append(float(row["rating"]) < 90)
    screened = earmark.analyze(path, method="mushra").questions[0].listeners
    assert {one.listener for one in screened if not one.included} == {
        who for who, own in low.items() if sum(own) > 0.15 * len(own)
    }


def test_vccs_share_of_same_speaker_answers(data):
    path, same = data / "ratings/vcc2020_similarity.csv", {}
    for row in rows_of(path.read_text()):
        same.setdefault(row["system"], []).append(row["rating"] in {"3", "4"})
    rates = earmark.analyze(path, method="similarity").questions[0].findings.rates
    assert {rate.system: rate.percent for rate in rates} == pytest.approx(
        {system: 100 * sum(own) / len(own) for system, own in same.items()}
    )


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
