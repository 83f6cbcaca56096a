import json
import re

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from earmark.errors import BadInput, TooLarge

MOS, PAIRS = "listener,system,utterance,rating", "listener,system_a,system_b,utterance,rating"


def test_raw_and_rescaled_means_worked_by_hand(analyze):
    answers = {"narrow": (3, 4, 2, 2), "wide": (5, 5, 1, 3), "flat": (3, 3, 3, 3)}
    rows = [
        (who, "aabb"[i], i % 2, value) for who, values in answers.items() for i, value in enumerate(values)
    ]
    report = analyze(MOS, rows)
    figures = [(s["system"], s["n"], s["mean"], s["rescaled_mean"]) for s in report["systems"]]
    assert figures == [("a", 6, pytest.approx(23 / 6), 18 / 4), ("b", 6, pytest.approx(14 / 6), 6 / 4)]
    assert report["comparisons"][0]["difference"] == pytest.approx(9 / 6)
    assert report["notes"] == ["Left out of the rescaled figures, having given one value only: flat."]


def test_the_reference_is_left_out_of_correlations_and_groups_split_them(analyze):
    means = {"reference": (5, 5, 5), "a": (4, 3, 3), "b": (1, 2, 4)}
    mcd = {"reference": (0, 0, 0), "a": (5, 6, 8), "b": (9, 7, 4)}
    rows = [("L", s, u, means[s][u], s) for s in means for u in range(3)]
    scores = [
        ["system,utterance,mcd,remarks"],
        *((s, u, mcd[s][u], "checked") for s in mcd for u in range(3)),
    ]
    found = {
        c["group"]: c
        for c in analyze(f"{MOS},group", rows, scores)["correlations"]
        if c["level"] == "stimulus"
    }
    assert found[None]["pearson"] == pytest.approx(
        stats.pearsonr(means["a"] + means["b"], mcd["a"] + mcd["b"])[0]
    )
    assert found["b"]["pearson"] == pytest.approx(stats.pearsonr(means["b"], mcd["b"])[0])
    assert (found[None]["n"], found[None]["sign_as_expected"]) == (6, True)


def test_preferences_are_counted_whichever_side_was_played(analyze):
    rows = [
        (f"L{who}", *pair, u, answer)
        for who in range(4)
        for u, (pair, answer) in enumerate(
            [("xy", "a"), ("yx", "B"), ("yx", "a" if who else "b"), ("xy", "equal")]
        )
    ]
    report = analyze(PAIRS, rows)
    (shares,), (test,) = report["preferences"], report["comparisons"]
    assert (report["method"], shares["a"], shares["n_a"], shares["n_b"], shares["n_equal"]) == (
        "preference",
        "x",
        9,
        3,
        4,
    )
    assert shares["p_binomial"] == pytest.approx(2 * (220 + 66 + 12 + 1) / 4096)
    assert test["difference"] == 6 / 16
    assert (report["side_bias"]["n_first"], report["side_bias"]["n_second"]) == (7, 5)


def test_a_metric_that_sides_with_the_listeners_has_the_expected_sign(analyze):
    rows = [(who, "x", "y", u, "a" if who < u else "b") for who in range(4) for u in range(5)]
    scores = [
        ["system,utterance,mcd"],
        *(("x", u, 9 - u) for u in range(5)),
        *(("y", u, 7) for u in range(5)),
    ]
    found = analyze(PAIRS, rows, scores)["correlations"][0]
    assert (found["n"], found["pearson"], found["sign_as_expected"]) == (5, pytest.approx(-1), True)


def test_screening_says_why_and_what_it_changes(analyze):
    def listener(name, control, ratings):
        return [
            (name, "a", "u0", control, 1),
            *((name, "ab"[i // 4], f"u{i % 4}", r, 0) for i, r in enumerate(ratings)),
        ]

    rows = [row for n in range(3) for row in listener(f"good{n}", 1, [0, 1, n % 2, 0, 3, 4, 4, 3])]
    rows += listener("narrow", 0, [0, 1, 0, 1, 2, 3, 3, 3]) + listener("few", 0, [4] * 4 + [0] * 4)
    rows += listener("deaf", 2, [4, 3, 4, 4, 0, 1, 0, 0])
    report = analyze(f"{MOS},control", rows)
    assert {
        one["listener"]: (one["included"], one["reason"]) for one in report["listeners"] if one["reason"]
    } == {
        "narrow": (True, "stayed within 0-3"),
        "few": (False, "used only 2 of the five categories"),
        "deaf": (False, "rated an identical control pair 2"),
    }
    assert report["screening"]["changed_verdicts"] == [["a", "b"]]
    assert [system["n"] for system in report["systems"]] == [16, 16]
    assert analyze(f"{MOS},control", rows, drop_narrow_range=True)["screening"]["n_excluded"] == 3
    assert analyze(f"{MOS},control", rows, no_screening=True)["screening"]["n_excluded"] == 0


@pytest.mark.parametrize(
    ("header", "rows", "said"),
    [
        (MOS, [], "no ratings yet"),
        (PAIRS, [], "no ratings yet"),
        (MOS, [("L", "a", "u", 3)], "one listener only"),
        (MOS, [(who, s, u, 3) for who in "KL" for s in "ab" for u in "uv"], "do not vary"),
        (PAIRS, [(who, "x", "y", u, "equal") for who in "KL" for u in "uv"], "do not vary"),
        (f"{MOS},control", [("L", "a", "u", 4, 1)], "Screening removed more than half"),
        (MOS, [(who, "a", u, who + u) for who in (1, 2) for u in (1, 2)], "nothing can be compared"),
        (MOS, [(who, s, "u", who + len(s)) for who in (1, 2) for s in ("a", "bb")], "There is one sentence"),
        ("listener,system,rating", [("K", "a", 1), ("L", "a", 2)], "not other sentences"),
    ],
)
def test_too_little_data_says_what_cannot_be_known(analyze, tmp_path, header, rows, said):
    report = analyze(header, rows, [["system,utterance,mcd"], ("a", "u", 5)], html=tmp_path / "report.html")
    assert said in json.dumps(report)
    assert not re.search(
        r">[^<]*\b(nan|None)\b", (tmp_path / "report.html").read_text().partition("<body>")[2]
    )
    assert not any(test["significant"] for test in report["comparisons"])


def test_the_scale(analyze):
    def rows(*values):
        return [("L", "a", u, value) for u, value in enumerate(values)]

    assert analyze(MOS, rows(3, 40, 85, 100))["scale"] == [0, 100]
    assert analyze(MOS, rows(1, 7, "NA"), scale="1-7")["notes"] == ["Rows left out for having no rating: 1."]
    for stray in (7, 55, 0):
        with pytest.raises(BadInput, match=f"row 4: the rating {stray} is off the scale 1-5"):
            analyze(MOS, rows(1, 5, stray))


def test_a_misspelt_reference_is_an_error(analyze):
    with pytest.raises(BadInput, match="'natrual' is not among natural, tts"):
        analyze(MOS, [("L", "natural", "u", 5), ("L", "tts", "u", 2)], reference="natrual")


def test_systems_that_share_no_listener(analyze):
    rows = [
        (f"{s}{who}", s, u, 1 + (who + u) % 3 + 2 * (s == "a"))
        for s in "ab"
        for who in range(6)
        for u in range(4)
    ]
    report = analyze(MOS, rows)
    assert "it cannot be known whether those systems differ" in " ".join(report["summary"])
    assert report["post_hoc"][0]["reason"] == "fewer than two listeners rated both"
    assert report["friedman"]["chi2"] is None


def test_mushra_screening(analyze):
    """Of 20 items, 3 may fail and 4 may not. On item 0 the anchor fools 3 of 8 listeners, which waives it."""
    low_reference = {"three": range(3), "four": range(4)}
    high_anchor = {"waived": range(4), "fooled": range(5, 9), "K": [0], "L": [0]}
    rows = [
        row
        for who in [*low_reference, *high_anchor, "M", "N"]
        for u in range(20)
        for row in (
            (who, "reference", u, 89 if u in low_reference.get(who, ()) else 90),
            (who, "anchor70", u, 91 if u in high_anchor.get(who, ()) else 90),
            (who, "anchor35", u, 95),
        )
    ]
    report = analyze(MOS, rows, method="mushra")
    assert {one["listener"]: one["reason"] for one in report["listeners"] if not one["included"]} == {
        "four": "rated the hidden reference below 90 on 4 of 20 items",
        "fooled": "rated anchor70 above 90 on 4 of 20 items",
    }
    assert "on at most 15 % of the items" in report["methods_paragraph"]
    assert analyze(MOS, rows)["screening"]["n_excluded"] == 0


def test_attention_checks_screen_and_enter_no_figure(analyze):
    rows = [(who, "a", u, 2, "", "") for who in "KLM" for u in "uv"]
    rows += [("K", "gold", "g", 4, 5, 1), ("L", "gold", "g", 3, 5, 1), ("M", "trap", "t", 1, 1, "")]
    report = analyze(f"{MOS},expected_rating,tolerance", rows)
    assert [one["reason"] for one in report["listeners"]] == [None, "failed 1 of 1 attention checks", None]
    assert [(system["system"], system["n"]) for system in report["systems"]] == [("a", 4)]


def test_post_hoc_tests_are_on_each_listeners_means(analyze):
    table = np.random.default_rng(0).integers(1, 6, (20, 3, 4))
    report = analyze(MOS, [(who, "abc"[s], u, table[who, s, u]) for who, s, u in np.ndindex(table.shape)])
    means = table.mean(axis=2).T
    expected = [stats.wilcoxon(means[a], means[b]).pvalue for a, b in ((0, 1), (0, 2), (1, 2))]
    assert [one["p_adjusted"] for one in report["post_hoc"]] == pytest.approx(
        multipletests(expected, method="holm")[1]
    )


def test_the_answer_names_the_better_system_whichever_way_the_scale_runs(analyze):
    level = {"near": 0, "far": 3, "as_far": 3}
    rows = [
        (who, s, u, level[s] + (who + u * len(s)) % 2, 0) for who in range(8) for s in level for u in range(8)
    ]
    said = " ".join(analyze(f"{MOS},control", rows, no_screening=True)["summary"])
    assert "near has the lowest rescaled difference" in said
    assert "near sounds closer to the reference than every other system." in said
    assert "as_far and far cannot be told apart" in said
    assert "far is rated higher than near." in " ".join(
        analyze(f"{MOS},control", rows, method="mos", scale="0-4")["summary"]
    )


def test_distributions_count_points_or_bands(analyze):
    def counts(*values):
        found = analyze(MOS, [("L", "a", u, value) for u, value in enumerate(values)])["distributions"]
        return [(one["rating"], one["n"]) for one in found]

    assert counts(1, 5, 5) == [("1", 1), ("2", 0), ("3", 0), ("4", 0), ("5", 2)]
    assert [n for _, n in counts(0, 19, 20, 80, 100)] == [2, 1, 0, 0, 2]


def test_too_many_systems_are_refused(analyze):
    with pytest.raises(TooLarge, match=r"501 systems are more than the limit of 500.*--pattern"):
        analyze(MOS, [("L", f"s{n}", "u", 3) for n in range(501)])
