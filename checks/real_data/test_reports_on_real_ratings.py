"""Published figures for real listening tests, from the files as their authors saved them."""

import runpy
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import earmark
from earmark.offline.ratings.advice import Undecided
from earmark.stats.twoway import TwoWay
from tests.support.api import rows_of
from tests.support.browsing import DESKTOP, PHONE, assert_usable

BY_ID = "(?P<system>.+?)_(?P<utterance>[0-9_]+)$"


def by_system(report, figure="mean", table="systems"):
    return {row["system"]: row[figure] for row in report[table]}


def test_the_codec_tests_screening(data):
    report = earmark.analyze(data / "codec/ratings.csv", method="mushra").to_dict()
    assert [one["listener"] for one in report["listeners"] if not one["included"]] == ["6", "17"]
    means = by_system(report)
    assert (means["audiodec"], means["reference"]) == pytest.approx((66.71, 99.07), abs=0.005)
    assert (report["friedman"]["chi2"], report["friedman"]["df"]) == (pytest.approx(115.83, abs=0.005), 8)


def test_webmushra_without_listeners_gives_the_speedyspeech_report(data):
    raw, tidy = (
        earmark.analyze(data / name).to_dict()
        for name in ("webmushra/mushra_no_listener.csv", "tts/ratings.csv")
    )
    assert [one["n"] for one in raw["listeners"]] == [50] * 40
    assert raw["friedman"]["chi2"] == pytest.approx(135.86, abs=0.005)
    assert sorted(by_system(raw).values()) == pytest.approx([43.63, 47.06, 62.8675, 75.25, 97.845])
    assert sorted(by_system(raw, "ci_low").values()) == pytest.approx(
        sorted(by_system(tidy, "ci_low").values())
    )


def test_webmushras_other_files(data):
    mushra = earmark.analyze(data / "webmushra/mushra.csv").to_dict()
    assert (mushra["n_ratings"], len(mushra["listeners"]), mushra["scale"]) == (408, 17, [1, 5])
    for name, systems, listeners in (("lss", 4, 13), ("paired_comparison", 5, 12)):
        with pytest.raises(Undecided, match="the ids in trial_id may hold it") as asked:
            earmark.analyze(data / f"webmushra/{name}.csv")
        report = earmark.analyze(data / f"webmushra/{name}.csv", **asked.value.offers[0].options).to_dict()
        assert (len(report["systems"] or report["discriminations"]), len(report["listeners"])) == (
            systems,
            listeners,
        )
    (square,) = (one for one in report["discriminations"] if one["b"] == "square_a")
    assert (square["n_correct"], square["n"]) == (261, 300)


def test_bvccs_predictor(data):
    found = earmark.analyze(data / "ratings/bvcc_means.csv").questions[0].correlations
    assert [(c.level, c.pearson, c.spearman) for c in found] == [
        ("stimulus", pytest.approx(0.867, abs=5e-4), pytest.approx(0.870, abs=5e-4)),
        ("system", pytest.approx(0.9299, abs=5e-5), pytest.approx(0.9302, abs=5e-5)),
    ]


def test_the_voices_worths(data):
    report = earmark.analyze(data / "ratings/voice_preference.csv").to_dict()
    worths = by_system(report, "worth", "bradley_terry")
    assert [worths[name] for name in ("malabo", "rotterdam", "kigali")] == pytest.approx(
        [0.18983, 0.18394, 0.01331], abs=1e-5
    )
    assert (report["n_ratings"], report["side_bias"]["p"]) == (1365, None)


def test_the_joint_model_separates_voices_that_their_own_votes_do_not(data):
    """A pair has 13 votes. Among 105 pairs, Holm's correction passes only 13 to 0: p = 2 / 2**13."""
    report = earmark.analyze(data / "ratings/voice_preference.csv").to_dict()
    by_own = multipletests([pair["p"] for pair in report["preferences"]], method="holm")[0]
    assert by_own.tolist() == [13 in (pair["n_a"], pair["n_b"]) for pair in report["preferences"]]
    separated = [one for one in report["comparisons"] if one["significant"]]
    print(f"pairs of 105 that differ: {len(separated)} by the model, {by_own.sum()} by their own votes")
    assert report["joint_model"]["used"] and len(separated) >= max(12, 2 * by_own.sum())
    worths = by_system(report, "worth", "bradley_terry")
    assert all((one["difference"] > 0) == (worths[one["a"]] > worths[one["b"]]) for one in separated)
    assert [one["system"] for one in report["ranking"][:2]] == ["malabo", "rotterdam"]


def test_blizzards_recordings_are_alone_in_the_top_tier(data):
    first, second, *_ = earmark.analyze(data / "ratings/blizzard_lab.csv").to_dict()["ranking"]
    assert first == {"system": "S01", "rank": 1, "rank_low": 1, "rank_high": 1, "tier": 1}
    assert (second["rank_low"], second["tier"]) == (2, 2)


def test_the_posters_table(data):
    found = [c for c in earmark.analyze(data / "poster/table3.csv").questions[0].correlations if c.group]
    expected = {
        "BLFW M-F": (-0.316, -0.495),
        "BLFW F-M": (0.880, 0.456),
        "GMM F-M": (0.441, 0.142),
        "GMM M-F": (-0.260, 0.030),
    }
    assert {(c.group, c.metric): c.pearson for c in found} == pytest.approx(
        {
            (group, metric): r
            for group, own in expected.items()
            for metric, r in zip(("mcd", "ee"), own, strict=True)
        },
        abs=5e-4,
    )
    assert [(c.group, c.metric, round(c.p, 2), c.sign_as_expected) for c in found if c.p < 0.05] == [
        ("BLFW F-M", "mcd", 0.02, False)
    ]


def test_blizzards_intervals_against_crowdmos(data):
    """For the crowd they agree. In the lab each listener hears a system once, and there CrowdMOS gives
    about the usual interval, though the 18 sentences differ: ours must be wider."""
    expected = rows_of((data / "ratings/blizzard_expected.csv").read_text())
    for panel, least, most in (("blizzard_crowd", 0.8, 1.25), ("blizzard_lab", 1.1, 2)):
        report = earmark.analyze(data / f"ratings/{panel}.csv").to_dict()
        rows, means = [row for row in expected if row["panel"] == panel], by_system(report)
        ours, usual = (
            np.array([means[row["system"]] - by_system(report, end)[row["system"]] for row in rows])
            for end in ("ci_low", "usual_ci_low")
        )
        assert usual == pytest.approx([float(row["ci95_default"]) for row in rows], rel=0.01)
        assert least < np.median(ours / [float(row["ci95_crowdmos"]) for row in rows]) < most


def test_vccs_post_hoc_tests_equal_scipy(data):
    path, own = data / "ratings/vcc2020_naturalness.csv", {}
    for row in rows_of(path.read_text()):
        own.setdefault(row["system"], {}).setdefault(row["listener"], []).append(float(row["rating"]))
    for test in earmark.analyze(path).questions[0].findings.post_hoc[::40]:
        differences = [
            np.mean(own[test.a][who]) - np.mean(own[test.b][who]) for who in own[test.a] if who in own[test.b]
        ]
        assert test.p == pytest.approx(stats.wilcoxon(np.round(differences, 9)).pvalue)


@pytest.mark.parametrize("number", range(7))
def test_calibration_on_an_independent_simulator(data, number):
    simulator, outcomes = runpy.run_path(data.parent / "tools/simulate_ratings.py"), []
    for seed in range(800):
        lines = simulator["simulate"](*simulator["DESIGNS"][number], seed).splitlines()[1:]
        listeners, systems, sentences, values = zip(*(line.split(",") for line in lines), strict=True)
        model = TwoWay(np.array(values, float), systems, listeners, sentences)
        names = sorted(set(systems))
        held = [mean.ci_low <= 3 <= mean.ci_high for mean in map(model.mean, names)]
        outcomes.append(
            (np.mean(held), np.mean([model.difference(*two).p < 0.05 for two in combinations(names, 2)]))
        )
    held, false = np.mean(outcomes, axis=0)
    print(simulator["DESIGNS"][number], held, false)
    assert 0.93 <= held <= 0.98
    assert false <= 0.07


@pytest.mark.parametrize(
    "name",
    [
        "codec/ratings",
        "ratings/blizzard_lab",
        "ratings/voice_preference",
        "poster/table3",
        "webmushra/paired_comparison",
    ],
)
def test_the_page_is_usable(data, tmp_path, open_page, name):
    pattern = BY_ID if name.startswith("webmushra") else None
    earmark.analyze(data / f"{name}.csv", pattern=pattern, html=tmp_path / "report.html")
    for viewport, scheme in ((DESKTOP, "light"), (PHONE, "dark")):
        page = open_page(viewport, color_scheme=scheme)
        page.goto((tmp_path / "report.html").as_uri())
        assert_usable(page)
