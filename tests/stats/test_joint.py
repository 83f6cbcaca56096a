from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats

from earmark.errors import Undefined
from earmark.stats import twoway
from earmark.stats.pairwise import davidson
from earmark.stats.pairwise.joint import MISFIT, Joint
from earmark.stats.significance import exact_interval


def round_robin(systems, listeners, sentences):
    cells = [
        (p, who, said)
        for p in combinations(systems, 2)
        for who in range(listeners)
        for said in range(sentences)
    ]
    return [list(column) for column in zip(*cells, strict=True)]


def signs(pairs, systems):
    return np.array([[(name == a) - (name == b) for name in systems] for a, b in pairs], float)


def votes_from(levels, pairs, rng, undecided=0.0):
    leads = signs(pairs, levels) @ [*levels.values()] + rng.logistic(size=len(pairs))
    return np.sign(leads) * (np.abs(leads) > undecided)


def test_grades_are_least_squares_with_errors_clustered_by_listener():
    rng, (pairs, listeners, _) = np.random.default_rng(0), round_robin("abcd", 10, 2)
    design = signs(pairs, "abcd")
    grades = np.sum(design * rng.normal([1, 0.5, 0, 0], 1, (10, 4))[listeners], axis=1) + rng.normal(
        0, 1, 120
    )
    corrected = {"groups": np.array(listeners), "use_correction": False}
    theirs = sm.OLS(grades, design[:, :3]).fit(cov_type="cluster", cov_kwds=corrected)
    ours = Joint(pairs, grades, listeners, [""] * 120, graded=True).difference("a", "d")
    # A listener has a tenth of the leverage. Of 120 answers, 20 are of a against d, and 80 of one of them.
    error, df = theirs.bse[0] / np.sqrt(0.9), 1 / (1 / 10 - (20 * 2**2 + 80) / 120**2) - 1
    assert ours.value == pytest.approx(theirs.params[0], abs=1e-6)
    assert ours.ci_high - ours.value == pytest.approx(stats.t.ppf(0.975, df) * error, rel=1e-5)
    assert ours.p == pytest.approx(2 * stats.t.sf(abs(ours.value) / error, df), rel=1e-4)
    assert ours.reason == twoway.ONE_SENTENCE


def test_votes_are_a_logistic_regression_even_if_pairs_are_rated_unevenly():
    rng = np.random.default_rng(1)
    pairs = [("a", "b")] * 150 + [("b", "c")] * 30 + [("c", "d")] * 40 + [("d", "b")] * 10
    votes = votes_from({"a": 1, "b": 0.6, "c": 0, "d": -0.5}, pairs, rng)
    worths = np.append(sm.Logit(votes > 0, signs(pairs, "abc")).fit(disp=0).params, 0)
    model = Joint(pairs, votes, range(230), range(230), graded=False)
    leads = np.tanh((worths[0] - worths[1:]) / 2)
    assert [model.difference("a", other).value for other in "bcd"] == pytest.approx(leads, abs=1e-6)
    assert model.mean("a").value == pytest.approx(leads.mean(), abs=1e-6)


@pytest.mark.parametrize("undecided", [0, 1])
def test_in_a_round_robin_a_mean_is_wins_minus_losses(undecided):
    pairs, listeners, sentences = round_robin("abcd", 5, 3)
    votes = votes_from({"a": 1, "b": 0.6, "c": 0, "d": -2}, pairs, np.random.default_rng(2), undecided)
    model = Joint(pairs, votes, listeners, sentences, graded=False)
    assert [model.mean(name).value for name in "abcd"] == pytest.approx(
        votes @ signs(pairs, "abcd") / 45, abs=1e-6
    )


def test_likelihood_ratios_equal_those_of_a_general_optimiser():
    pairs, *_ = round_robin(range(4), 8, 1)
    votes = votes_from(dict(enumerate([2, 0.6, 0, -1])), pairs, np.random.default_rng(3), 0.5)
    tallies = davidson.Tallies.of(np.array(pairs), votes, 4)
    peak = davidson.fit(tallies)

    def deviance(levels):
        half = signs(pairs, range(4)) @ levels / 2
        odds = special.log_softmax([-half, np.full(len(half), peak[-1]), half], axis=0)
        return -2 * odds[votes.astype(int) + 1, range(len(half))].sum()

    merged = optimize.minimize(lambda free: deviance([0, free[0], free[1], 0]), [0, 0]).fun
    (ours,) = davidson.likelihood_ratios(tallies, peak, np.array([[0, 3]]))
    assert ours == pytest.approx(merged - deviance(peak[:-1]), abs=1e-5)


def test_a_system_that_never_lost_is_shown_to_be_better():
    """Its gap's standard error is about 1.4 however often it won, so a Wald test would give p near 0.005."""
    pairs, votes = [("a", "b")] * 100 + [("b", "c")] * 20, [1] * 100 + [1, -1] * 10
    found = Joint(pairs, votes, range(120), range(120), graded=False).difference("a", "b")
    assert (found.value, found.ci_high) == (1, 1)
    assert found.p < 1e-15
    exact = 2 * exact_interval(100, 100, 0.05)[0] - 1
    assert exact - 0.05 < found.ci_low <= exact


@pytest.mark.parametrize("curve", [stats.norm(scale=1.6), stats.logistic()])
def test_an_interval_through_others_holds_whichever_curve_the_votes_follow(curve):
    wins = round(2000 * curve.cdf(1.5))
    pairs, votes = [("a", "b")] * 2000 + [("b", "c")] * 2000, ([1] * wins + [-1] * (2000 - wins)) * 2
    found = Joint(pairs, votes, range(4000), range(4000), graded=False).difference("a", "c")
    assert found.ci_low < 2 * curve.cdf(3) - 1 < found.ci_high < found.ci_low + 0.07


def test_three_wins_of_three_are_no_verdict():
    pairs, votes = [("a", "b")] * 3 + [("b", "c")] * 20, [1] * 3 + [1, -1] * 10
    found = Joint(pairs, votes, range(23), range(23), graded=False).difference("a", "b")
    assert found.p > 0.05 and found.ci_low < 0


@pytest.mark.parametrize("seed", range(8))
def test_an_interval_holds_0_exactly_if_the_test_finds_nothing(seed):
    pairs, listeners, sentences = round_robin("abcde", 3, 2)
    levels = dict(zip("abcde", [5, 2, 1, 0, 0], strict=True))
    model = Joint(
        pairs, votes_from(levels, pairs, np.random.default_rng(seed)), listeners, sentences, graded=False
    )
    for a, b in combinations("abcde", 2):
        found, mirrored = model.difference(a, b), model.difference(b, a)
        assert (found.ci_low <= 0 <= found.ci_high) == (found.p >= 0.05)
        assert (mirrored.ci_low, mirrored.p) == pytest.approx((-found.ci_high, found.p))


def test_the_fit_of_three_systems_is_a_t_test_of_each_listeners_circle():
    pairs, listeners, _ = round_robin("abc", 12, 1)
    grades = np.random.default_rng(4).normal([1, 0, 0.5], 0.3, (12, 3)).T
    grades += np.outer([1, -1, 1], np.linspace(-2, 2, 12))  # listeners differ in which way their circle turns
    misfit = Joint(pairs, grades.ravel(), listeners, [""] * 36, graded=True).misfit()
    ab, ac, bc = grades
    assert (misfit.df, misfit.p) == pytest.approx((1, stats.ttest_1samp(ab + bc - ac, 0).pvalue))


def test_a_circle_of_preferences_does_not_fit_and_a_chain_cannot_fail():
    pairs, listeners, sentences = round_robin("abc", 10, 5)
    wins = [0.2 if pair == ("a", "c") else 0.8 for pair in pairs]
    votes = np.where(np.random.default_rng(5).random(150) < wins, 1, -1)
    assert Joint(pairs, votes, listeners, sentences, graded=False).misfit().p < MISFIT
    chain = Joint(pairs[:100], votes[:100], listeners[:100], sentences[:100], graded=False).misfit()
    assert (chain.df, chain.p) == (0, None)


def test_a_system_that_one_listener_heard_has_a_figure_and_no_verdict():
    pairs = [("a", "b")] * 6 + [("b", "c")] * 3
    model = Joint(pairs, [1, 1, -1] * 3, list("PQRPQRPPP"), list("uvwvwuuvw"), graded=False)
    assert model.difference("b", "c") == twoway.Estimate(pytest.approx(1 / 3), reason=twoway.ONE_LISTENER)
    assert model.mean("c").reason == twoway.ONE_LISTENER
    assert model.difference("a", "b").p > 0.3


@pytest.mark.parametrize(
    ("pairs", "values", "graded", "cause"),
    [
        (["ab", "ab", "cd", "cd"], [1, -1, 1, 1], False, "never met"),
        (["ab", "ab", "bc", "bc"], [0, 0, 0, 0], False, "do not vary"),
        (["ab", "ab", "bc", "bc"], [2, 2, 1, 1], True, "do not vary"),
    ],
)
def test_answers_that_make_no_scale(pairs, values, graded, cause):
    with pytest.raises(Undefined, match=cause):
        Joint(pairs, values, list("PQPQ"), list("uvuv"), graded=graded)
