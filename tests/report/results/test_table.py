"""The results table, from ratings, scores or both."""

import csv

import numpy as np
import pandas
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import earmark
from earmark.errors import BadInput

NOISE = np.random.default_rng(0).normal(size=(8, 40))


def scores(levels, *, metric="pesq", utterances=range(20), noise=0.1):
    """`levels`: each system's true mean. Utterances differ far more than systems do."""
    return pandas.DataFrame(
        [
            {"system": system, "utterance": f"u{u}", metric: level + NOISE[7, u] + noise * NOISE[at, u]}
            for at, (system, level) in enumerate(levels.items())
            for u in utterances
        ]
    )


def ratings(levels):
    rows = [
        (f"L{who}", system, f"u{u}", level + (who + u * at) % 2)
        for at, (system, level) in enumerate(levels.items(), 1)
        for who in range(6)
        for u in range(6)
    ]
    return pandas.DataFrame(rows, columns=["listener", "system", "utterance", "rating"])


def column(report, measure, figure):
    return {row["system"]: row[figure] for row in report.to_dict()["results"] if row["measure"] == measure}


def test_named_ratings_and_scores_give_one_table(tmp_path):
    ratings({"a": 4, "b": 2, "reference": 4}).to_csv(tmp_path / "mos.csv", index=False)
    ratings({"a": 1, "b": 3}).to_csv(tmp_path / "smos.csv", index=False)
    names = [f"MOS={tmp_path / 'mos.csv'}", f"SMOS={tmp_path / 'smos.csv'}"]
    report = earmark.analyze(names, scores=scores({"a": 5, "b": 6, "unrated": 7}, metric="mcd"))
    assert column(report, "MOS", "mean") == {"a": 4.5, "b": 2.5, "unrated": None, "reference": 4.5}
    assert column(report, "MOS", "best") == {"a": True, "b": False, "unrated": None, "reference": None}
    assert column(report, "SMOS", "best")["b"] is True
    assert column(report, "SMOS", "reason")["reference"] == "it was not rated"
    assert column(report, "mcd", "best") == {"a": True, "b": False, "unrated": False, "reference": None}
    assert [one["question"] for one in report.to_dict()["questions"]] == ["MOS", "SMOS"]
    methods = report.to_dict()["results_methods"]
    assert [methods.count(words) for words in ("Listeners were asked", "as blocks", "Earmark")] == [
        2,
        1,
        1,
    ]


def test_each_name_has_its_own_method_and_scale():
    pairs = [
        (f"L{who}", "base", system, f"u{u}", lead + (who + u) % 2)
        for system, lead in (("a", 2), ("b", -2), ("c", 2))
        for who in range(6)
        for u in range(6)
    ]
    cmos = pandas.DataFrame(pairs, columns=["listener", "system_a", "system_b", "utterance", "rating"])
    tables = {"Effort": ratings({"a": 6, "b": 2}), "CMOS": cmos}
    report = earmark.analyze(tables, scale="Effort=1-7", method="CMOS=cmos", positive="b")
    assert column(report, "Effort", "mean")["a"] == 6.5
    assert column(report, "CMOS", "mean") == {"a": 2.5, "b": -1.5, "base": 0, "c": 2.5}
    # a and c never met, and are compared through the anchor.
    assert column(report, "CMOS", "best") == {"a": True, "b": False, "base": False, "c": True}


def test_files_of_one_name_are_batches_of_one_test():
    first = ratings({"a": 4, "b": 2})
    second = ratings({"a": 2, "b": 1}).assign(listener=lambda table: table.listener + "x")
    assert column(earmark.analyze({"MOS": [first, second]}), "MOS", "mean") == {"a": 3.5, "b": 2}


def test_scores_alone_are_paired_by_utterance():
    table = scores({"a": 3.0, "b": 2.99, "c": 2.8})
    report = earmark.analyze(scores=table.sample(frac=1, random_state=0))
    by_system = {system: rows.pesq.to_numpy() for system, rows in table.groupby("system")}
    assert column(report, "pesq", "mean") == pytest.approx({s: v.mean() for s, v in by_system.items()})
    assert column(report, "pesq", "best") == {"a": True, "b": True, "c": False}
    # The two intervals overlap widely, so only the pairing can tell.
    assert column(report, "pesq", "ci_high")["c"] > column(report, "pesq", "mean")["a"]
    for test in report.to_dict()["result_comparisons"]:
        assert test["p"] == pytest.approx(stats.ttest_rel(by_system[test["a"]], by_system[test["b"]]).pvalue)
    assert (report.to_dict()["method"], report.to_dict()["systems"]) == (None, [])


def test_easy_utterances_do_not_make_a_system_the_best():
    easy = np.argsort(NOISE[7, :20])[-8:]
    table = pandas.concat([scores({"a": 3, "b": 2}), scores({"lucky": 2.7}, utterances=easy, noise=-0.1)])
    report = earmark.analyze(scores=table)
    assert column(report, "pesq", "mean")["lucky"] > column(report, "pesq", "mean")["a"]
    assert column(report, "pesq", "best") == {"a": True, "b": False, "lucky": False}
    assert column(report, "pesq", "n") == {"a": 20, "b": 20, "lucky": 8}
    assert column(report, "pesq", "other_utterances") == {"a": False, "b": False, "lucky": True}


@pytest.mark.parametrize(
    ("table", "best", "why"),
    [
        (
            pandas.concat([scores({"a": 3, "b": 2}), scores({"c": 9}, utterances=range(16, 36))]),
            {"a": True, "b": False, "c": None},
            "share too few utterances",
        ),
        (
            pandas.concat([scores({"a": 3, "b": 2}), scores({"c": 9, "d": 1}, utterances=range(20, 40))]),
            dict.fromkeys("abcd"),
            "groups that cannot be compared",
        ),
        (scores({"a": 3, "c": 2}, metric="brightness"), dict.fromkeys("ac"), "neither direction"),
        (scores({"c": 3}), {"c": None}, "no other system"),
        (pandas.DataFrame({"system": ["a", "c"], "pesq": [3, 2]}), dict.fromkeys("ac"), "only its mean"),
    ],
)
def test_a_verdict_that_cannot_be_given_is_missing_with_its_reason(table, best, why):
    report = earmark.analyze(scores=table)
    assert column(report, table.columns[-1], "best") == best
    assert why in column(report, table.columns[-1], "reason")["c"]


def test_the_printed_table_marks_what_could_not_be_compared(tmp_path):
    table = pandas.concat([scores({"a": 3, "b": 2}), scores({"c": 9}, utterances=range(16, 36))])
    earmark.analyze(scores=table, markdown=tmp_path)
    lines = (tmp_path / "results.md").read_text().splitlines()
    assert ["†‡" in line for line in lines[2:5]] == [False, False, True]
    assert "For c on pesq, the systems share too few utterances" in lines[6]


def test_a_column_of_speakers_makes_them_the_sample():
    table = scores({"a": 3, "b": 3}).assign(speaker=lambda t: [f"s{int(u[1:]) % 5}" for u in t.utterance])
    means = table[table.system == "a"].groupby("speaker").pesq.mean()
    report = earmark.analyze(scores=table)
    assert column(report, "pesq", "ci_low")["a"] == pytest.approx(
        stats.ttest_1samp(means, 0).confidence_interval().low
    )
    assert "the speakers as the sample" in report.to_dict()["results_methods"]


@pytest.mark.parametrize("lengths", [{"wer_words": [2, 8, 10]}, {"text": ["a b", "a b " * 4, "a b " * 5]}])
def test_word_errors_are_pooled(lengths):
    table = pandas.DataFrame({"system": "a", "utterance": [*"xyz"], "wer": [50, 0, 10]} | lengths)
    [row] = earmark.analyze(scores=table).to_dict()["results"]
    assert row["mean"] == pytest.approx(100 * 2 / 20)
    assert row["ci_low"] >= 0


def test_a_split_has_each_part_s_own_figures():
    table = scores({"a": 3, "b": 3}).assign(
        Style=lambda t: ["read" if len(u) == 2 else "sung" for u in t.utterance]
    )
    table.loc[(table.system == "b") & (table.Style == "sung"), "pesq"] += 1
    rated = ratings({"a": 4, "b": 2})
    parts = earmark.analyze(rated, scores=table, by="style").to_dict()["results_by"]
    found = {(row["value"], row["measure"], row["system"]): row for row in parts}
    for (style, system), mean in table.groupby(["Style", "system"]).pesq.mean().items():
        assert found[style, "pesq", system]["mean"] == pytest.approx(mean)
    assert (found["sung", "pesq", "a"]["best"], found["read", "pesq", "a"]["best"]) == (False, True)
    assert (found["read", "mos", "a"]["mean"], ("sung", "mos", "a") in found) == (4.5, False)
    with pytest.raises(BadInput, match="cannot be split by 'accent'"):
        earmark.analyze(scores=table, by="accent")


def test_measures_choose_the_columns():
    table = scores({"a": 3, "b": 2}).assign(mcd=lambda t: 9 - t.pesq, stoi=lambda t: t.pesq / 9)
    report = earmark.analyze(scores=table, measures="MCD, stoi").to_dict()
    assert [one["measure"] for one in report["measures"]] == ["mcd", "stoi"]
    with pytest.raises(BadInput, match="no measure 'wer'; there are pesq, stoi, mcd"):
        earmark.analyze(scores=table, measures="wer")


def test_scores_that_name_no_system_are_asked_about():
    files = pandas.DataFrame({"file": ["a/1.wav", "a/2.wav", "b/1.wav", "b/2.wav"], "pesq": [1, 2, 3, 5]})
    with pytest.raises(BadInput, match="not plain which system made a/1"):
        earmark.analyze(scores=files)
    assert column(earmark.analyze(scores=files, pattern="{system}/{utterance}"), "pesq", "mean") == {
        "a": 1.5,
        "b": 4,
    }


def test_a_name_spelt_in_two_ways_does_not_make_two_systems():
    with pytest.raises(BadInput, match="systems “vits” and “VITS” look like one"):
        earmark.analyze(scores=scores({"vits": 3, "VITS": 3}))


def test_the_table_s_files(tmp_path):
    table = pandas.DataFrame(
        [
            (system, f"u{u}", level + u % 2 + (u == at) / 10)
            for at, (system, level) in enumerate((("*a_|<b>", 3), ("c", 1), ("reference", 4)))
            for u in range(10)
        ],
        columns=["system", "utterance", "pesq"],
    )
    earmark.analyze(
        scores=table, html=tmp_path / "r.html", **dict.fromkeys(["csv", "latex", "markdown"], tmp_path)
    )
    half = f"{stats.t.ppf(0.975, 9) * stats.sem(table.pesq[:10]):.2f}"
    shown = MarkdownIt().enable("table").render((tmp_path / "results.md").read_text())
    assert "<td>*a_|&lt;b&gt;</td>" in shown
    assert f"<strong>3.51 ± {half}</strong>" in shown
    assert (shown.count("<strong>"), "pesq ↑" in shown) == (1, True)
    latex = (tmp_path / "results.tex").read_text()
    assert rf"\textbf{{3.51}} {{\scriptsize $\pm$ {half}}}" in latex
    assert "\\midrule\nreference & 4.51" in latex
    assert f"<strong>3.51</strong> <small>± {half}</small>" in (tmp_path / "r.html").read_text()
    wide = list(csv.DictReader((tmp_path / "results_wide.csv").read_text().splitlines()))
    assert [(float(row["pesq"]), row["pesq_best"]) for row in wide] == [
        (pytest.approx(3.51), "1"),
        (pytest.approx(1.51), "0"),
        (pytest.approx(4.51), ""),
    ]


def kept(report):
    return [one["system"] for one in report.to_dict()["checkpoints"] if one["keep"]]


def test_each_run_has_a_checkpoint_to_keep(tmp_path):
    levels = {"vits_10k": 2, "vits_20k": 3, "vits_30k": 2.5, "flow_1000": 1, "flow_2000": 4, "baseline": 9}
    report = earmark.analyze(scores=scores(levels), svg=tmp_path)
    assert sorted(kept(report)) == ["flow_2000", "vits_20k"]
    assert "Keep the checkpoint vits_20k: it is the best" in " ".join(report.to_dict()["results_summary"])
    assert "Training step" in (tmp_path / "curve_1.svg").read_text()


def test_one_system_with_several_steps_is_a_run():
    steps = (scores({"vits": level}).assign(step=step) for step, level in ((100, 2), (200, 3), (300, 1)))
    assert kept(earmark.analyze(scores=pandas.concat([*steps, scores({"baseline": 9})]))) == ["vits_200"]


def test_listeners_choose_the_checkpoint_before_the_metrics_do():
    table = scores({"early": 3, "late": 2}).assign(stoi=lambda t: t.pesq / 9)
    table["step"] = table.system.map({"early": 100, "late": 200})
    assert kept(earmark.analyze(scores=table)) == ["early"]
    assert kept(earmark.analyze(ratings({"early": 2, "late": 4}), scores=table)) == ["late"]


TEXT = "The quick brown fox jumps over the lazy dog."


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"wer": 33, "transcript": "The quick brown fox jumps over"}, "a cut-off end (WER 33)"),
        ({"wer": 22, "transcript": "The quick jumps over the lazy dog"}, "skipped words (WER 22)"),
        (
            {"wer": 22, "transcript": TEXT.replace("brown fox", "brown fox, brown fox")},
            "repeated words (WER 22)",
        ),
        ({"wer": 100, "transcript": ""}, "no speech was heard (WER 100)"),
        ({"speaker_similarity": 0.3}, "may be a wrong voice (Speaker similarity 0.300, usually 0.8"),
        ({"duration": 2}, "may be cut off (0.5 times the usual length)"),
        ({"longest_pause": 3}, "a pause of 3.0 s"),
    ],
)
def test_the_worst_utterance_says_what_is_wrong(cells, problem):
    sound = {"wer": 0, "wer_words": 9, "transcript": TEXT, "text": TEXT, "duration": 4, "longest_pause": 0.3}
    sound["signature"] = "wer:v1+speaker_similarity:v1+duration:v1+longest_pause:v1"
    rows = [
        {"system": system, "utterance": f"u{u}", "speaker_similarity": 0.8 + u / 100} | sound
        for system in "abc"
        for u in range(6)
    ]
    rows[9] |= cells
    [worst] = earmark.analyze(scores=pandas.DataFrame(rows)).to_dict()["worst"]
    assert (worst["system"], worst["utterance"], worst["text"]) == ("b", "u3", TEXT)
    assert worst["problem"].startswith(problem)
