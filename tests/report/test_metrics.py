import json

import numpy as np
import pytest
from scipy import stats

from earmark.errors import BadInput

MOS, PAIRS = "listener,system,utterance,rating", "listener,system_a,system_b,utterance,rating"
STIMULI = [(system, f"u{n}") for system in ("vits", "vits_big", "taco") for n in range(4)]
MEANS = [1, 2, 4, 3, 5, 4, 4, 5, 2, 1, 1, 3]
PESQ = [1.5, 2, 3, 3.5, 4, 3.5, 4.5, 4, 1, 2, 1.5, 2]
RATINGS = [("L", *stimulus, mean) for stimulus, mean in zip(STIMULI, MEANS, strict=True)]
SCORED = list(zip(STIMULI, PESQ, strict=True))


def overall(report, level="stimulus"):
    return {c["metric"]: c for c in report["correlations"] if (c["level"], c["group"]) == (level, None)}


def assert_joined(report):
    found = overall(report)["PESQ"]
    assert (found["n"], found["pearson"]) == (12, pytest.approx(stats.pearsonr(MEANS, PESQ)[0]))
    assert (found["sign_as_expected"], report["unjoined"]) == (True, [])


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("Model,Sentence", "{0},{1}"),
        ("system,file", "{0},out/{1}.wav"),
        ("path", "/exp/{0}/wav/{1}.flac"),
        ("path", "C:\\exp\\{0}\\{1}.WAV"),
        ("filename", "{0}_{1}.wav"),
        ("name", "{1}-{0}"),
    ],
)
def test_any_table_per_file_joins(analyze, header, spelling):
    assert_joined(analyze(MOS, RATINGS, [[header, "PESQ"], *((spelling.format(*s), v) for s, v in SCORED)]))


def test_versas_json_lines_join_by_the_name_of_their_file_or_as_told(analyze, tmp_path):
    paths = {
        "vits": tmp_path / "vits.jsonl",
        "vits_big": tmp_path / "versa_vits_big.txt",
        "taco": tmp_path / "out.json",
    }
    for system, path in paths.items():
        records = [
            {"key": f"{u}.wav", "PESQ": value, "text": "words", "more": {"a": 1}, "sdr": float("inf")}
            for (own, u), value in SCORED
            if own == system
        ]
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    report = analyze(MOS, RATINGS, list(paths.values()))
    assert report["join"] == {"n_rows": 12, "n_unjoined": 4, "n_unscored": 4}
    assert "name the file after its system" in " ".join(report["summary"])
    assert_joined(analyze(MOS, RATINGS, [paths["vits"], paths["vits_big"], f"taco={paths['taco']}"]))


def test_scores_per_system(analyze):
    report = analyze(MOS, RATINGS, [["system,WER"], ("vits", 9), ("vits_big", 2), ("taco", 8), ("other", 1)])
    assert not overall(report)
    assert overall(report, "system")["WER"]["pearson"] == pytest.approx(
        stats.pearsonr([9, 2, 8], [10, 18, 7])[0]
    )
    assert report["unjoined"] == [{"name": "other", "row": 5, "reason": "no such system was rated"}]


def test_what_fails_to_join_is_counted_and_enters_no_mean(analyze):
    scores = [["system,utterance,PESQ"], *((*s, v) for s, v in SCORED[1:]), ("vits", "u00", 99)]
    report = analyze(MOS, RATINGS, scores)
    assert [one["name"] for one in report["unjoined"]] == ["vits/u00", "vits/u0"]
    expected = stats.pearsonr([8.5 / 3, 4, 6.5 / 4], [10, 18, 7])[0]
    assert overall(report, "system")["PESQ"]["pearson"] == pytest.approx(expected)
    with pytest.raises(BadInput, match="row 14: taco/u3 already has another PESQ"):
        analyze(MOS, RATINGS, [*scores, ("taco", "u3", 1)])


def test_a_file_without_scores_is_an_error(analyze):
    with pytest.raises(BadInput, match=r"scores\.csv: no column of numbers among file, words"):
        analyze(MOS, RATINGS, [["file,words"], ("vits/u0.wav", "hello")])


def test_two_tools_metrics_of_one_name_stay_apart(analyze, write):
    files = [
        write(name, [["system,utterance,mcd"], *((*s, k * v) for s, v in SCORED)])
        for name, k in (("a.csv", 1), ("b.csv", -1))
    ]
    found = overall(analyze(MOS, RATINGS, files))
    assert found["mcd"]["pearson"] == pytest.approx(-found["mcd (b.csv)"]["pearson"])


def test_a_metric_with_two_signatures_is_not_correlated(analyze):
    cells = ["mcd:v1+f0_rmse:v1|align:auto", "mcd:v2+f0_rmse:v1|align:auto"]
    scores = [
        ["system,utterance,mcd,f0_rmse,signature"],
        *((*s, v, -v, cells[s[0] == "taco"]) for s, v in SCORED),
    ]
    report = analyze(MOS, RATINGS, scores)
    assert (overall(report)["mcd"]["pearson"], overall(report)["f0_rmse"]["n"]) == (None, 12)
    assert "mcd carry different signatures" in report["warnings"][0]
    assert "Metric signatures: f0_rmse|v1|align:auto." in report["methods_paragraph"]
    assert report["metric_comparisons"] == report["regressions"] == []


def test_many_signatures_are_written_as_one(analyze):
    names = [f"m{n}" for n in range(7)]
    cell = "+".join(f"{name}:v1" for name in names) + "|align:auto"
    scores = [
        ["system,utterance", *names, "signature"],
        *((*s, *(v**n for n in range(7)), cell) for s, v in SCORED),
    ]
    report = analyze(MOS, RATINGS, scores)
    assert f"Metric signatures: {cell}." in report["methods_paragraph"]
    assert report["signatures"]["m3"] == ["m3|v1|align:auto"]


def test_a_constant_metric_says_so(analyze):
    report = analyze(MOS, RATINGS, [["system,utterance,PESQ,flat"], *((*s, v, 7) for s, v in SCORED)])
    assert "There is no correlation for flat (the metric is constant)." in report["summary"]


def test_a_table_of_means_brings_its_own_metrics(analyze):
    rows = [(*s, mean, 8, 0.4, 3, v) for (s, v), mean in zip(SCORED, MEANS, strict=True)]
    report = analyze("system,utterance,MOS,n,MOS std,vote_1,PESQ", rows)
    assert_joined(report)
    assert (list(overall(report)), report["comparisons"], report["n_ratings"]) == (["PESQ"], [], None)


def test_the_best_metric_has_the_right_sign_and_is_tested_against_each_other(analyze):
    rng = np.random.default_rng(0)
    y = rng.uniform(1, 5, 80)
    columns = {
        "mcd": -y + rng.normal(0, 0.7, 80),
        "noise": rng.normal(size=80),
        "f0_rmse": y + rng.normal(0, 0.6, 80),
    }
    keys = [(f"s{at % 2}", at // 2) for at in range(80)]
    scores = [
        ["system,utterance", *columns],
        *((*key, *row) for key, *row in zip(keys, *columns.values(), strict=True)),
    ]
    report = analyze(MOS, [("L", *key, value) for key, value in zip(keys, y, strict=True)], scores)
    tests = {one["other"]: one for one in report["metric_comparisons"]}
    assert [(one["best"], one["significant"]) for one in tests.values()] == [("mcd", True), ("mcd", False)]
    assert tests["noise"]["p_adjusted"] == pytest.approx(3 * tests["noise"]["p"])
    assert (
        "mcd beats noise, but cannot be shown to beat f0_rmse. "
        "Combined, the metrics predict held-out sentences better" in " ".join(report["summary"])
    )


def test_agreement_with_the_majority_worked_by_hand(analyze):
    answers = ["aaa", "aab", "bbe", "abe", "bbb"]  # for y against x: y, y, x, split, x
    mcd = {"y": [4, 6, 9, 1, 5], "x": [5] * 5}  # y, x, x, y, equal
    rows = [
        (who, "y", "x", u, answer.replace("e", "equal"))
        for u, own in enumerate(answers)
        for who, answer in enumerate(own)
    ]
    scores = [["system,utterance,mcd"], *((s, u, mcd[s][u]) for s in mcd for u in range(5))]
    together, pair = analyze(PAIRS, rows, scores)["agreement"]
    assert (together["n"], together["n_majority"], together["share_agree"]) == (5, 4, 0.5)
    assert (pair["a"], pair["metric_share_a"], pair["metric_share_equal"]) == ("x", 0.4, 0.2)
    assert (pair["listeners_share_a"], pair["listeners_share_b"]) == (7 / 15, 6 / 15)


def swept(analyze, rating_of):
    """Ratings follow the tangent at 20 ms per Hz; other weights are it with noise."""
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 40, 120)
    columns = {
        f"f0_tangent@{w:g}": truth + rng.normal(0, 9 * (w != 20), 120) for w in (1, 2.5, 5, 10, 20, 40, 100)
    }
    columns |= {"f0_tangent": columns["f0_tangent@10"], "f0_rmse": truth + rng.normal(0, 12, 120)}
    keys, y = [(f"s{at % 4}", at // 4) for at in range(120)], rating_of(truth, rng)
    scores = [
        ["system,utterance", *columns],
        *((*key, *row) for key, *row in zip(keys, *columns.values(), strict=True)),
    ]
    report = analyze(MOS, [("L", *key, value) for key, value in zip(keys, y, strict=True)], scores)
    assert list(overall(report)) == ["f0_tangent", "f0_rmse"]
    (fit,) = (fit for fit in report["fits"] if fit["weight_fitted"])
    assert fit["r_rmse"] == pytest.approx(-stats.pearsonr(columns["f0_rmse"], y)[0])
    return fit


def test_the_fitted_weight_and_curve_find_the_truth(analyze):
    fit = swept(analyze, lambda distance, _: 1 + 4 * np.exp(-distance / 8))
    assert (fit["ms_per_hz"], fit["r_curved"] > 0.99, fit["r_linear"] < 0.9, fit["ci_low"] > 0) == (
        20,
        True,
        True,
        True,
    )


def test_fitting_to_noise_gains_nothing_on_held_out_sentences(analyze):
    fit = swept(analyze, lambda _, rng: rng.uniform(1, 5, 120))
    assert (fit["holds"], fit["r_curved"], fit["gain"], fit["ms_per_hz"]) == (False, None, None, None)


def test_without_a_sweep_the_report_says_how_to_get_one(analyze):
    report = analyze(MOS, RATINGS, [["system,utterance,f0_warp"], *((*s, v) for s, v in SCORED)])
    assert "earmark score --sweep" in report["notes"][-1]
