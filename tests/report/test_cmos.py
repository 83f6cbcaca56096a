import numpy as np
import pytest
from scipy import stats

import earmark
from earmark.errors import BadInput
from earmark.methods import find_method
from earmark.methods.analysing.findings import Rating

PAIRS = "listener,system_a,system_b,utterance,rating"


def good_over_bad(order, good="good", bad="bad"):
    """The good system sounds 1, 2 or 3 points better: 2 on average."""
    return [
        (who, bad, good, u, lead) if order(who, u) else (who, good, bad, u, -lead)
        for who in range(6)
        for u in range(6)
        for lead in [1 + (who + u) % 3]
    ]


@pytest.mark.parametrize("order", [lambda who, u: True, lambda who, u: False, lambda who, u: (who + u) % 2])
def test_the_sign_is_right_in_either_order(analyze, order):
    report = analyze(PAIRS, good_over_bad(order), method="cmos", positive="b")
    (test,), (sides,) = report["comparisons"], report["preferences"]
    assert (test["a"], test["b"], test["difference"], test["significant"]) == ("bad", "good", -2, True)
    assert {one["system"]: one["mean"] for one in report["systems"]} == {"bad": -2, "good": 2}
    assert (sides["n_a"], sides["n_b"]) == (0, 36)
    assert "good sounds better than bad, by 2.00" in " ".join(report["summary"])


def test_an_outside_table_is_recognised_and_its_sign_is_asked_for(analyze):
    rows, header = good_over_bad(lambda who, u: u % 2), "rater,A,B,item,CMOS"
    with pytest.raises(BadInput, match=r"(?s)which side.*--positive b\n +above 0, B sounded.*--positive a"):
        analyze(header, rows)
    for side, difference in (("b", -2), ("a", 2)):
        report = analyze(header, rows, positive=side)
        assert (report["method"], report["scale"]) == ("cmos", [-3, 3])
        assert report["comparisons"][0]["difference"] == difference


def test_an_anchor_stands_at_0(analyze):
    """Against it, x scores -1 and y 0.5. Its own mean over both pairs would be 0.25."""
    leads = {"x": (-2, 0), "y": (0, 1)}
    rows = [(who, "base", s, u, leads[s][(who + u) % 2]) for s in leads for who in range(4) for u in range(4)]
    report = analyze(PAIRS, rows, positive="b")
    assert {one["system"]: one["mean"] for one in report["systems"]} == {"base": 0, "x": -1, "y": 0.5}
    assert report["systems"][0]["reason"] == "the anchor is 0 by definition"
    assert {one["system"] for one in report["distributions"]} == {"x", "y"}
    two = analyze(PAIRS, rows[:16], positive="b", anchor="base")
    assert [one["mean"] for one in two["systems"]] == [0, -1]
    with pytest.raises(BadInput, match="row 18: the anchor 'x' is not in this pair"):
        analyze(PAIRS, rows, positive="b", anchor="x")


def test_scores_against_the_reference_are_correlated_with_the_metrics(analyze):
    leads, mcd = [-3, -1, -2, 0], [9, 5, 6, 4]
    rows = [("L", "reference", "xy"[at % 2], at // 2, lead) for at, lead in enumerate(leads)]
    scores = [["system,utterance,mcd"], *(("xy"[at % 2], at // 2, own) for at, own in enumerate(mcd))]
    found = analyze(PAIRS, rows, scores, positive="b")["correlations"][0]
    assert (found["pearson"], found["sign_as_expected"]) == (
        pytest.approx(stats.pearsonr(leads, mcd)[0]),
        True,
    )


def test_systems_called_like_ratings_stay_systems(analyze):
    report = analyze(PAIRS, good_over_bad(lambda who, u: u % 2, good="1", bad="2"), positive="b")
    assert (report["method"], report["comparisons"][0]["difference"]) == ("cmos", 2)


def test_on_one_sentence_the_test_is_students(analyze):
    values = [2, -1, 3, 1, 0, 2, -2, 3]
    (test,) = analyze(PAIRS, [(who, "x", "y", "u", value) for who, value in enumerate(values)], positive="b")[
        "comparisons"
    ]
    expected = stats.ttest_1samp(-np.array(values), 0)
    assert (test["p"], test["ci_low"]) == pytest.approx((expected.pvalue, expected.confidence_interval().low))


def test_a_commoner_order_is_no_side_bias(analyze):
    """y is 2 better, and whatever is played second gains 1."""
    rows = [(who, "x", "y", u, 3) if u else (who, "y", "x", u, -1) for who in range(5) for u in range(4)]
    assert analyze(PAIRS, rows, positive="b", method="cmos")["side_bias"]["advantage"] == 1


def test_side_bias_is_not_found_where_there_is_none():
    """Each pair is heard once in each order, which leaves the least to go by."""
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        ratings = [
            Rating(
                str(rng.integers(20)),
                (f"s{pair}", "base")[::turn],
                str(rng.integers(20)),
                turn * lead + rng.normal(),
            )
            for pair, lead in enumerate(rng.normal(size=30))
            for turn in (1, -1)
        ]
        found.append(find_method("cmos").side_bias(ratings).p < 0.05)
    assert np.mean(found) <= 0.08


def test_a_metric_follows_the_scores_and_each_listener_has_one_voice(analyze):
    """On sentence 0, two slightly prefer x and one much prefers y."""
    ratings = {0: (-1, -1, 3), 1: (-3, -2, -3), 2: (2, 3, 3), 3: (1, 1, 1)}
    rows = [(who, "x", "y", u, own[who]) for u, own in ratings.items() for who in range(3)]
    mcd_of_x = (4.5, 3, 8, 6)
    scores = [
        ["system,utterance,mcd"],
        *(("x", u, mcd_of_x[u]) for u in ratings),
        *(("y", u, 5) for u in ratings),
    ]
    report = analyze(PAIRS, rows, scores, positive="b")
    expected = -stats.pearsonr(mcd_of_x, [np.mean(own) for own in ratings.values()])[0]
    assert (report["correlations"][0]["pearson"], report["correlations"][0]["sign_as_expected"]) == (
        pytest.approx(expected),
        True,
    )
    overall, pair = report["agreement"]
    assert (overall["n_agree"], overall["n_majority"], pair["listeners_share_a"]) == (4, 4, 5 / 12)


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        ((1, 2), {}, "row 2: the rating '1' is not a, b.*\n  --method cmos --positive b"),
        ((-1, 1), {}, "\n  --method cmos"),
        ((-3, 4), {"positive": "b"}, "row 3: the rating 4 is off the scale -3 to 3"),
        ((1, 7), {"method": "cmos", "scale": "1-7"}, "0 in its middle"),
        (("a", "b"), {"method": "cmos", "positive": "b"}, "row 2: the rating 'a' is not a number"),
    ],
)
def test_what_is_not_plainly_a_comparison_is_refused(analyze, values, options, cause):
    with pytest.raises(BadInput, match=rf"ratings\.csv.*{cause}"):
        analyze(PAIRS, [("L", "x", "y", u, value) for u, value in enumerate(values)], **options)


def test_an_anchor_is_left_out_of_the_plot_of_distributions(write, tmp_path):
    rows = [(who, "base", system, 2 - who) for who in range(4) for system in ("small", "large")]
    ratings = write("ratings.csv", [["listener,system_a,system_b,rating"], *rows])
    earmark.analyze(ratings, positive="b", svg=tmp_path)
    plot = (tmp_path / "distributions.svg").read_text()
    assert ">small<" in plot and ">base<" not in plot
