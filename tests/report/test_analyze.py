import json

import pytest
from scipy import stats

import earmark
from earmark.errors import BadInput

MOS, PAIRS = "listener,system,utterance,rating", "listener,system_a,system_b,utterance,rating"


@pytest.fixture
def analyze(tmp_path):
    """Every report is also rendered, and must hold no NaN."""

    def run(header, rows, scores=None, **options):
        for name, lines in {"ratings": [[header], *rows], "scores": scores or []}.items():
            (tmp_path / f"{name}.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
        own = {"scores": scores and tmp_path / "scores.csv", "html": tmp_path / "report.html"}
        report = earmark.analyze(tmp_path / "ratings.csv", **own, **options)
        assert json.loads(report.to_json()) == report.to_dict()
        return report.to_dict()

    return run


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
        ("listener,system,rating", [("K", "a", 1), ("L", "a", 2)], "not other sentences"),
    ],
)
def test_too_little_data_says_what_cannot_be_known(analyze, header, rows, said):
    report = analyze(header, rows, [["system,utterance,mcd"], ("a", "u", 5)])
    assert said in json.dumps(report)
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


def test_names_stay_text_in_the_html(analyze, tmp_path):
    names = ["<script>alert(1)</script>", "$\\frac$", "_好"]
    rows = [
        (who, name, u, 1 + (who + u * at) % 5)
        for who in range(3)
        for at, name in enumerate(names)
        for u in range(3)
    ]
    analyze(
        MOS, rows, [["system,utterance,<i>"], *((name, u, u + len(name)) for name in names for u in range(3))]
    )
    html = (tmp_path / "report.html").read_text()
    assert "<script" not in html
    assert "<i>" not in html
    assert (
        html.count(">$\\frac$</text>") == html.count(">_好</text>") == 2
    )  # in the means and in the scatter plot
