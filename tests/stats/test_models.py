import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats

from benchmarks.simulation import Layout, opinions
from earmark.errors import Undefined
from earmark.stats.components import Spread, estimate_spread
from earmark.stats.correlation import lead_over, williams
from earmark.stats.heldout import fit_curve, fit_linear, folds_of, held_out
from earmark.stats.pairwise.worths import bradley_terry
from earmark.stats.regression import combine
from earmark.stats.reliability import split_half
from earmark.stats.significance import signed_rank

PAIRS = [("a", "b"), ("a", "c"), ("b", "c")]
TYPICAL = Spread(3, 1, 4)


@pytest.mark.parametrize(("n", "digits"), [(8, 0), (12, 6), (14, 0), (40, 6), (40, 0), (60, 6)])
def test_wilcoxon_equals_scipy(n, digits):
    rows = np.random.default_rng(n).normal(0.5, 2, (3, n)).round(digits)
    statistics, p_values = signed_rank(np.pad(rows, ((0, 0), (1, 1)), constant_values=np.nan))
    for row, *found in zip(rows, statistics, p_values, strict=True):
        assert found == pytest.approx(list(stats.wilcoxon(row)))


def test_williams_worked_by_hand():
    # |R| = 1 - .25 - .09 - .16 + .12 = .62; t = .2 sqrt(102 x 1.4 / (2 x 1.02 x .62 + .16 x .216)) = 2.0967
    found = williams(0.5, 0.3, 0.4, 103)
    assert (found.t, found.p) == pytest.approx((2.0967, 2 * stats.t.sf(2.0967, 100)), abs=1e-4)
    assert williams(0.5, 0.5, 1, 24).p is williams(0.5, 0.3, 0.4, 3).p is None


def test_the_bootstrap_is_not_fooled_by_copies_of_a_sentence():
    y, first, second = np.random.default_rng(0).normal(size=(3, 200))
    first, second = first + y, second + 0.7 * y
    r = np.corrcoef([y, first, second])
    classical = williams(r[0, 1], r[0, 2], r[1, 2], 200)
    lead = lead_over(*(np.tile(own, 5) for own in (first, second, y)), [*range(200)] * 5)
    assert stats.norm.isf(lead.p / 2) == pytest.approx(classical.t, rel=0.15)


def test_regression_equals_statsmodels():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(10, 3))
    y = x @ [0.3, 1, 0.2] + rng.normal(0, 0.5, 10)
    full, alone = (sm.OLS(y, sm.add_constant(own)).fit() for own in (x, x[:, 1]))
    best, gain = combine(np.column_stack([x, 2 * x[:, 0]]), y, range(10))
    assert (best, gain.r2, gain.r2_best) == pytest.approx((1, full.rsquared, alone.rsquared))
    assert (gain.f, gain.p, gain.df_gain) == pytest.approx(full.compare_f_test(alone))
    assert combine(x, y, range(10))[1].cv_r2 == pytest.approx(
        1 - full.get_influence().ess_press / full.centered_tss
    )
    assert combine(x[:5], y[:5], range(5))[1].reason == "3 metrics need 6 points"


def test_a_sentence_has_no_say_in_its_own_predictions():
    x, y = np.random.default_rng(0).normal(size=(2, 60))
    sentence = np.arange(60) % 15
    before, after = (
        held_out(fit_linear, x, own, folds_of(sentence.tolist())) for own in (y, y + 9 * (sentence == 4))
    )
    assert after[sentence == 4] == pytest.approx(before[sentence == 4])
    assert not np.allclose(after, before)


def test_the_curve_finds_a_logistic():
    x = np.linspace(0, 80, 101)
    y = 4 - 3 * special.expit((x - 24) / 6)
    assert fit_curve(x, y)(x) == pytest.approx(y, abs=0.05)


def test_reliability_is_the_share_of_the_means_variance_that_is_true():
    rng = np.random.default_rng(0)
    table = rng.normal(0, 1, (2000, 1)) + rng.normal(0, 2, (2000, 8))
    item, listener = np.indices(table.shape).reshape(2, -1)
    found = split_half(table.ravel(), item, listener.tolist())
    assert (found.reliability, found.ceiling) == pytest.approx((1 / (1 + 4 / 8), (2 / 3) ** 0.5), abs=0.03)


def worths(pairs, votes, listeners=None):
    return bradley_terry(pairs, votes, listeners or range(len(pairs)), [""] * len(pairs))


def test_bradley_terry_equals_a_logistic_regression_with_clustered_errors():
    rng = np.random.default_rng(0)
    design = np.tile([[-1, 0], [0, -1], [1, -1]], (30, 1))  # b and c, against a
    won, listener = rng.random(90) < special.expit(design @ [-0.5, -1]), np.arange(90) // 3
    fit = sm.Logit(won, design).fit(disp=0)
    expected = special.softmax([0, *fit.params])
    found = worths(PAIRS * 30, 2 * won - 1, listener.tolist())
    assert [one.worth for one in found] == pytest.approx(expected)
    slope = -expected[1:] / (1 - expected[0])
    covariance = sm.stats.sandwich_covariance.cov_cluster(fit, listener, use_correction=False) * 30 / 29
    ends = stats.t.interval(0.95, 29, special.logit(expected[0]), np.sqrt(slope @ covariance @ slope))
    assert (found[0].ci_low, found[0].ci_high) == pytest.approx(special.expit(ends))


def test_ties_follow_davidsons_likelihood():
    counts = np.array([[9, 4, 3], [11, 2, 1], [6, 6, 4]])  # first, equal, second

    def misfit(parameters):
        w, tie = np.exp([0, *parameters[:2]]), np.exp(parameters[2])
        odds = np.array([[w[i], tie * np.sqrt(w[i] * w[j]), w[j]] for i, j in ((0, 1), (0, 2), (1, 2))])
        return -np.sum(counts * np.log(odds / odds.sum(axis=1, keepdims=True)))

    expected = special.softmax([0, *optimize.minimize(misfit, np.zeros(3)).x[:2]])
    pairs = [pair for pair, own in zip(PAIRS, counts, strict=True) for _ in range(own.sum())]
    found = worths(pairs, np.repeat([1, 0, -1] * 3, counts.ravel()))
    assert [one.worth for one in found] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ([1, 1, 1, -1, 1, 1], [0.5, 0.5, None]),  # c never won
        ([1, 1, 1] * 2, [None] * 3),
        ([0, 0, 0] * 2, [None] * 3),
        ([1, 1, 1, 0, 1, 0], [None] * 3),  # ties, but never a win against the order
    ],
)
def test_a_worth_without_a_bound_is_missing(votes, expected):
    found = worths(PAIRS * 2, votes)
    assert [one.worth for one in found] == pytest.approx(expected)
    assert all(one.reason for one in found)


def spread_of(layout, seed=0):
    listener, sentence, system, value = opinions(layout, np.random.default_rng(seed))
    labels = (system.tolist(), listener.tolist(), sentence.tolist())
    return value, *estimate_spread(value, *labels, compared=True, typical=TYPICAL)


def test_variance_components_equal_the_analysis_of_variance():
    value, found, assumed = spread_of(Layout("crossed", 12, 9, 2))
    d = -np.diff(value.reshape(12, 9, 2))[..., 0] / 2**0.5
    rows, columns = d.mean(axis=1), d.mean(axis=0)
    noise = np.sum((d - rows[:, None] - columns + d.mean()) ** 2) / (11 * 8)
    expected = [rows.var(ddof=1) - noise / 9, columns.var(ddof=1) - noise / 12, noise]
    assert np.square([found.listener, found.sentence, found.noise]) == pytest.approx(
        np.clip(expected, 0, None)
    )
    assert not assumed


def test_variance_components_of_sparse_designs():
    spreads = [spread_of(Layout("crowd", 300, 60, 4), seed)[1] for seed in range(8)]
    means = np.mean([(one.listener, one.sentence, one.noise) for one in spreads], axis=0)
    assert means == pytest.approx([0.25, 0.3, 0.65], abs=0.03)
    _, found, assumed = spread_of(Layout("latin", 80, 8, 8))  # each listener hears each system once
    assert (found.listener / found.noise, assumed) == (pytest.approx(3 / 4), True)
    with pytest.raises(Undefined, match="three listeners"):
        spread_of(Layout("crossed", 2, 9, 2))
